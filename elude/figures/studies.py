"""The figures of a sweep or a comparison, for its page, its report and a paper alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from elude.core.contracts import Json
from elude.core.errors import InputError, suggest
from elude.figures.grid import means_figure, plane_of
from elude.figures.ranks import ranks_figure
from elude.figures.sweeps import curves_figure
from elude.figures.view import WHOLE, View
from elude.statistics.study import Axis, Study

MOST_COLUMNS, MOST_INSTANCES, MOST_RANKED = 8, 32, 40
Sort = Literal["ranks", "curves", "grid"]


@dataclass(frozen=True)
class Shown:
    """What a reader chose to see."""

    measure: str | None = None
    columns: Sequence[str] = ()
    by: Axis | None = None
    instance: str | None = None
    figure: Sort | None = None
    plane: Sequence[str] = ()
    """The heat map's axes."""
    view: View = WHOLE

    @property
    def metrics(self) -> Sequence[str | None]:
        """The columns to draw, with None for the main one."""
        return [*dict.fromkeys(self.columns)][:MOST_COLUMNS] or (None,)


DEFAULT = Shown()


def study_figures(study: Study, shown: Shown = DEFAULT) -> dict[str, Json]:
    """By name: `ranks`, the curves of each metric on each instance, and `grid`."""
    if shown.figure not in {None, *get_args(Sort)}:
        raise InputError(f"there is no figure {shown.figure!r}; {suggest(shown.figure, get_args(Sort))}")
    figures = summary_figures(study.analysis(shown.measure), shown.plane)
    if shown.figure in {"ranks", "grid"}:
        if shown.figure not in figures:
            needs = "several learners on several instances" if shown.figure == "ranks" else "two axes on one scale"
            raise InputError(f"the figure '{shown.figure}' needs finished runs of {needs}")
        return {shown.figure: figures[shown.figure]}
    drawn = {name: shown.view.zoom(curves_figure(each, view=shown.view)) for name, each in charts(study, shown).items()}
    return drawn if shown.figure else {name: figures[name] for name in figures.keys() & {"ranks"}} | drawn | figures


def charts(study: Study, shown: Shown, most_instances: int = MOST_INSTANCES) -> dict[str, Json]:
    """`Study.curves` for each metric and instance. Names are free of users' text but for the metric's."""
    every = study.instances
    instances: Sequence[str | None]
    instances = [shown.instance] if shown.instance else every[:most_instances] if study.goes_by_instance else [None]
    by, found = shown.by, {}
    if instances[1:]:  # they zoom together
        by = study.chart(None, [cell for each in instances for cell in study.leading(each, shown.measure)], by)["by"]
    for column in shown.metrics:
        for instance in instances:
            each = study.curves(
                column,
                (),
                2 * shown.view.width,
                by=by,
                instance=instance,
                measure=shown.measure,
                within=shown.view.window,
            )
            found[each["column"] + (f"-{every.index(instance) + 1}" if instance else "")] = each
    return found


def summary_figures(analysis: Json, plane: Sequence[str] = ()) -> dict[str, Json]:
    """Those that the table alone gives."""
    figures, overall, measure = {}, analysis["overall"], measure_of(analysis)
    if measure and overall and len(overall["learners"]) <= MOST_RANKED:
        figures["ranks"] = ranks_figure(overall, measure["label"])
    if measure and len(axes := plane_of(analysis, plane)) == 2 and (grid := means_figure(analysis, measure, axes)):
        figures["grid"] = grid
    return figures


def measure_of(analysis: Json) -> Json | None:
    return next((each for each in analysis["measures"] if each["name"] == analysis["measure"]), None)
