"""What a run has produced so far."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from elude.figures import View
from elude.figures.studies import Shown, Sort
from elude.statistics.study import Axis
from elude_api.access import ReadableRun
from elude_api.bodies import FastJson
from elude_api.jobs import work
from elude_api.jobs.computing import Computing, InTurn
from elude_api.jobs.streaming import Download, json_list, json_of_any_length
from elude_api.views import metrics as metric_views

router = APIRouter(prefix="/api/runs/{run_id}", tags=["results"])

MOST_VALUES_AT_ONCE = 2**17
"""More of them count as a download."""
LARGEST_CURSOR = 2**31 - 2
Cursor = Annotated[int, Query(ge=0, le=LARGEST_CURSOR)]


async def _column_names(
    columns: Annotated[list[str] | None, Query(description="Names separated by commas; all by default.")] = None,
) -> list[str] | None:
    return [name.strip() for group in columns or () for name in group.split(",") if name.strip()] or None


ColumnNames = Annotated[list[str] | None, Depends(_column_names)]
Iteration = Annotated[int, Query(ge=1, le=LARGEST_CURSOR)]
Pixels = Annotated[int, Query(ge=100, le=4000)]


async def _view(first: Iteration = 1, last: Iteration = LARGEST_CURSOR, width: Pixels = 1000) -> View:
    return View(first, None if last == LARGEST_CURSOR else max(first, last), width)


TheView = Annotated[View, Depends(_view)]
"""The iterations that charts show, on a page and in a report alike."""
Word = Annotated[str, Query(max_length=2000)]


async def _shown(
    view: TheView,
    columns: ColumnNames,
    measure: Word = "",
    by: Axis | None = None,
    instance: Word = "",
    figure: Sort | None = None,
    x: Word = "",
    y: Word = "",
) -> Shown:
    return Shown(measure or None, tuple(columns or ()), by, instance or None, figure, (x, y), view)


TheShown = Annotated[Shown, Depends(_shown)]
"""What a study shows, on its page and in its files alike."""


@router.get("/metrics", response_model=dict[str, list[float | None]])
def get_metrics(
    run: ReadableRun,
    columns: ColumnNames,
    after: Cursor = 0,
    until: Cursor = LARGEST_CURSOR,
    max_points: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    """Iterations `after` + 1 to `until`, as columns. `max_points` caps the rows and keeps every spike."""
    names, rows = list(run.read_metrics(columns, until=0)), range(after, min(until, run.row.iteration))
    if max_points and max_points < len(rows):
        pieces = metric_views.sampled(run.metrics, names, rows, max_points)
    else:
        pieces = metric_views.whole(run.metrics, names, rows)
    if len(names) * len(rows) > MOST_VALUES_AT_ONCE:
        return Download(pieces, "application/json")
    return Response(b"".join(pieces), media_type="application/json")


@router.get("/events", response_model=list[dict[str, Any]])
def get_events(run: ReadableRun, after: Cursor = 0) -> Response:
    """The events whose `id` is above `after`. Ids count from 1 within the run."""
    return json_of_any_length(json_list(run.event_pages(after_id=after)))


@router.get("/summary", response_model=dict[str, Any])
def get_summary(_: InTurn, run: ReadableRun) -> Response:
    """The summary of the run so far, whatever its status."""
    return FastJson(run.summary)


@router.get("/replay", response_model=dict[str, Any])
def get_replay(computer: Computing, run: ReadableRun, request: Request) -> Response:
    """Frames that show the agent at work. The query chooses what to show, as the problem's docs describe."""
    return FastJson(computer.call(work.replay, run.row.id, dict(request.query_params)))
