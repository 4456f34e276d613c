"""A run's progress as server-sent events. Their ids are iterations, so a dropped stream resumes exactly."""

import time
from collections.abc import AsyncIterator
from itertools import islice
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Response
from fastapi.sse import EventSourceResponse

from elude_api.access import ReadableRun
from elude_api.bodies import to_json
from elude_api.routes.results import LARGEST_CURSOR, ColumnNames, Cursor
from elude_api.service import Service, TheService
from elude_api.views.runs import RunProgress
from elude_store.errors import NotFound
from elude_store.records import StoredRun
from elude_store.runs import ENDED

router = APIRouter(prefix="/api/runs/{run_id}", tags=["results"])

KEEP_ALIVE_SECONDS = 15
MOST_ROWS_PER_MESSAGE = 2000
MOST_EVENT_PAGES = 2


def _look(service: Service, run_id: str) -> tuple[StoredRun, bytes]:
    run = StoredRun.get(service.database, run_id)
    return run, RunProgress.model_validate(RunProgress.fields_of(run.row, service)).model_dump_json().encode()


def _update(run: StoredRun, progress: bytes, columns: list[str] | None, after: int, viewers: int) -> tuple[int, bytes]:
    """How far the next message goes, and the message. It has fewer rows if their events are large."""
    until = max(after, min(run.row.iteration, after + MOST_ROWS_PER_MESSAGE))
    pages = list(islice(run.event_pages(after, until), MOST_EVENT_PAGES + 1))
    if len(pages) > MOST_EVENT_PAGES:
        until = orjson.loads(b"[%b]" % pages[-1])[0]["iteration"]
        pages = list(run.event_pages(after, until))
    metrics = to_json(run.read_metrics(columns, after, until))
    data = b'{"run":%b,"metrics":%b,"events":[%b],"viewers":%d}' % (progress, metrics, b",".join(pages), viewers)
    return until, b"id: %d\nevent: update\ndata: %b\n\n" % (until, data)


async def _follow(service: Service, run_id: str, columns: list[str] | None, cursor: int) -> AsyncIterator[bytes]:
    stream_hub, told, last_sent = service.stream_hub, b"", time.monotonic()
    with stream_hub.viewing(run_id):
        while not service.stopping.is_set():
            await stream_hub.wait(run_id)
            run, progress = await stream_hub.shared(run_id, _look, service, run_id)
            while (progress != told or cursor < run.row.iteration) and not service.stopping.is_set():
                key = (progress, tuple(columns or ()), cursor)
                cursor, message = await stream_hub.shared(
                    key, _update, run, progress, columns, cursor, stream_hub.viewers[run_id]
                )
                yield message
                told, last_sent = progress, time.monotonic()
            if run.row.status in ENDED and cursor >= run.row.iteration:
                yield b"event: end\ndata: %b\n\n" % progress
                return
            if time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
                yield b": still here\n\n"
                last_sent = time.monotonic()


async def _until_deleted(messages: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    try:
        async for message in messages:
            yield message
    except NotFound:
        yield b'event: end\ndata: {"status":"deleted"}\n\n'


@router.get("/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
def stream_run(
    run: ReadableRun,
    service: TheService,
    columns: ColumnNames,
    after: Cursor = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_CURSOR)] = None,
) -> EventSourceResponse:
    """`update` messages with `run`, `metrics`, `events` and `viewers`, from iteration `after` + 1, then one `end`."""
    run.read_metrics(columns, until=0)  # a wrong name is refused now, while a status can still be sent
    messages = _until_deleted(_follow(service, run.row.id, columns, after if last_event_id is None else last_event_id))
    return EventSourceResponse(messages, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
