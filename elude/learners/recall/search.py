"""An evolution strategy that adapts a square root of its covariance matrix, and so never decomposes one.

Products are by `einsum`, which unlike BLAS starts no threads.
"""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from elude.core.contracts import Floats
from elude.core.search.learner import Space
from elude.learners.recall.evidence import shift

POPULATION = 25
STEP = 0.05
"""The usual step size, as a share of the width of the bounds."""
PATIENCE = 50
"""A search must do better in every so many iterations than in as many before."""

_REWARDS = np.maximum(0, np.log((POPULATION + 1) / 2 / np.arange(1, POPULATION + 1)))
_REWARDS /= _REWARDS.sum()
_PARENTS = 1 / float((_REWARDS**2).sum())
_UTILITIES = _REWARDS[::-1] - _REWARDS / 2
_UTILITY_BELOW = np.concatenate([[0], np.cumsum(_UTILITIES - _UTILITIES.mean())])


@dataclass
class Search:
    """Samples `centre + step * width * shape @ z` for standard normal z."""

    centre: Floats
    step: float
    shape: Floats
    path: Floats
    draws: Floats
    moves: Floats
    progress: list[float] = field(default_factory=list)
    """The upper quartile of each recent population."""

    @classmethod
    def around(cls, centre: Floats, step: float = STEP) -> Self:
        size = len(centre)
        return cls(centre, step, np.eye(size), np.zeros(size), np.empty(0), np.empty(0))

    def sample(self, space: Space, rng: np.random.Generator) -> Floats:
        self.draws = rng.standard_normal((POPULATION, space.dimension))
        self.moves = np.einsum("ij,kj->ki", self.shape, self.draws)
        return space.clip(self.centre + self.step * (space.high - space.low) * self.moves)

    def update(self, space: Space, fitness: Floats, adapt_shape: bool) -> None:
        ranked = np.sort(fitness)
        if len(self.progress) == 2 * PATIENCE:
            del self.progress[:PATIENCE]
        self.progress.append(float(ranked[-POPULATION // 4]))
        if ranked[0] == ranked[-1]:
            self.step = min(1.2 * self.step, 4 * STEP)  # on a plateau, look further afield
            return
        # Tied candidates share their ranks' utility, so that their order cannot steer the search.
        below, through = ranked.searchsorted(fitness, "left"), ranked.searchsorted(fitness, "right")
        utility = (_UTILITY_BELOW[through] - _UTILITY_BELOW[below]) / (through - below)
        pulls = utility[:, None] * self.moves
        self.centre = space.clip(self.centre + self.step * (space.high - space.low) * pulls.sum(axis=0))
        growth = self._follow_path(utility) * (self._reshape(pulls) if adapt_shape else 1)
        # Long steps saturate a network's neurons and strand the search, so they are for plateaus only.
        self.step = min(self.step * growth, max(STEP, 0.95 * self.step))

    def _follow_path(self, utility: Floats) -> float:
        """Cumulative step-size adaptation: above 1 while successive moves agree more than chance would have it."""
        rate = (_PARENTS + 2) / (len(self.path) + _PARENTS + 5)
        stride = np.einsum("k,ki->i", utility, self.draws) / math.sqrt((utility**2).sum())
        self.path = (1 - rate) * self.path + math.sqrt(rate * (2 - rate)) * stride
        return math.exp(rate / 2 * ((self.path**2).sum() / len(self.path) - 1))

    def _reshape(self, pulls: Floats) -> float:
        """The rank-mu update, to first order. Returns the change of scale, which the step size takes over."""
        size = len(self.path)
        rate = min(0.3, 10 / size)
        # In many dimensions that rate is far above CMA-ES's. A pull toward the sphere keeps the shape from collapsing.
        fading = rate * min(1, size / 80) ** 2 / 16
        self.shape += np.einsum("ki,kj->ij", rate / 3 * pulls, self.draws)
        self.shape.flat[:: size + 1] += fading
        scale = math.sqrt(np.einsum("ij,ij->", self.shape, self.shape) / size)
        self.shape /= scale
        return scale / (1 + fading)

    def stalled(self) -> bool:
        if self.step < 1e-6 * STEP:
            return True
        return len(self.progress) == 2 * PATIENCE and shift(self.progress[:PATIENCE], self.progress[PATIENCE:]) < 1
