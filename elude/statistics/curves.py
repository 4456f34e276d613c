"""The mean of a metric over runs, with its band. Runs are taken one at a time, so any number of them fit."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Json
from elude.core.errors import InputError, suggest
from elude.spec.description import Description
from elude.statistics.downsampling import Rows, downsample
from elude.statistics.estimates import t_factor

MOST_CURVES = 12
POINTS_PER_CURVE = 1000
"""In a figure that cannot ask for more."""

NEARLY = 0.02
"""Counts of evaluations that differ by less than this share mark the same place on a chart."""


Window = tuple[float, float] | None
"""The stretch of a curve that is wanted. It comes with a point on either side, and with the curve's last."""


class _Totals:
    def __init__(self) -> None:
        self._totals = np.zeros((4, 0))

    @np.errstate(over="ignore", invalid="ignore")  # what overflows is listed as unknown
    def add(self, values: Floats, start: int = 0) -> None:
        if (more := start + len(values) - self._totals.shape[1]) > 0:
            self._totals = np.pad(self._totals, ((0, 0), (0, more)))
        count, mean, squares, reached = self._totals[:, start : start + len(values)]
        reached += 1
        # Welford's update, in which a missing value changes nothing.
        known = np.isfinite(values)
        count += known
        step = np.where(known, values - mean, 0)
        mean += step / np.maximum(count, 1)
        squares += step * np.where(known, values - mean, 0)

    @np.errstate(over="ignore", invalid="ignore")
    def listed(self, max_points: int | None, within: Window = None, places: Floats | None = None) -> tuple[Rows, Json]:
        """`places` are those of its rows on the axis of `within`, if that does not count iterations."""
        kept = known = np.flatnonzero(self._totals[0])
        if within:
            start, stop = np.searchsorted(known + 1 if places is None else places[known], within).tolist()
            kept = known[max(0, start - 1) : stop + 2]
        if max_points:
            kept = downsample({"iteration": kept, "mean": self._totals[1, kept]}, max_points)["iteration"]
        if within:
            kept = np.union1d(kept, known[-1:])
        count, mean, squares, reached = self._totals[:, kept]
        counts, which = np.unique(count, return_inverse=True)
        factor = np.array([t_factor(int(each)) for each in counts])[which]
        margin = factor * np.sqrt(squares / np.maximum(count * (count - 1), 1))
        band = {"mean": mean, "low": mean - margin, "high": mean + margin}
        listed = {name: np.where(np.isfinite(each), each, np.array(None)).tolist() for name, each in band.items()}
        return kept, listed | {"n": count.astype(int).tolist(), "missing": (reached - count).astype(int).tolist()}


def curve(series: Iterable[Floats], max_points: int | None = None, within: Window = None) -> Json:
    """At each iteration that any run has a value for: their mean, its 95% interval, and how many runs that is.

    `missing` counts the runs that reached the iteration but have no valid value there.
    """
    totals = _Totals()
    for values in series:
        totals.add(values)
    kept, points = totals.listed(max_points, within)
    return {"iteration": (kept + 1).tolist()} | points


def curve_by_evaluations(
    series: Iterable[tuple[Floats, Floats]], max_points: int | None = None, within: Window = None
) -> Json:
    """The same for runs that are given with their counts of evaluations.

    The first run to get that far sets a point's `evaluations` and `iteration`. Each other gives its latest value.
    """
    totals, grid, iterations, void = _Totals(), np.empty(0), np.empty(0, np.intp), []
    for all_counts, all_values in series:
        rows = _measured(all_values)
        if not (rows := rows[np.isfinite(all_counts[rows])]).size:
            void.append(np.fmax.reduce(all_counts, initial=0))
            continue
        counts, values = all_counts[rows], all_values[rows]
        # Runs with one budget end up to a step apart, and none of them should drop out of the last point.
        step = np.diff(counts, prepend=0).max()
        further = counts >= (grid[-1] + step if grid.size else 0)
        grid, iterations = np.append(grid, counts[further]), np.append(iterations, rows[further] + 1)
        start, stop = np.searchsorted(grid, [counts[0] * (1 - NEARLY), counts[-1] + step]).tolist()
        totals.add(values[(np.searchsorted(counts, grid[start:stop], "right") - 1).clip(0)], start)
    for end in void:
        totals.add(np.full(np.searchsorted(grid, end * (1 + NEARLY), "right"), np.nan))
    kept, points = totals.listed(max_points, within, grid)
    return {"iteration": iterations[kept].tolist(), "evaluations": list(map(round, grid[kept].tolist()))} | points


def _measured(values: Floats) -> Rows:
    """The rows in which a metric is due, such as every tenth, as far as its valid values show."""
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return known
    every = np.gcd.reduce(np.diff(known))
    return np.arange(known[0] % every, len(values), every)


def phases_by_evaluations(phases: Sequence[Json], counts: Sequence[Floats]) -> list[Json]:
    """Those that all these runs have finished, if they did so after nearly the same numbers of evaluations."""
    ended = [phase for phase in phases if phase["last"] <= min(map(len, counts))]
    ends = np.array([[each[phase["last"] - 1] for phase in ended] for each in counts])
    if not np.allclose(ends, ends[0], rtol=NEARLY):
        return []
    edges = pairwise([0, *map(round, ends.mean(axis=0).tolist())])
    return [phase | {"first": before + 1, "last": last} for phase, (before, last) in zip(ended, edges, strict=True)]


def charted(runs: Sequence[Description], column: str | None = None) -> Json:
    """What a chart of `column`, or else of the main series, needs besides its curves."""
    offered: dict[str, tuple[Chart, Series]] = {}
    for run in runs:
        for chart in run.charts:
            offered |= {each.column: (chart, each) for each in chart.series if each.column not in offered}
    column = column or next(iter(offered))
    if column not in offered:
        raise InputError(f"these runs chart no metric '{column[:100]}'; {suggest(column, offered)}")
    chart, series = offered[column]
    namesakes = [each for run in runs for each in run.charts if each.name == chart.name]
    return {
        "column": column,
        "label": _label(chart, series),
        "by": "iteration",
        "x_label": chart.x_label,
        "y_label": chart.y_label,
        "y_range": list(_shared([each.y_range or () for each in namesakes])) or None,
        "levels": dict(_shared([each.levels for each in namesakes])),
        "columns": [{"column": name, "label": _label(*place)} for name, place in offered.items()],
        "phases": [asdict(span) for span in _shared([list(run.spans) for run in runs])],
    }


def _label(chart: Chart, series: Series) -> str:
    return f"{chart.title}: {series.label}" if len(chart.series) > 1 else chart.title


def _shared(values: Sequence[Any]) -> Any:
    return values[0] if all(value == values[0] for value in values) else ()
