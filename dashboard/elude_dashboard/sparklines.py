"""A run at a glance, for lists: its main curve in small, and its first measure."""

from dataclasses import dataclass

import numpy as np

from elude.core.charts import Measure
from elude.core.errors import EludeError
from elude.statistics.downsampling import outline
from elude_dashboard.cache import Cache
from elude_dashboard.views import cache_key
from elude_store.records import StoredRun

WIDTH, HEIGHT = 120, 28


@dataclass(frozen=True)
class Sparkline:
    label: str = ""
    points: str = ""
    """Of an SVG polyline."""
    measure: Measure | None = None


_sparklines: Cache[Sparkline] = Cache(size=1000)


def sparkline(run: StoredRun) -> Sparkline:
    return (
        _sparklines.get(cache_key(run.row), run.row.iteration, lambda: _sparkline(run))
        if run.row.iteration
        else Sparkline()
    )


def _sparkline(run: StoredRun) -> Sparkline:
    try:
        chart = run.description.charts[0]
        series = chart.series[0]
        values = run.read_metrics([series.column])[series.column]
        measure = next(iter(run.measures), None) if run.row.summary else None
    except EludeError:  # its plug-in may be gone or faulty, and the run should still be listed
        return Sparkline()
    rows = outline(values, WIDTH)
    if not rows.size:
        return Sparkline(measure=measure)
    low, high = chart.y_range or (values[rows].min(), values[rows].max())
    x = (rows + 1) / run.row.iterations * WIDTH
    y = HEIGHT * (1 - np.clip((values[rows] - low) / (high - low or 1), 0, 1))
    points = " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x.tolist(), y.tolist(), strict=True))
    return Sparkline(series.label, points, measure)
