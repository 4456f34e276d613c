"""Submitting, reading and steering sweeps."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from elude.core.errors import InputError, SpecError
from elude.core.validation import validate
from elude.running.earlier import with_earlier_runs
from elude.spec.identity import sources_here
from elude.spec.model import Labels, Spec
from elude.spec.sweeps.plan import Sweep
from elude.spec.sweeps.settings import Seeds
from elude.statistics.study import Axis
from elude_api.access import OwnSweep, ReadableSweep, Reader, Writer
from elude_api.bodies import Afresh, Body, FastJson, documented_body
from elude_api.idempotency import Once
from elude_api.jobs.computing import InTurn
from elude_api.routes.results import Word
from elude_api.service import Service, TheService
from elude_api.views import sweeps as views
from elude_store import sweeps
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep

router = APIRouter(prefix="/api/sweeps", tags=["sweeps"])

MOST_CELLS_CHOSEN = 100
EXAMPLE = {"problem": {"kind": "maze", "blocks": 2, "runs": 5}, "sweep": {"grid": {"learner.case": ["1x", "3z"]}}}
MeasureName = Annotated[str | None, Query(max_length=200, description="What to rank by; by default the first measure.")]


def _changed(service: Service, sweep_id: str, status_code: int = 200) -> Response:
    answer = FastJson(views.whole(StoredSweep.get(service.database, sweep_id), service=service), status_code)
    service.broker.wake()
    return answer


@router.post(
    "",
    status_code=201,
    response_model=views.SweepView,
    openapi_extra=documented_body({"type": "object", "examples": [EXAMPLE]}),
)
def submit_sweep(once: Once, caller: Writer, body: Body, service: TheService, afresh: Afresh = False) -> Response:
    """Queues every member of a sweep, or none if any is at fault. The body is a spec with a `sweep` block."""
    with body.naming_lines():
        if "sweep" not in body.data:
            raise SpecError.at("sweep", "add a block such as 'sweep: {seeds: 10}', or send this to POST /api/runs")
        sweep = Sweep.parse(with_earlier_runs(body.data, partial(StoredRun.get, service.database)))
    sources = sources_here(Spec.stored(cell.stored(sweep.seeds[0])) for cell in sweep.cells)
    return _changed(service, once(sweeps.add, sweep, caller.name, sources, afresh), 201)


@router.get("", response_model=list[views.SweepProgress])
def list_sweeps(
    _: Reader,
    service: TheService,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    search: Annotated[str, Query(max_length=500)] = "",
    tag: Annotated[str, Query(max_length=100)] = "",
) -> Response:
    """A page of sweeps, newest first. The header `X-Total-Count` says how many match."""
    with service.database.read() as connection:
        found, total = sweeps.find(connection, limit, offset, search, tag), sweeps.count(connection, search, tag)
    return FastJson([views.progress_of(*each) for each in found], headers={"X-Total-Count": str(total)})


@router.get("/{sweep_id}", response_model=views.SweepView)
def get_sweep(_: InTurn, sweep: ReadableSweep, service: TheService, measure: MeasureName = None) -> Response:
    """The sweep, with its members and its table."""
    return FastJson(views.whole(sweep, measure, service))


@router.get("/{sweep_id}/progress", response_model=views.SweepStatus)
def get_progress(sweep: ReadableSweep, service: TheService) -> Response:
    """Status, progress and time left alone, which is the cheapest thing to poll."""
    return FastJson(views.state_of(sweep, service))


@router.get("/{sweep_id}/table", response_model=views.SweepTable)
def get_table(_: InTurn, sweep: ReadableSweep, service: TheService, measure: MeasureName = None) -> Response:
    """A row for each cell from its finished runs, the comparisons and the verdict."""
    return FastJson(views.table_of(sweep, measure, service))


@router.get("/{sweep_id}/curves", response_model=views.SweepCurves)
def get_curves(
    _: InTurn,
    sweep: ReadableSweep,
    column: Annotated[str | None, Query(max_length=200)] = None,
    cells: Annotated[str, Query(pattern=r"^([0-9]{1,9}(,[0-9]{1,9})*)?$", max_length=1000)] = "",
    max_points: Annotated[int | None, Query(ge=2, le=10**9)] = None,
    by: Axis | None = None,
    instance: Word = "",
    measure: MeasureName = None,
) -> Response:
    """Each cell's mean of one metric, with its 95% band and n. `cells` is a list such as `0,3`."""
    if len(chosen := [int(cell) for cell in cells.split(",") if cell]) > MOST_CELLS_CHOSEN:
        raise InputError(f"choose up to {MOST_CELLS_CHOSEN} cells")
    return FastJson(sweep.curves(column, chosen, max_points, by=by, instance=instance or None, measure=measure))


@router.patch("/{sweep_id}", response_model=views.SweepView, openapi_extra=documented_body(Labels.model_json_schema()))
def relabel_sweep(once: Once, sweep: OwnSweep, body: Body, service: TheService) -> Response:
    """Changes any of name, tags and notes. Its runs keep their own."""
    once(sweeps.relabel, sweep.row.id, body.data)
    return _changed(service, sweep.row.id)


@router.delete("/{sweep_id}", status_code=204)
def delete_sweep(once: Once, sweep: OwnSweep) -> None:
    """Stops the sweep and deletes it with all its runs."""
    sweeps.halt(once.service.database, sweep.row.id)
    once.delete(sweeps.remove, sweep.row.id)


def _apply(once: Once, action: sweeps.Action, sweep: StoredSweep) -> Response:
    once(sweeps.apply, action, sweep.row.id)
    return _changed(once.service, sweep.row.id)


@router.post("/{sweep_id}/cancel", response_model=views.SweepView)
def cancel_sweep(once: Once, sweep: OwnSweep) -> Response:
    """Stops every unfinished member for good. The results so far are kept."""
    return _apply(once, "cancel", sweep)


@router.post("/{sweep_id}/pause", response_model=views.SweepView)
def pause_sweep(once: Once, sweep: OwnSweep) -> Response:
    """Holds every unfinished member at its last checkpoint."""
    return _apply(once, "pause", sweep)


@router.post("/{sweep_id}/resume", response_model=views.SweepView)
def resume_sweep(once: Once, sweep: OwnSweep) -> Response:
    """Carries on with the paused members."""
    return _apply(once, "resume", sweep)


@router.post("/{sweep_id}/retry", response_model=views.SweepView)
def retry_sweep(once: Once, sweep: OwnSweep) -> Response:
    """Tries the failed members again, each from its last checkpoint, and no others."""
    return _apply(once, "retry", sweep)


@router.post(
    "/{sweep_id}/seeds", response_model=views.SweepView, openapi_extra=documented_body(Seeds.model_json_schema())
)
def add_seeds(once: Once, sweep: OwnSweep, body: Body, service: TheService) -> Response:
    """Runs every cell on more seeds: a list of new ones, or how many to add after the highest."""
    if not once.is_repeat():  # whose seeds would be refused as old ones
        once(sweeps.plan_seeds(service.database, sweep.row.id, validate(Seeds, body.data)))
    return _changed(service, sweep.row.id)
