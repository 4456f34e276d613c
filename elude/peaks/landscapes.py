"""The sequence of environments that a seed stands for."""

import numpy as np

from elude.core.batch import Batch
from elude.core.contracts import Floats
from elude.peaks import kernels
from elude.peaks.settings import PeaksSettings

STREAM = 0x7065616B
"""Keeps the peaks' random numbers apart from the learner's, which has the same seed."""


def random_draws(settings: PeaksSettings, seed: int, environments: int) -> tuple[Floats, Floats]:
    """What `kernels.walk` starts from. Each kind of draw has its own generator, so a longer run begins alike."""
    start, directions, normals = np.random.default_rng([seed, STREAM]).spawn(3)
    peaks, dimensions = settings.peaks, settings.dimensions
    draws = np.empty((environments, dimensions + 2, peaks))
    draws[0, :dimensions] = settings.size * start.random((dimensions, peaks))
    draws[0, kernels.HEIGHT] = settings.initial_height
    draws[0, kernels.WIDTH] = start.uniform(settings.min_width, settings.max_width, peaks)
    draws[1:, :dimensions] = directions.uniform(-0.5, 0.5, (environments - 1, dimensions, peaks))
    draws[1:, dimensions:] = normals.standard_normal((environments - 1, 2, peaks))
    return draws, start.uniform(-0.5, 0.5, (dimensions, peaks))


class Landscapes:
    """The first so many environments."""

    def __init__(self, settings: PeaksSettings, seed: int, environments: int) -> None:
        rules = [
            (0, settings.size, 0),
            (settings.min_height, settings.max_height, settings.height_severity),
            (settings.min_width, settings.max_width, settings.width_severity),
        ]
        self.peaks, last_moves = random_draws(settings, seed, environments)
        kernels.walk(self.peaks, last_moves, float(settings.shift), float(settings.correlation), np.array(rules, float))
        self.optima: list[float] = self.peaks[:, kernels.HEIGHT].max(axis=1).tolist()
        self.change_every = settings.change_every
        self.evaluations = environments * settings.change_every

    def fitness(self, batch: Batch) -> Floats:
        stride = 0 if batch.held_out else 1
        return kernels.heights_at(batch.candidates, self.peaks, batch.evaluation, self.change_every, stride)

    def follow(self, totals: Floats, fitness: Floats, evaluation: int) -> tuple[float, float, float]:
        """Adds evaluations of one environment to `totals`: the current error, and the sums behind the two means."""
        environment, used = divmod(evaluation, self.change_every)
        ends = used + len(fitness) == self.change_every
        return kernels.follow_errors(totals, fitness, self.optima[environment], used == 0, ends)
