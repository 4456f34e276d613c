"""What a costly route takes as its first parameter, so that it waits for its turn before it reads anything."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar, TypeVarTuple

from fastapi import Depends, Request

from elude.core.parallel.child import Child
from elude_api.access import Visitor
from elude_api.jobs import admission, work
from elude_api.jobs.admission import Job
from elude_api.service import TheService
from elude_store.database import Database
from elude_worker.config import Config

Ts = TypeVarTuple("Ts")
T = TypeVar("T")

MOST_IDLE = 2
IDLE_SECONDS = 300


class IdleChildren:
    """They have their imports and kernels loaded. A child that is dropped from here ends."""

    def __init__(self) -> None:
        self._idle = deque[tuple[float, Child]](maxlen=MOST_IDLE)

    def take(self) -> Child:
        with suppress(IndexError):
            while True:
                if (child := self._idle.pop()[1]).alive:
                    return child
        return Child("the server's child process")

    def give_back(self, child: Child) -> None:
        self._idle.append((time.monotonic(), child))

    def shed(self) -> None:
        with suppress(IndexError):
            while time.monotonic() - self._idle[0][0] >= IDLE_SECONDS:
                self._idle.popleft()


class Computer:
    """Does a job's work in a child process, which shares no interpreter lock and can be killed at any moment."""

    def __init__(self, job: Job, config: Config, idle: IdleChildren) -> None:
        self._job, self._config, self._idle = job, config, idle

    def watched(self, child: Child) -> Child:
        """It is killed if the job is stopped."""
        self._job.interrupt = child.kill
        if self._job.refusal:
            child.kill()
        return child

    def call(self, function: Callable[[Database, *Ts], T], *arguments: *Ts) -> T:
        """The child imports `function`'s module, so one that is asked for often belongs in `work`."""
        if self._job.refusal:
            raise self._job.refusal
        child = self.watched(self._idle.take())
        outcome: Any = child.call(work.do, self._config, function, arguments)
        self._job.interrupt = lambda: None
        if not self._job.refusal:
            self._idle.give_back(child)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


async def _computer(_: Visitor, service: TheService, request: Request) -> AsyncIterator[Computer]:
    await request.body()
    idle = request.app.state.idle_children
    async with admission.admitted(request, admission.COMPUTATIONS) as job:
        try:
            yield Computer(job, service.config, idle)
        finally:
            asyncio.get_running_loop().call_later(IDLE_SECONDS, idle.shed)


async def _turn(_: Visitor, request: Request) -> AsyncIterator[None]:
    await request.body()
    async with admission.admitted(request, admission.VIEWS):
        yield


Computing = Annotated[Computer, Depends(_computer, scope="function")]
"""For work that a spec can make as long as it likes."""
InTurn = Annotated[None, Depends(_turn, scope="function")]
"""For work in the server's own threads that is one pass over what is stored."""
