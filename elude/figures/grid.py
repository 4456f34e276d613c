"""A table's means as a heat map over two of its axes."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf, isfinite, nan
from statistics import fmean

from elude.core.contracts import Json
from elude.figures.comparing import grid_figure
from elude.spec.labels import Scalar, as_text, short_names, sort_key
from elude.statistics.table import scales_of

MOST_VALUES_ON_AN_AXIS = 40
FEWEST_CELLS = 4


def drawable_axes(analysis: Json) -> list[str]:
    """None if there are several scales, which one set of colours would rank against each other."""
    table = _placed(analysis)
    if not any(row["rank"] for row in table) or len(scales_of(table)) > 1 or len(table) < FEWEST_CELLS:
        return []
    return [axis for axis in analysis["axes"] if 1 < len(_values(table, axis)) <= MOST_VALUES_ON_AN_AXIS]


def plane_of(analysis: Json, wanted: Sequence[str]) -> list[str]:
    drawable = drawable_axes(analysis)
    return list(dict.fromkeys(axis for axis in (*wanted, *drawable) if axis in drawable))[:2]


def means_figure(analysis: Json, measure: Json, plane: Sequence[str]) -> Json | None:
    """None if no mean is finite. A run that never got there, or has no valid value, makes its place's infinite."""
    table, names, (x, y), found = _placed(analysis), short_names(analysis["axes"]), plane, defaultdict(list)
    for row in table:
        if estimate := row["measures"].get(measure["name"]):
            mean = inf if estimate["mean"] is None else estimate["mean"]
            found[row["settings"].get(x), row["settings"].get(y)].append(mean)
    means = {place: fmean(each) for place, each in found.items()}
    if not any(map(isfinite, means.values())):
        return None
    across, down = _values(table, x), _values(table, y)
    cells = [[means.get((column, row), nan) for column in across] for row in down]
    title = f"Mean {measure['label']}" + (", averaged over the other settings" if len(names) > 2 else "")
    x_values, y_values = list(map(as_text, across)), list(map(as_text, down))
    return grid_figure(title, names[x], x_values, names[y], y_values, cells, measure["better"])


def _placed(analysis: Json) -> list[Json]:
    """Another tool's rows have no settings, and so no place on an axis."""
    return [row for row in analysis["table"] if row["settings"]]


def _values(table: Sequence[Json], axis: str) -> list[Scalar]:
    return sorted({row["settings"].get(axis) for row in table}, key=sort_key)
