"""A `Chart` of one run's metrics, as lines or a heat map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.contracts import Columns, Floats, Json
from elude.core.metrics import FetchedColumns, Metrics, in_parts, joined, length_of
from elude.core.phases import Span
from elude.core.style import HEAT, NEUTRAL, axis, colour_bar, label, layout, line_style, tint
from elude.figures.condensing import bucket_means, outlines
from elude.figures.log_axis import with_log_axis
from elude.figures.phases import shade_phases
from elude.figures.view import WHOLE, View
from elude.statistics.downsampling import outline

EDGE_ROWS = 20
"""Rows taken from beyond the view, so that sparse lines reach its edges."""
HEAT_CELL_PIXELS = 2
MOST_VALUES_AT_ONCE = 2**20


def columns_of(chart: Chart) -> list[str]:
    return [name for series in chart.series for name in (series.column, series.error) if name]


def chart_figure(chart: Chart, metrics: Metrics, spans: Sequence[Span] = (), view: View = WHOLE) -> Json:
    known = [series for series in chart.series if series.column in metrics]
    shown = _shown(chart, known, metrics, view)
    if chart.style == "heatmap":
        return _heat_map(chart, known, shown)
    traces = [trace for index, series in enumerate(known) for trace in _series_traces(series, index, shown, view)]
    frame = chart_layout(chart, spans, view) | {"showlegend": len(known) > 1}
    return with_log_axis({"data": traces + room_for_levels(chart), "layout": frame})


def _shown(chart: Chart, known: list[Series], metrics: Metrics, view: View) -> Columns:
    """The rows in view, or fewer that look the same."""
    if isinstance(metrics, FetchedColumns):
        rows = slice(max(0, view.first - 1 - EDGE_ROWS), view.last and view.last + EDGE_ROWS)
    else:
        rows = view.rows(metrics["iteration"], EDGE_ROWS)
    drawn, count = [series.column for series in known], len(range(length_of(metrics))[rows])
    parts = in_parts(metrics, [name for name in columns_of(chart) if name in metrics], rows.start, rows.stop)
    if chart.style == "heatmap":
        return bucket_means(parts, drawn, count, max(1, view.width // HEAT_CELL_PIXELS))
    if drawn and count * len(drawn) > MOST_VALUES_AT_ONCE:
        return outlines(parts, drawn, count, 4 * view.width)
    return joined(parts)


def room_for_levels(chart: Chart) -> list[Json]:
    """Plotly pads its range for points but not for shapes, so a level alone would lie on the axis."""
    unseen = {"type": "scatter", "mode": "markers", "opacity": 0, "hoverinfo": "skip", "showlegend": False}
    return [unseen | {"x": [0] * len(chart.levels), "y": list(chart.levels.values())}] if chart.levels else []


def chart_layout(chart: Chart, spans: Sequence[Span], view: View) -> Json:
    frame = layout(chart.title, xaxis=iteration_axis(chart.x_label), yaxis=axis(chart.y_label), hovermode="x unified")
    if chart.y_range:
        low, high = chart.y_range
        frame["yaxis"]["range"] = [low - 0.02 * (high - low), high + 0.03 * (high - low)]
    shade_phases(frame, spans, view)
    for name, level in chart.levels.items():
        place = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
        words = f"{label(name)}: {level:.3g}"
        text = {"text": words, "textposition": "start", "yanchor": "bottom", "font": {"size": 11}}
        frame.setdefault("shapes", []).append(place | {"line": {"color": NEUTRAL, "dash": "dash"}, "label": text})
    return frame


def iteration_axis(title: str = "iteration") -> Json:
    spike = {"spikethickness": 1, "spikecolor": NEUTRAL, "spikedash": "solid"}
    return axis(title, showgrid=False, ticks="outside", tickcolor=NEUTRAL, hoverformat=",d", **spike)


def line(name: str, x: NDArray[Any], y: Floats, style: Json, **overrides: Any) -> Json:
    mode = "lines" if len(x) > 1 else "lines+markers"
    shape = {"type": "scatter", "mode": mode, "x": x, "y": y, "line": style, "yhoverformat": ".4~g"}
    return shape | {"name": label(name)} | overrides


def band(x: NDArray[Any], low: Floats, high: Floats, fill: str, group: str) -> Json:
    """One closed outline. Where either edge is unknown there is no band."""
    known = np.isfinite(low) & np.isfinite(high)
    x, low, high = x[known], low[known], high[known]
    shape = {"type": "scatter", "mode": "none", "x": np.append(x, x[::-1]), "y": np.append(high, low[::-1])}
    paint = {"fill": "toself", "fillcolor": fill, "hoverinfo": "skip", "showlegend": False}
    return shape | paint | {"legendgroup": group, "uid": f"{group}-band"}


def _series_traces(series: Series, index: int, metrics: Columns, view: View) -> list[Json]:
    rows = outline(metrics[series.column], 2 * view.width)
    x, y, group = metrics["iteration"][rows], metrics[series.column][rows], f"series-{index}"
    style = line_style(index, 1 if index else 2)
    # `meta` tells a live page which column extends the line. The first series is drawn over the others.
    identity = {"meta": {"column": series.column}, "uid": group, "legendgroup": group}
    trace = line(series.label, x, y, style, zorder=int(not index), opacity=0.75 if index else 1, **identity)
    if series.error not in metrics:
        return [trace]
    error = metrics[series.error][rows]
    return [band(x, y - error, y + error, tint(style["color"], 0.25), group), trace]


def _heat_map(chart: Chart, rows: list[Series], means: Columns) -> Json:
    cells = np.array([means[series.column] for series in rows])
    names = [label(series.label) for series in rows]
    trace: Json = {"type": "heatmap", "x": means["iteration"], "y": names, "z": cells}
    trace |= {"colorscale": HEAT, "colorbar": colour_bar(), "hoverongaps": False}
    trace["hovertemplate"] = f"{label(chart.y_label)} %{{y}}, {label(chart.x_label)} %{{x}}: %{{z:.4~g}}<extra></extra>"
    y_axis = axis(chart.y_label, type="category", showgrid=False)
    return {"data": [trace], "layout": layout(chart.title, xaxis=iteration_axis(chart.x_label), yaxis=y_axis)}
