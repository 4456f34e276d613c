"""A run's progress as server-sent events. Their ids are iterations, so a dropped stream resumes exactly."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Header, Response
from fastapi.concurrency import run_in_threadpool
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

TICK_SECONDS = 0.1
CROWD, CROWD_TICKS = 10, 3
"""More viewers than this get fewer, larger messages, since each message takes time from the run."""
KEEP_ALIVE_SECONDS = 15
MOST_ROWS_PER_MESSAGE = 2000


class Ticker:
    """Viewers wake together and share each tick's reads, so fifty of them cost the database no more than one."""

    def __init__(self) -> None:
        self._tick = 0
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}

    async def shared(self, key: Hashable, work: Callable[..., Any], *arguments: Any) -> Any:
        if (tick := int(time.monotonic() / TICK_SECONDS)) != self._tick:
            self._tick, self._shared = tick, {}
        if key not in self._shared:
            self._shared[key] = asyncio.ensure_future(run_in_threadpool(work, *arguments))
        return await asyncio.shield(self._shared[key])

    async def wait(self, ticks: int) -> None:
        period = ticks * TICK_SECONDS
        await asyncio.sleep(period - time.monotonic() % period + TICK_SECONDS / 50)


_ticker = Ticker()
_viewers = Counter[str]()


@contextmanager
def _viewing(run_id: str) -> Iterator[None]:
    """Counts a run's open streams, so that pages can ask for less the more of them there are."""
    _viewers[run_id] += 1
    try:
        yield
    finally:
        _viewers[run_id] -= 1
        if not _viewers[run_id]:
            del _viewers[run_id]


def _look(service: Service, run_id: str) -> tuple[StoredRun, bytes]:
    run = StoredRun.get(service.database, run_id)
    return run, RunProgress.model_validate(RunProgress.fields_of(run.row, service)).model_dump_json().encode()


def _update(run: StoredRun, progress: bytes, columns: list[str] | None, after: int, until: int) -> bytes:
    metrics, events = to_json(run.read_metrics(columns, after, until)), to_json(run.read_events(after, until))
    data = b'{"run":%b,"metrics":%b,"events":%b,"viewers":%d}' % (progress, metrics, events, _viewers[run.row.id])
    return b"id: %d\nevent: update\ndata: %b\n\n" % (until, data)


async def _follow(service: Service, run_id: str, columns: list[str] | None, cursor: int) -> AsyncIterator[bytes]:
    told, last_sent = b"", time.monotonic()
    yield b"retry: 1000\n\n"
    with _viewing(run_id):
        while not service.stopping.is_set():
            await _ticker.wait(1 if _viewers[run_id] <= CROWD else CROWD_TICKS)
            try:
                run, progress = await _ticker.shared(run_id, _look, service, run_id)
            except NotFound:
                yield b'event: end\ndata: {"status":"deleted"}\n\n'
                return
            while (progress != told or cursor < run.row.iteration) and not service.stopping.is_set():
                until = max(cursor, min(run.row.iteration, cursor + MOST_ROWS_PER_MESSAGE))
                key = (progress, tuple(columns or ()), cursor)
                yield await _ticker.shared(key, _update, run, progress, columns, cursor, until)
                cursor, told, last_sent = until, progress, time.monotonic()
            if run.row.status in ENDED and cursor >= run.row.iteration:
                yield b"event: end\ndata: %b\n\n" % progress
                return
            if time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
                yield b": still here\n\n"
                last_sent = time.monotonic()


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
    messages = _follow(service, run.row.id, columns, after if last_event_id is None else last_event_id)
    return EventSourceResponse(messages, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
