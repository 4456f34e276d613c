"""Sharing episodes among child processes, because an environment that is stepped in Python keeps threads waiting."""

import sys
import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.contracts import Block, Floats, Setup
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator, Scorer
from elude.core.parallel import sending
from elude.core.parallel.child import Child
from elude.core.search.experiment import SearchExperiment

SECONDS_ALONE = 1.0
"""A child takes about this long to start, so a run that has worked less gets none."""
SMALLEST_CHUNK_SECONDS = 0.005


class Processes(Evaluator):
    """Starts children once that pays, and carries on alone until they are ready. They end with this object."""

    def __init__(self) -> None:
        super().__init__()
        self.ready: list[Child] = []
        self._started, self._seconds = 0, 0.0

    def evaluate(self, problem: Scorer, batch: Batch) -> Scores:
        def score(job: tuple[Batch, Child | None]) -> Scores:
            chunk, child = job
            if child:
                with suppress(EludeError):  # If the fault is the environment's, it comes again below.
                    return child.call(_score, chunk)
            return problem.score(chunk)

        children, start = [child for child in self.ready if child.alive], time.thread_time()
        chunks = batch.split(min(self.threads, 1 + len(children)))
        scores = Scores.join(self.map(score, list(zip(chunks, [None, *children], strict=False))))
        seconds = (time.thread_time() - start) * len(chunks)
        self._seconds += seconds
        wanted = min(self.threads, len(batch), int(seconds / SMALLEST_CHUNK_SECONDS)) - 1
        while self._seconds > SECONDS_ALONE and self._started < wanted:
            self._started += 1
            trial = self.ready, problem, batch.chunk(0, 1), scores.fitness[:1]
            threading.Thread(target=_start_child, args=trial, daemon=True).start()
        return scores


def _start_child(ready: list[Child], problem: Any, chunk: Batch, expected: Floats) -> None:
    """A child must first repeat a known result: a script may have changed an installed environment only here."""
    with suppress(EludeError, OSError):
        recipe = sending.pack((type(problem), problem.settings.model_dump(mode="json"), problem.seed))
        child = Child("an environment")
        child.call(_make, sys.path, recipe)
        if np.array_equal(child.call(_score, chunk).fitness, expected):
            ready.append(child)


_made: list[Scorer] = []
"""In a child, the problem that it serves."""


def _make(path: list[str], recipe: bytes) -> None:
    sys.path[:] = path
    kind, settings, seed = sending.unpack(recipe)
    _made.append(kind(kind.Settings.model_validate(settings), seed))


def _score(chunk: Batch) -> Scores:
    return _made[0].score(chunk)


class SharedExperiment(SearchExperiment):
    def __init__(self, spec: Setup) -> None:
        super().__init__(spec)
        self.processes = Processes()

    def advance(self, evaluator: Evaluator, seconds: float) -> Block:
        self.processes.threads = evaluator.threads
        # Other evaluators share the episodes in their own way.
        return super().advance(self.processes if type(evaluator) is Evaluator else evaluator, seconds)
