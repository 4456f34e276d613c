"""A sequence of environments, and the errors of a search in it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from elude.core.batch import Batch
from elude.core.contracts import Floats
from elude.core.search.learner import CompiledFitness
from elude.kernels.compiling import Compiler
from elude.kernels.linking import fitness_address

compiled = Compiler(Path(__file__))

ERROR, ERROR_SUM, FINAL_ERROR_SUM = range(3)
"""The running totals of `follow_errors`."""


@compiled
def follow_errors(
    totals: Floats, fitness: Floats, optimum: float, fresh: bool, ends: bool
) -> tuple[float, float, float]:
    """Adds evaluations that all lie in one environment to the totals, and returns those."""
    error, error_sum = np.inf if fresh else totals[ERROR], totals[ERROR_SUM]
    for value in fitness:
        error = min(error, optimum - value)
        error_sum += error
    totals[ERROR], totals[ERROR_SUM] = error, error_sum
    totals[FINAL_ERROR_SUM] += error if ends else 0.0
    return error, error_sum, totals[FINAL_ERROR_SUM]


@dataclass
class Landscapes:
    """The first so many environments, which are the first axis of each array."""

    peaks: Floats
    """What `score` reads of each, with the peaks along its `peak_axis`."""
    peak_axis: int
    score: Callable[[Floats, Floats, Floats], None]
    centres: Floats
    heights: Floats
    change_every: int

    def __post_init__(self) -> None:
        self.optima: list[float] = self.heights.max(axis=1).tolist()
        self.evaluations = len(self.peaks) * self.change_every

    def fitness(self, batch: Batch) -> Floats:
        candidates = np.ascontiguousarray(batch.candidates, np.float64)
        fitness = np.empty(len(candidates))
        environment, used = divmod(batch.evaluation, self.change_every)
        if batch.held_out or used + len(fitness) <= self.change_every:
            self.score(candidates, self.peaks[environment], fitness)
        else:
            for later, start in enumerate(range(-used, len(fitness), self.change_every)):
                rows = slice(max(start, 0), start + self.change_every)
                self.score(candidates[rows], self.peaks[environment + later], fitness[rows])
        return fitness

    def compiled_fitness(self, evaluation: int) -> CompiledFitness:
        return CompiledFitness(fitness_address(self.score), self.peaks[evaluation // self.change_every])

    def follow(self, totals: Floats, fitness: Floats, evaluation: int) -> tuple[float, float, float]:
        """Adds evaluations of one environment to `totals`: the current error, and the sums behind the two means."""
        environment, used = divmod(evaluation, self.change_every)
        ends = used + len(fitness) == self.change_every
        return follow_errors(totals, fitness, self.optima[environment], used == 0, ends)
