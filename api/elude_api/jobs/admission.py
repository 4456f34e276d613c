"""How many costly requests run at once, for how long, and who waits. Waiting takes no thread."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
from fastapi import HTTPException, Request

WAIT_SECONDS = 20.0
MOST_PER_CALLER = 100
"""Requests of one token or link in one room, at work or waiting."""
RETRY_SECONDS = 2
RETRY_SECONDS_AFTER_OVERTIME = 60
WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class Limits:
    subject: str
    places: int
    places_per_caller: int
    seconds: float


# Together they stay well below the 40 threads in which FastAPI answers everything else.
COMPUTATIONS = Limits("replays, estimates and reports", places=4, places_per_caller=2, seconds=90)
VIEWS = Limits("charts and summaries", places=6, places_per_caller=3, seconds=90)
DOWNLOADS = Limits("downloads", places=16, places_per_caller=8, seconds=6 * 3600)


def refusal(status: int, cause: str, seconds: int = RETRY_SECONDS) -> HTTPException:
    return HTTPException(status, cause, {"Retry-After": str(seconds)})


class Job:
    """One request's work. It is cancelled when it is stopped, but a thread that it waits for is left to finish."""

    def __init__(self) -> None:
        self.scope = anyio.CancelScope()
        self.refusal: HTTPException | None = None
        """Why it was stopped, if it was."""
        self.interrupt: Callable[[], None] = lambda: None
        """Makes that thread finish sooner."""

    def allow(self, seconds: float, then: HTTPException) -> None:
        self._deadline, self._overtime = time.monotonic() + seconds, then

    async def watch(self, request: Request) -> None:
        self.refusal = await self._cause_to_stop(request)
        self.scope.cancel()
        self.interrupt()

    async def _cause_to_stop(self, request: Request) -> HTTPException:
        while not request.app.state.service.stopping.is_set():
            with anyio.move_on_after(WATCH_SECONDS):
                if (await request.receive())["type"] == "http.disconnect":
                    return refusal(503, "the client has left")
            if time.monotonic() > self._deadline:
                return self._overtime
        return refusal(503, "the server is stopping")


class Room:
    """A caller queues for its own places first, so however much it asks for, others have few requests before them."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._places = limits, anyio.Semaphore(limits.places)
        self._own_places = defaultdict[str | None, anyio.Semaphore](lambda: anyio.Semaphore(limits.places_per_caller))
        self.present = Counter[str | None]()

    @asynccontextmanager
    async def place(self, job: Job, token_id: str | None) -> AsyncIterator[None]:
        limits = self._limits
        too_many = refusal(429, f"this token or link has too many {limits.subject} under way; try again shortly")
        if self.present[token_id] >= MOST_PER_CALLER:
            raise too_many
        self.present[token_id] += 1
        try:
            job.allow(WAIT_SECONDS, too_many)
            arrived = time.monotonic()
            async with self._own_places[token_id]:
                busy = refusal(503, f"the server is busy with other {limits.subject}; try again shortly")
                job.allow(WAIT_SECONDS - (time.monotonic() - arrived), busy)
                async with self._places:
                    overtime = f"this took longer than the limit of {limits.seconds:,g} s for {limits.subject}"
                    job.allow(limits.seconds, refusal(503, overtime, RETRY_SECONDS_AFTER_OVERTIME))
                    yield
        finally:
            self.present -= Counter([token_id])
            if token_id not in self.present:
                del self._own_places[token_id]


def new_rooms() -> dict[Limits, Room]:
    return {limits: Room(limits) for limits in (COMPUTATIONS, VIEWS, DOWNLOADS)}


@asynccontextmanager
async def admitted(request: Request, limits: Limits) -> AsyncIterator[Job]:
    """Waits for a place. Raises the job's refusal if it is stopped. The request's body must have been read."""
    job = Job()
    watcher = asyncio.create_task(job.watch(request))
    try:
        with job.scope:
            async with request.app.state.rooms[limits].place(job, request.state.caller.token_id):
                yield job
    except Exception:
        if not job.refusal:  # or else the error is only what stopping has led to
            raise
    finally:
        watcher.cancel()
    if job.refusal:
        raise job.refusal
