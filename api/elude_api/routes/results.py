"""What a run has produced so far."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from elude.figures import View
from elude.statistics.downsampling import downsample
from elude_api.access import ReadableRun
from elude_api.bodies import FastJson

router = APIRouter(prefix="/api/runs/{run_id}", tags=["results"])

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


@router.get("/metrics", response_model=dict[str, list[float | None]])
def get_metrics(
    run: ReadableRun,
    columns: ColumnNames,
    after: Cursor = 0,
    until: Cursor = LARGEST_CURSOR,
    max_points: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    """Iterations `after` + 1 to `until`, as columns. `max_points` caps the rows and keeps every spike."""
    metrics = run.read_metrics(columns, after, until)
    return FastJson(downsample(metrics, max_points) if max_points else metrics)


@router.get("/events", response_model=list[dict[str, Any]])
def get_events(run: ReadableRun, after: Cursor = 0) -> Response:
    """The events whose `id` is above `after`. Ids count from 1 within the run."""
    return FastJson(run.read_events(after_id=after))


@router.get("/summary", response_model=dict[str, Any])
def get_summary(run: ReadableRun) -> Response:
    """The summary of the run so far, whatever its status."""
    return FastJson(run.summary)


@router.get("/replay", response_model=dict[str, Any])
def get_replay(run: ReadableRun, request: Request) -> Response:
    """Frames that show the agent at work. The query chooses what to show, as the problem's docs describe."""
    return FastJson(run.replay(dict(request.query_params)))
