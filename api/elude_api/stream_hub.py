"""The open streams of one server. They wake together and share their reads, so fifty cost no more than one."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi.concurrency import run_in_threadpool

TICK_SECONDS = 0.1
CROWD, CROWD_TICKS = 10, 3
"""More viewers than this get fewer, larger messages, since each message takes time from the run."""


class StreamHub:
    def __init__(self) -> None:
        self.viewers = Counter[str]()
        """By run, so that pages can ask for less the more of them there are."""
        self._tick = 0
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._roused = asyncio.Event()

    @contextmanager
    def viewing(self, run_id: str) -> Iterator[None]:
        self._loop = asyncio.get_running_loop()
        self.viewers[run_id] += 1
        try:
            yield
        finally:
            self.viewers -= Counter([run_id])

    async def shared(self, key: Hashable, work: Callable[..., Any], *arguments: Any) -> Any:
        """Does `work` once in each tick for each `key`."""
        if (tick := int(time.monotonic() / TICK_SECONDS)) != self._tick:
            self._tick, self._shared = tick, {}
        if key not in self._shared:
            self._shared[key] = asyncio.ensure_future(run_in_threadpool(work, *arguments))
        return await asyncio.shield(self._shared[key])

    async def wait(self, run_id: str) -> None:
        """Until what is `shared` will be read afresh."""
        period = TICK_SECONDS * (1 if self.viewers[run_id] <= CROWD else CROWD_TICKS)
        with suppress(TimeoutError):
            async with asyncio.timeout(period - time.monotonic() % period + TICK_SECONDS / 50):
                await self._roused.wait()

    def rouse(self) -> None:
        """Any thread may say that a run has probably ended, which its viewers then hear before the next tick."""
        if self._loop and self.viewers:
            self._loop.call_soon_threadsafe(self._wake_all)

    def _wake_all(self) -> None:
        self._shared = {}
        self._roused.set()
        self._roused.clear()
