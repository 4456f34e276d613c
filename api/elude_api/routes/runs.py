"""Submitting, listing and steering runs."""

from functools import partial
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field, model_validator

from elude.core.errors import SpecError
from elude.core.settings import MAX_ITERATIONS, Settings
from elude.core.validation import validate
from elude.running.earlier import with_earlier_runs
from elude.spec.identity import sources_here
from elude.spec.model import Labels, Spec
from elude_api.access import OwnRun, ReadableRun, Reader, Writer
from elude_api.bodies import Afresh, Body, documented_body
from elude_api.idempotency import Once
from elude_api.jobs.streaming import json_list, json_of_any_length
from elude_api.service import Service, TheService
from elude_api.views.runs import RunView
from elude_store import runs
from elude_store.errors import unless_faulty
from elude_store.records import StoredRun
from elude_store.scheduling import control

router = APIRouter(prefix="/api/runs", tags=["runs"])

SPECS_AT_ONCE = 10
"""Each may be megabytes long."""
SPEC_BODY = documented_body({"type": "object", "examples": [{"problem": {"kind": "maze", "blocks": 2, "runs": 5}}]})


class Page(BaseModel, extra="forbid"):
    """A mistyped filter is refused, since it would otherwise select every run."""

    search: str = Field("", max_length=500)
    status: runs.Status | None = None
    tag: str | None = Field(None, max_length=100)
    problem: str | None = None
    learner: str | None = None
    owner: str | None = None
    sweep: str | None = None
    sort: runs.SortKey = "created"
    order: Literal["asc", "desc"] = "desc"
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=10**9)


class Extension(Settings):
    iterations: int = Field(0, ge=0, le=MAX_ITERATIONS)
    """Added to the last phase."""
    phases: list[Any] = Field([], max_length=10_000)
    """Added after it."""

    @model_validator(mode="after")
    def _adds_something(self) -> Self:
        if not (self.iterations or self.phases):
            raise SpecError.at("iterations", "give a number of iterations above 0, or more phases")
        return self


def _describe(service: Service, run: StoredRun) -> RunView:
    view = RunView.of(run.row, service)
    if view.status not in runs.ACTIVE and view.summary is None and view.iteration:
        with unless_faulty():
            view.summary = run.summary
    return view


@router.post("", status_code=201, openapi_extra=SPEC_BODY)
def submit_run(once: Once, caller: Writer, body: Body, service: TheService, afresh: Afresh = False) -> RunView:
    """Queues a run. The body is a spec, as JSON or YAML."""
    with body.naming_lines():
        if "sweep" in body.data:
            raise SpecError.at("sweep", "this spec is a sweep; send it to POST /api/sweeps")
        spec = Spec.parse(with_earlier_runs(body.data, partial(StoredRun.get, service.database)))
    (sources,) = sources_here([spec])
    return _changed(service, once(lambda connection: runs.add(connection, spec, caller.name, sources, afresh).id))


@router.get("", response_model=list[RunView])
def list_runs(_: Reader, service: TheService, page: Annotated[Page, Query()]) -> Response:
    """A page of runs, newest first. The header `X-Total-Count` says how many match."""
    wanted = runs.Filter(page.search, page.status, page.tag, page.problem, page.learner, page.owner, page.sweep)
    with service.database.read() as connection:
        total = runs.count(connection, wanted)
        run_ids = runs.find_ids(connection, wanted, page.sort, page.order == "desc", page.limit, page.offset)

    def listed(start: int) -> bytes:
        with service.database.read() as connection:
            rows = runs.in_order(connection, run_ids[start : start + SPECS_AT_ONCE])
        return ",".join(RunView.of(row, service).model_dump_json() for row in rows).encode()

    parts = map(listed, range(0, len(run_ids), SPECS_AT_ONCE))
    return json_of_any_length(json_list(parts), {"X-Total-Count": str(total)})


@router.get("/{run_id}")
def get_run(run: ReadableRun, service: TheService) -> RunView:
    """The run. `summary` is null while it is queued or running, and `digest` until it has finished."""
    return _describe(service, run)


@router.patch("/{run_id}", openapi_extra=documented_body(Labels.model_json_schema()))
def relabel_run(once: Once, run: OwnRun, body: Body, service: TheService) -> RunView:
    """Changes any of name, tags and notes."""
    once(runs.relabel, run.row.id, body.data)
    return _describe(service, StoredRun.get(service.database, run.row.id))


@router.delete("/{run_id}", status_code=204)
def delete_run(once: Once, run: OwnRun) -> None:
    """Stops the run and deletes it with all its results."""
    once.delete(control.remove, run.row.id)


def _apply(once: Once, action: control.Action, run: StoredRun) -> RunView:
    once(control.apply, action, run.row.id)
    return _changed(once.service, run.row.id)


def _changed(service: Service, run_id: str) -> RunView:
    view = _describe(service, StoredRun.get(service.database, run_id))
    if view.status == "queued":
        service.broker.wake()
    return view


@router.post("/{run_id}/cancel")
def cancel_run(once: Once, run: OwnRun) -> RunView:
    """Stops the run for good. Its results so far are kept."""
    return _apply(once, "cancel", run)


@router.post("/{run_id}/pause")
def pause_run(once: Once, run: OwnRun) -> RunView:
    """Holds the run at its last checkpoint."""
    return _apply(once, "pause", run)


@router.post("/{run_id}/resume")
def resume_run(once: Once, run: OwnRun) -> RunView:
    """Carries on with a paused run, or tries a failed one again from its last checkpoint."""
    return _apply(once, "resume", run)


@router.post("/{run_id}/extend", openapi_extra=documented_body(Extension.model_json_schema()))
def extend_run(once: Once, run: OwnRun, body: Body, service: TheService) -> RunView:
    """Makes the run longer. The outcome equals that of a run that was this long from the start."""
    extension = validate(Extension, body.data)
    once(control.extend, run.row.id, extension.iterations, extension.phases)
    return _changed(service, run.row.id)
