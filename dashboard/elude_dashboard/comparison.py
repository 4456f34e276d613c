"""What the pages of a sweep and of hand-picked runs share: the ranking, and the figures as cards."""

from collections.abc import Mapping
from typing import Any

from elude.core.contracts import Json
from elude.figures.grid import drawable_axes, plane_of
from elude.figures.studies import Shown, measure_of, summary_figures
from elude.spec.labels import best_first, short_names
from elude.statistics.study import Study
from elude.statistics.table import scales_of
from elude_dashboard.views import cards

MOST_ROWS = 200
MOST_AXES_AS_COLUMNS = 4
MOST_INSTANCES = 4
"""Drawn at once."""


def study_parts(
    study: Study, shown: Shown, charts: Mapping[str, Json], figures: Mapping[str, Json], length: int
) -> tuple[dict[str, Any], list[Json]]:
    """The context of comparison_parts.html, and the cards. `figures` draw `charts`, as far as `length`."""
    analysis, first = study.analysis(shown.measure), next(iter(charts.values()))
    table, measure, plane = analysis["table"], measure_of(analysis), plane_of(analysis, shown.plane)
    others = summary_figures(analysis, plane)
    instances = study.instances
    context = {
        "analysis": analysis,
        "measure": measure,
        "incomparable": measure and not any(row["rank"] for row in table),
        "several_scales": len(scales_of(table)) > 1,
        "rows": best_first(_listed(table, shown.instance))[:MOST_ROWS],
        "groups": study.groups,
        "axis_names": short_names(analysis["axes"]),
        "axes_as_columns": len(analysis["axes"]) <= MOST_AXES_AS_COLUMNS,
        "drawable": drawable_axes(analysis),
        "plane": plane,
        "nothing_to_map": len(plane) == 2 and "grid" not in others,
        "offered": first["columns"],
        "columns": [each["column"] for each in charts.values()],
        "by": first["by"],
        "by_is_chosen": bool(shown.by),
        "instances": instances[:MOST_ROWS] if study.goes_by_instance else [],
        "instance": shown.instance or "",
        "instances_drawn": "all" if len(instances) <= MOST_INSTANCES else f"the first {MOST_INSTANCES}",
    }
    ranks = {"ranks": others.pop("ranks")} if "ranks" in others else {}
    return context, cards(ranks, wide=True) + cards(figures, length, wide=len(figures) == 1) + cards(others, wide=True)


def _listed(table: list[Json], instance: str | None) -> list[Json]:
    """A table that is too long for the page is read one instance at a time."""
    return [row for row in table if row["instance"] == instance] if instance and len(table) > MOST_ROWS else table


def end_of(charts: Mapping[str, Json]) -> int:
    """Where the longest curve or the last phase ends."""
    ends = (curve[each["by"]][-1] for each in charts.values() for curve in each["curves"] if curve["iteration"])
    return int(max([1, *ends, *(span["last"] for each in charts.values() for span in each["phases"])]))
