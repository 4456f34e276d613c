"""Figures that set runs, or groups of seeds, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elude.core.charts import Chart
from elude.core.contracts import Floats, Json
from elude.core.metrics import Metrics
from elude.core.phases import Span
from elude.core.style import BLUES, axis, colour_bar, label, layout, line_style, tint
from elude.figures.curves import EDGE_ROWS, band, chart_layout, line, room_for_levels
from elude.figures.log_axis import with_log_axis
from elude.figures.view import WHOLE, View
from elude.statistics.downsampling import outline

POINTS_PER_FIGURE = 16_000
FEWEST_POINTS = 100
HOVERED_TOGETHER = 8
LABELLED_CELLS = 150
HEIGHT = 420


@dataclass(frozen=True)
class Band:
    """A mean over seeds with its interval, and how many runs stand behind each point."""

    label: str
    x: NDArray[Any]
    mean: Floats
    low: Floats
    high: Floats
    n: NDArray[Any]
    cell: int | None = None
    """Tells it from the others, whichever of them are drawn with it."""


def bands_figure(chart: Chart, bands: Sequence[Band], spans: Sequence[Span] = (), view: View = WHOLE) -> Json:
    """`chart` gives the title, the axes and the levels."""
    fills, lines = [], []
    opacity = round(min(0.2, 0.45 / max(len(bands), 1)), 3)  # many bands would add up to mud
    for index, curve in enumerate(bands):
        rows = _rows(curve.x, curve.mean, view, 2 * len(bands))
        style, group = line_style(index, 2), f"band-{index if curve.cell is None else curve.cell}"
        fills.append(band(curve.x[rows], curve.low[rows], curve.high[rows], tint(style["color"], opacity), group))
        hover = {"customdata": curve.n[rows], "hovertemplate": "%{y:.4~g} (n = %{customdata})"}
        lines.append(line(curve.label, curve.x[rows], curve.mean[rows], style, uid=group, legendgroup=group, **hover))
    frame = _layout(chart, len(lines), spans, view)
    frame["yaxis"] |= _near([*chart.levels.values()], *(each["y"] for each in lines))
    return with_log_axis({"data": fills + lines + room_for_levels(chart), "layout": frame})


def overlay_figure(
    chart: Chart,
    runs: Mapping[str, Metrics],
    spans: Sequence[Span] = (),
    view: View = WHOLE,
    evaluations: Mapping[str, Floats] | None = None,
) -> Json:
    """The chart's first series, with a line for each of the labelled runs that has it, against any `evaluations`."""
    column, lines = chart.series[0].column, []
    for index, (name, metrics) in enumerate(runs.items()):
        if column in metrics:
            x, y = evaluations[name] if evaluations else metrics["iteration"], metrics[column]
            rows = _rows(x, y, view, len(runs))
            style = line_style(index, 1.6 if len(runs) <= HOVERED_TOGETHER else 1)
            lines.append(line(name, x[rows], y[rows], style, uid=f"run-{index}"))
    return with_log_axis({"data": lines + room_for_levels(chart), "layout": _layout(chart, len(lines), spans, view)})


def grid_figure(
    title: str,
    x_label: str,
    x_values: Sequence[object],
    y_label: str,
    y_values: Sequence[object],
    z: ArrayLike,
    better: str = "higher",
) -> Json:
    """A heat map over two axes; `z` has a row for each of `y_values`. Darker is better, and a gap is unmeasured."""
    cells = np.array(z, np.float64).reshape(len(y_values), len(x_values))
    names = {"x": [label(value) for value in x_values], "y": [label(value) for value in y_values]}
    trace = {"type": "heatmap", "z": np.where(np.isfinite(cells), cells, np.nan), "xgap": 2, "ygap": 2, **names}
    trace |= {"colorscale": BLUES, "reversescale": better == "lower", "colorbar": colour_bar(), "hoverongaps": False}
    trace["hovertemplate"] = f"{label(x_label)} %{{x}}<br>{label(y_label)} %{{y}}<br><b>%{{z:.4~g}}</b><extra></extra>"
    if cells.size <= LABELLED_CELLS:
        trace["text"] = [[f"{cell:.3g}" if np.isfinite(cell) else "" for cell in row] for row in cells.tolist()]
        trace |= {"texttemplate": "%{text}", "textfont": {"size": 13}}
    x_axis, y_axis = (axis(name, type="category", showgrid=False) for name in (x_label, y_label))
    return {"data": [trace], "layout": layout(title, xaxis=x_axis, yaxis=y_axis)}


def _near(*series: ArrayLike) -> Json:
    """Keeps an axis near these values. The interval of two seeds is 25 standard errors wide, and would flatten them."""
    values = np.concatenate(series)
    values = values[np.isfinite(values)]
    if not values.size or (low := float(values.min())) == (high := float(values.max())):
        return {}
    room = (high - low) / 4
    return {"autorangeoptions": {"clipmin": max(low - room, 0) if low > 0 else low - room, "clipmax": high + room}}


def _rows(x: NDArray[Any], y: Floats, view: View, lines: int) -> NDArray[np.intp]:
    rows = view.rows(x, EDGE_ROWS)
    points = max(FEWEST_POINTS, min(2 * view.width, POINTS_PER_FIGURE // lines))
    return int(rows.start) + outline(y[rows], points)


def _layout(chart: Chart, lines: int, spans: Sequence[Span], view: View) -> Json:
    frame: Json = chart_layout(chart, spans, view) | {"showlegend": True, "height": HEIGHT}
    frame["legend"]["maxheight"] = 100
    return frame if lines <= HOVERED_TOGETHER else frame | {"hovermode": "closest", "height": HEIGHT + 60}
