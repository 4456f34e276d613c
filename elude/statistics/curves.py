"""The mean of a metric over runs, with its band. Runs are taken one at a time, so any number of them fit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Json
from elude.core.errors import InputError, suggest
from elude.spec.description import Description
from elude.spec.labels import best_first
from elude.statistics.downsampling import downsample
from elude.statistics.estimates import t_factor

MOST_CURVES = 12
POINTS_PER_CURVE = 1000
"""In a figure that cannot ask for more."""

Source = tuple[int, str, Callable[[str], Iterable[Floats]]]
"""A cell's number, its label, and a reader of one column from each of its runs that has it."""


@np.errstate(over="ignore", invalid="ignore")  # what overflows is listed as unknown
def curve(series: Iterable[Floats], max_points: int | None = None) -> Json:
    """At each iteration that any run has a value for: their mean, its 95% interval, and how many runs that is.

    `missing` counts the runs that reached the iteration but have no valid value there.
    """
    totals = np.zeros((4, 0))
    for values in series:
        if len(values) > totals.shape[1]:
            totals = np.pad(totals, ((0, 0), (0, len(values) - totals.shape[1])))
        count, mean, squares, reached = totals[:, : len(values)]
        reached += 1
        # Welford's update, in which a missing value changes nothing.
        known = np.isfinite(values)
        count += known
        step = np.where(known, values - mean, 0)
        mean += step / np.maximum(count, 1)
        squares += step * np.where(known, values - mean, 0)

    kept = np.flatnonzero(totals[0])
    if max_points:
        kept = downsample({"iteration": kept + 1, "mean": totals[1, kept]}, max_points)["iteration"] - 1
    count, mean, squares, reached = totals[:, kept]
    counts, places = np.unique(count, return_inverse=True)
    factor = np.array([t_factor(int(each)) for each in counts])[places]
    margin = factor * np.sqrt(squares / np.maximum(count * (count - 1), 1))
    band = {"mean": mean, "low": mean - margin, "high": mean + margin}
    listed = {name: np.where(np.isfinite(values), values, np.array(None)).tolist() for name, values in band.items()}
    runs = {"n": count.astype(int).tolist(), "missing": (reached - count).astype(int).tolist()}
    return {"iteration": (kept + 1).tolist()} | listed | runs


def curves(
    runs: Sequence[Description], sources: Iterable[Source], column: str | None = None, max_points: int | None = None
) -> Json:
    """One curve for each source, of `column` or else the main series, with what a chart of them needs."""
    charted: dict[str, tuple[Chart, Series]] = {}
    for run in runs:
        for chart in run.charts:
            charted |= {each.column: (chart, each) for each in chart.series if each.column not in charted}
    column = column or next(iter(charted))
    if column not in charted:
        raise InputError(f"these runs chart no metric '{column[:100]}'; {suggest(column, charted)}")
    chart, series = charted[column]
    namesakes = [each for run in runs for each in run.charts if each.name == chart.name]
    return {
        "column": column,
        "label": _label(chart, series),
        "x_label": chart.x_label,
        "y_label": chart.y_label,
        "y_range": list(_shared([each.y_range or () for each in namesakes])) or None,
        "levels": dict(_shared([each.levels for each in namesakes])),
        "columns": [{"column": name, "label": _label(*place)} for name, place in charted.items()],
        "phases": [asdict(span) for span in _shared([list(run.spans) for run in runs])],
        "curves": [{"cell": cell, "label": label} | curve(read(column), max_points) for cell, label, read in sources],
    }


def leading_cells(table: Sequence[Json]) -> list[int]:
    """As many of the best-ranked cells as one chart can show, in the table's order."""
    return sorted(row["cell"] for row in best_first(table)[:MOST_CURVES])


def _label(chart: Chart, series: Series) -> str:
    return f"{chart.title}: {series.label}" if len(chart.series) > 1 else chart.title


def _shared(values: Sequence[Any]) -> Any:
    return values[0] if all(value == values[0] for value in values) else ()
