"""Hand-picked runs, analysed as a sweep is."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from elude.statistics.study import Comparison
from elude_api.access import ComparedRuns
from elude_api.bodies import FastJson
from elude_api.jobs.computing import InTurn
from elude_api.routes.results import TheShown
from elude_api.views.sweeps import Analysis, SweepCurves

router = APIRouter(prefix="/api/compare", tags=["comparisons"])


@router.get("/table", response_model=Analysis)
def get_comparison_table(_: InTurn, runs: ComparedRuns, shown: TheShown) -> Response:
    """A row for each group of runs that differ only by seed, the comparisons and the verdict."""
    return FastJson(Comparison(runs).analysis(shown.measure))


@router.get("/curves", response_model=SweepCurves)
def get_comparison_curves(
    _: InTurn,
    runs: ComparedRuns,
    shown: TheShown,
    column: Annotated[str | None, Query(max_length=200)] = None,
    max_points: Annotated[int | None, Query(ge=2, le=10**9)] = None,
) -> Response:
    """Each group's mean of one metric, with its 95% band and n."""
    chosen = Comparison(runs).curves(
        column, (), max_points, by=shown.by, instance=shown.instance, measure=shown.measure
    )
    return FastJson(chosen)
