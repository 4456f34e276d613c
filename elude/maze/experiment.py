"""A maze run in progress. An iteration is one run of every block."""

import math
import time
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from elude.contracts import Block, Experiment, Floats, Setup
from elude.maze import knowledge
from elude.maze.animats import Animats
from elude.maze.kernel import playing
from elude.maze.kernel.fuzzy import FULL_MEMBERSHIP
from elude.state import State
from elude.workers import Workers

REPLAYED_MOVES = 12_000_000
"""Up to here a checkpoint holds no knowledge, because playing the runs again takes about a tenth of a second."""
SMALLEST_SHARE_MOVES = 100_000
"""Less work than this is not worth waking a thread for."""
SLOWEST_SECONDS_PER_MOVE = 50e-9
"""Assumed until a pace has been measured."""


class MazeExperiment(Experiment):
    def __init__(self, spec: Setup) -> None:
        super().__init__(spec)
        problem, learner = spec.problem.settings, spec.learner_settings
        self.animats = Animats(problem, learner, spec.seed, range(problem.blocks))
        own = ["experienced", "dominant"] if learner.case == "fuzzy" else ["experienced"]
        if learner.case == "td":
            own = ["ambiguous"] * learner.td.memory + ["near_optimum"] * bool(learner.td.probe_every)
        self.columns = ("moves", "moves_error", "success", "classifiers", *own)
        self._moves = self._classifiers = 0
        self._moves_per_run = problem.blocks * problem.max_moves
        self._seconds_per_run = self._moves_per_run * SLOWEST_SECONDS_PER_MOVE

    def advance(self, workers: Workers, seconds: float) -> Block:
        first, deadline = self.iteration + 1, time.monotonic() + seconds
        tallies: list[NDArray[np.int64]] = []
        while not tallies or (not self.finished and time.monotonic() + self._seconds_per_run < deadline):
            start = time.monotonic()
            runs = int(max(1, min((deadline - start) / self._seconds_per_run, self.iterations - self.iteration)))
            tallies.append(self._play(workers, runs))
            self._seconds_per_run = max((time.monotonic() - start) / runs, 1e-8)
        return Block(first, self._rows(np.concatenate(tallies)))

    def save(self) -> State:
        state = super().save() | {"moves": self._moves, "classifiers": self._classifiers}
        if self._moves > REPLAYED_MOVES:
            state["knowledge"] = knowledge.without_zeros(self.animats.knowledge)
        return state

    def restore(self, state: State) -> None:
        if self.iteration:
            for array in self.animats.knowledge.values():
                array.fill(0)
        super().restore(state)
        self._moves, self._classifiers = state["moves"], state["classifiers"]
        if "knowledge" in state:
            knowledge.fill(self.animats.knowledge, state["knowledge"])
        else:
            self.animats.play(0, self.iteration)

    def _play(self, workers: Workers, runs: int) -> NDArray[np.int64]:
        blocks = len(self.animats.blocks)
        count = max(1, min(workers.threads, blocks, runs * self._moves_per_run // SMALLEST_SHARE_MOVES))
        shares = [slice(*ends) for ends in pairwise(blocks * share // count for share in range(count + 1))]
        parts = workers.map(lambda share: self.animats.play(self.iteration, runs, share), shares)
        tallies: NDArray[np.int64] = np.sum(parts, axis=0)
        self.iteration += runs
        self._moves += int(tallies[:, playing.MOVES].sum())
        self._moves_per_run = int(tallies[-1, playing.MOVES])
        return tallies

    def _rows(self, tallies: NDArray[np.int64]) -> Floats:
        held = self._classifiers + tallies[:, playing.CREATED].cumsum()
        self._classifiers = int(held[-1])
        blocks, sums = len(self.animats.blocks), tallies.T.astype(np.float64)
        moves = sums[playing.MOVES]
        spread = np.maximum(sums[playing.SQUARES] - moves * moves / blocks, 0)
        metrics = {
            "moves": moves / blocks,
            "moves_error": np.sqrt(spread / (blocks * (blocks - 1) or math.nan)),
            "success": sums[playing.SUCCESSES] / blocks,
            "classifiers": held / blocks,
            "experienced": sums[playing.EXPERIENCED] / moves,
            "dominant": sums[playing.DOMINANT] / FULL_MEMBERSHIP / moves,
            "ambiguous": sums[playing.AMBIGUOUS] / blocks,
            "near_optimum": sums[playing.PASSED] / blocks,
        }
        return np.stack([metrics[column] for column in self.columns], axis=1)
