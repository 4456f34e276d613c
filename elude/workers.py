"""Sharing an iteration's work among this machine's cores."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from elude.errors import InputError
from elude.search.batch import Batch, Scores

if TYPE_CHECKING:
    from elude.search.problem import Problem

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_THREADS = 256
SMALLEST_SHARE_SECONDS = 200e-6
"""Waking a thread costs about a third of this, so shorter shares are not worth handing over."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(asked: int | None) -> int:
    """The threads that a user asked for, or else one for each core."""
    if asked is not None and not 1 <= asked <= MAX_THREADS:
        raise InputError(f"threads must be between 1 and {MAX_THREADS}, not {asked}")
    return asked or usable_cores()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "elude-share")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Workers:
    """Runs shares on up to `threads` threads, the caller's included. `threads` may change between calls."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self._seconds_per_candidate = 0.0

    def map(self, work: Callable[[Item], Outcome], shares: Sequence[Item]) -> list[Outcome]:
        """The outcome of each share, in order. Give it no more shares than `threads`."""
        others = [(share, _pool().submit(work, share)) for share in shares[1:]]
        first = work(shares[0])
        # A share that no thread has picked up yet is done sooner here than waited for.
        return [first, *(work(share) if future.cancel() else future.result() for share, future in others)]

    def evaluate(self, problem: "Problem", batch: Batch) -> Scores:
        if self.threads == 1 or not problem.releases_gil:
            return problem.score(batch)

        def timed(share: Batch) -> Scores:
            start = time.thread_time()
            scores = problem.score(share)
            self._seconds_per_candidate = (time.thread_time() - start) / len(share)
            return scores

        worthwhile = int(self._seconds_per_candidate * len(batch) / SMALLEST_SHARE_SECONDS)
        return Scores.join(self.map(timed, batch.split(max(1, min(self.threads, worthwhile)), problem.grain)))
