"""Sharing an iteration's work among this machine's cores."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Protocol, TypeVar

from elude.core.batch import Batch, Scores
from elude.core.errors import InputError
from elude.core.parallel.cores import usable_cores
from elude.core.parallel.threads import submit

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_THREADS = 256
SMALLEST_CHUNK_SECONDS = 200e-6
"""Waking a thread costs about a third of this, so shorter chunks are not worth handing over."""
LONGEST_CHUNK_SECONDS = 0.25
"""A compiled call cannot be interrupted, so work is cut into chunks of about this length."""


def thread_count(asked: int | None) -> int:
    """The threads that a user asked for, or else one for each core."""
    if asked is not None and not 1 <= asked <= MAX_THREADS:
        raise InputError(f"threads must be between 1 and {MAX_THREADS}, not {asked}")
    return asked or usable_cores()


class Scorer(Protocol):
    """The part of a search problem that an evaluator uses."""

    releases_gil: bool

    @property
    def grain(self) -> int: ...
    def epoch(self, iteration: int, evaluation: int) -> int: ...
    def score(self, batch: Batch) -> Scores: ...


class Evaluator:
    """Runs chunks on up to `threads` threads, the caller's included. `threads` may change between calls."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self._stopped = False
        self._seconds_per_candidate = 0.0
        self._timed_epoch: int | None = None

    def stop(self) -> None:
        """From now on, each thread gives up at its next chunk."""
        self._stopped = True

    def map(self, work: Callable[[Item], Outcome], chunks: Sequence[Item]) -> list[Outcome]:
        """The outcome of each chunk, in order. Each thread takes an equal number of them."""
        count = min(self.threads, len(chunks))
        turns = [chunks[len(chunks) * turn // count : len(chunks) * (turn + 1) // count] for turn in range(count)]
        others = [(turn, submit(self._take, work, turn)) for turn in turns[1:]]
        outcomes = self._take(work, turns[0])
        for turn, future in others:
            # What no thread has picked up yet is done sooner here than waited for.
            outcomes += self._take(work, turn) if future.cancel() else future.result()
        return outcomes

    def _take(self, work: Callable[[Item], Outcome], chunks: Sequence[Item]) -> list[Outcome]:
        outcomes = []
        for chunk in chunks:
            if self._stopped:
                raise CancelledError
            outcomes.append(work(chunk))
        return outcomes

    def evaluate(self, problem: Scorer, batch: Batch) -> Scores:
        if not problem.releases_gil:
            return problem.score(batch)

        def timed(chunk: Batch) -> Scores:
            start = time.thread_time()
            scores = problem.score(chunk)
            self._seconds_per_candidate = (time.thread_time() - start) / len(chunk)
            return scores

        if (epoch := problem.epoch(batch.iteration, batch.evaluation)) != self._timed_epoch:
            self._timed_epoch = epoch
            if len(batch) > (grain := problem.grain):  # The least that can be scored shows how long the rest will take.
                first = timed(batch.chunk(0, grain))
                return Scores.join([first, self.evaluate(problem, batch.chunk(grain, len(batch)))])
        seconds = self._seconds_per_candidate * len(batch)
        count = max(1, min(self.threads, int(seconds / SMALLEST_CHUNK_SECONDS)))
        count *= max(1, math.ceil(seconds / count / LONGEST_CHUNK_SECONDS))
        if count == 1 and not self._stopped:
            return timed(batch)
        return Scores.join(self.map(timed, batch.split(count, problem.grain)))
