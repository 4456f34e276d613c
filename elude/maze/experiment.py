"""A maze run in progress. An iteration is one run of every block."""

import math
import time
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Block, Experiment, Floats, Setup
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator
from elude.core.state import State
from elude.maze.learner import MOVES, SQUARES, SUCCESSES, Animats

COLUMNS = ("moves", "moves_error", "success")
SMALLEST_CHUNK_MOVES = 100_000
"""Less work than this is not worth waking a thread for."""
LARGEST_CHUNK_MOVES = 20_000_000
"""More than this would keep a thread from noticing an interrupt."""


class MazeExperiment(Experiment):
    def __init__(self, spec: Setup, animats: Animats) -> None:
        super().__init__(spec)
        self.animats, self.columns = animats, (*COLUMNS, *animats.columns)
        if taken := {"iteration", *COLUMNS}.intersection(animats.columns):
            raise EludeError(f"a maze has a column '{min(taken)}' already; give the learner's another name")
        self._moves_per_run = len(animats.blocks) * animats.max_moves
        self._seconds_per_run = self._moves_per_run * animats.seconds_per_move

    def advance(self, evaluator: Evaluator, seconds: float) -> Block:
        first, deadline = self.iteration + 1, time.monotonic() + seconds
        tallies: list[NDArray[Any]] = []
        while not tallies or (not self.finished and time.monotonic() + self._seconds_per_run < deadline):
            start = time.monotonic()
            runs = int(max(1, min((deadline - start) / self._seconds_per_run, self.iterations - self.iteration)))
            tallies.append(self._play(evaluator, runs))
            self._seconds_per_run = max((time.monotonic() - start) / runs, 1e-8)
        return Block(first, self._rows(np.concatenate(tallies)))

    def save(self) -> State:
        return super().save() | self.animats.save()

    def restore(self, state: State) -> None:
        super().restore(state)
        self.animats.restore(state, self.iteration)

    def _play(self, evaluator: Evaluator, runs: int) -> NDArray[Any]:
        blocks, threads = len(self.animats.blocks), evaluator.threads if self.animats.releases_gil else 1
        count = max(1, min(threads, blocks, runs * self._moves_per_run // SMALLEST_CHUNK_MOVES))
        count = min(blocks, count * math.ceil(runs * self._moves_per_run / count / LARGEST_CHUNK_MOVES))
        chunks = [slice(*ends) for ends in pairwise(blocks * chunk // count for chunk in range(count + 1))]
        tallies = np.sum(evaluator.map(lambda chunk: self.animats.play(self.iteration, runs, chunk), chunks), axis=0)
        self.iteration += runs
        self._moves_per_run = int(tallies[-1, MOVES])
        return tallies

    def _rows(self, tallies: NDArray[Any]) -> Floats:
        blocks, sums, own = len(self.animats.blocks), tallies.T.astype(np.float64), self.animats.metrics(tallies)
        spread = np.maximum(sums[SQUARES] - sums[MOVES] * sums[MOVES] / blocks, 0)
        common = sums[MOVES] / blocks, np.sqrt(spread / (blocks * (blocks - 1) or math.nan)), sums[SUCCESSES] / blocks
        return np.stack([*common, *(own[column] for column in self.animats.columns)], axis=1)
