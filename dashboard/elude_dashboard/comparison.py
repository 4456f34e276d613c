"""What the pages of a sweep and of hand-picked runs share: the reader's choices, the ranking and the heat map."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from statistics import fmean
from typing import Annotated, Any, Literal

from fastapi import Depends, Query

from elude.core.contracts import Json
from elude.figures import grid_figure
from elude.spec.labels import Scalar, as_text, best_first, short_names, sort_key
from elude.statistics.table import Group, scales_of
from elude_api.views.sweeps import MOST_CHARTS
from elude_dashboard.views import cards

MOST_ROWS = 200
MOST_AXES_AS_COLUMNS = 4
MOST_VALUES_ON_AN_AXIS = 40
FEWEST_CELLS_FOR_A_MAP = 4
Word = Annotated[str, Query(max_length=2000)]


@dataclass(frozen=True)
class Choices:
    columns: tuple[str, ...]
    measure: str | None
    mode: Literal["bands", "runs"] | None
    x: str
    y: str


async def _choices(
    columns: Word = "", measure: Word = "", mode: Literal["bands", "runs"] | None = None, x: Word = "", y: Word = ""
) -> Choices:
    return Choices(tuple(dict.fromkeys(filter(None, columns.split(","))))[:MOST_CHARTS], measure or None, mode, x, y)


TheChoices = Annotated[Choices, Depends(_choices)]


def ranking(analysis: Json, groups: Sequence[Group], choices: Choices) -> tuple[dict[str, Any], list[Json]]:
    """The context of comparison_parts.html, and the heat map if there are two axes to draw it over."""
    table, axes = analysis["table"], analysis["axes"]
    measure = next((each for each in analysis["measures"] if each["name"] == analysis["measure"]), None)
    values = {axis: sorted({row["settings"].get(axis) for row in table}, key=sort_key) for axis in axes}
    drawable = [axis for axis in axes if 1 < len(values[axis]) <= MOST_VALUES_ON_AN_AXIS]
    ranked = any(row["rank"] for row in table)
    several_scales = len(scales_of(table)) > 1  # one set of colours would rank them against each other
    drawable = drawable if ranked and not several_scales and len(table) >= FEWEST_CELLS_FOR_A_MAP else []
    plane = list(dict.fromkeys(axis for axis in (choices.x, choices.y, *drawable) if axis in drawable))[:2]
    names = short_names(axes)
    context = {
        "analysis": analysis,
        "measure": measure,
        "incomparable": measure and not ranked,
        "several_scales": several_scales,
        "rows": best_first(table)[:MOST_ROWS],
        "groups": groups,
        "axis_names": names,
        "axes_as_columns": len(axes) <= MOST_AXES_AS_COLUMNS,
        "drawable": drawable,
        "plane": plane,
    }
    if not measure or len(plane) < 2:
        return context, []
    x, y = plane
    means = _means(table, x, y, measure["name"])
    cells = [[means.get((across, down), float("nan")) for across in values[x]] for down in values[y]]
    if not any(map(isfinite, means.values())):
        return context | {"nothing_to_map": True}, []
    title = f"Mean {measure['label']}" + (", averaged over the other settings" if len(axes) > 2 else "")
    x_values, y_values = ([as_text(value) for value in values[axis]] for axis in plane)
    figure = grid_figure(title, names[x], x_values, names[y], y_values, cells, measure["better"])
    return context, cards({"grid": figure}, wide=True)


def _means(table: Sequence[Json], x: str, y: str, measure: str) -> dict[tuple[Scalar, Scalar], float]:
    """A run that never got there, or has no valid value, makes its place's mean infinite."""
    found = defaultdict(list)
    for row in table:
        if estimate := row["measures"].get(measure):
            mean = float("inf") if estimate["mean"] is None else estimate["mean"]
            found[row["settings"].get(x), row["settings"].get(y)].append(mean)
    return {place: fmean(means) for place, means in found.items()}
