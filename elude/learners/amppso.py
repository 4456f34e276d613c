"""GI-AMPPSO, the winner of the CEC 2025 competition: swarms formed by clustering, whose number adapts."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.core.search.learner import Report, Space, check_size
from elude.learners import kernels
from elude.learners.scaled_swarm import BEST, POSITION, VELOCITY, WIDTH, ScaledSwarm, ScaledSwarmSettings

CONSTRICTION, ATTRACTION = 0.7298, 1.496
FIRST_PARTICLES, FEWEST_PARTICLES, MOST_PARTICLES = 100, 10, 1000
RADIUS, FIRST_RADIUS, STALLS, STAGNANT, HIBERNATING = range(5)
"""The rows of `swarms`."""
FRESH, STEP, FIRST_TRIAL, SECOND_TRIAL = range(4)
"""What a round is for. Swarms do not affect each other within an iteration, so they take each stage together."""


class Amppso(ScaledSwarm):
    """GI-AMPPSO, the winner of the CEC 2025 competition: clustered swarms, with new ones when all have converged."""

    kind = "amppso"
    Settings = ScaledSwarmSettings
    columns = ("swarms", "particles")

    def __init__(self, settings: ScaledSwarmSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng, FIRST_PARTICLES)
        self.edges = np.zeros(1, np.int64)
        """Swarm i has the particles from edge i to edge i + 1. Those after the last edge wait to be clustered."""
        self.swarms = np.zeros((5, 0))
        self.stage, self.total, self.earlier_swarms = FRESH, FIRST_PARTICLES, 0
        self.totals: dict[str, list[int]] = {}
        """By number of swarms: how many totals are on file, their sum, and the sum of their squares."""

    @classmethod
    def check(cls, settings: ScaledSwarmSettings, problem: Any) -> None:
        check_size("kind", 3 * MOST_PARTICLES, problem.space.dimension)

    @classmethod
    def charts(cls, settings: ScaledSwarmSettings) -> list[Chart]:
        return [Chart("swarms", "Swarms and particles", tuple(Series(name, name) for name in cls.columns), "count")]

    def is_sound(self) -> bool:
        edges, count = self.edges.tolist(), len(self.fitness)
        in_order = edges[0] == 0 and edges[-1] <= count and all(start + 2 <= stop for start, stop in pairwise(edges))
        return super().is_sound() and in_order and self.swarms.shape == (5, len(edges) - 1)

    def ask(self) -> Floats:
        while self.told or not len(self.asked):
            self.told = False
            if len(self.edges) == 1:
                self._cluster()
                self.earlier_swarms = len(self.edges) - 1
            if self.stage in (STEP, FIRST_TRIAL):
                self._try()
            elif self.stage == SECOND_TRIAL and self._review():
                self._add_particles()
            else:
                self._step()
        return self.unscaled(self.particles[self.asked, POSITION])

    def tell(self, fitness: Floats) -> Report:
        kernels.swarms.remember(self.particles, self.fitness, self.asked, fitness)
        self.told = True
        return Report({"swarms": len(self.edges) - 1, "particles": len(self.fitness)})

    def on_change(self) -> None:
        self.particles[:, VELOCITY] = self.rng.uniform(-1, 1, self.particles[:, VELOCITY].shape)
        self.stage = FRESH
        self.forget()

    def _radii(self) -> Floats:
        return kernels.swarms.radii(self.particles, self.edges)

    def _step(self) -> None:
        waking = np.flatnonzero(self.swarms[HIBERNATING] == 0)
        draws = self.rng.random((len(self.fitness), 2, self.space.dimension))
        rules = CONSTRICTION, ATTRACTION, self.space.bounded
        starts, stops = self.edges[waking], self.edges[waking + 1]
        self.stage, self.swarms[RADIUS] = STEP, self._radii()
        self.asked = kernels.swarms.fly(self.particles, self.fitness, starts, stops, draws, *rules)

    def _try(self) -> None:
        """A point near each swarm's two best. A stagnant swarm has only one, which it takes however bad it is."""
        swarms, stagnant = self.swarms, self.swarms[STAGNANT] > 0
        if first := self.stage == STEP:
            radii = self._radii()
            stalls = (swarms[STALLS] + 1 - swarms[HIBERNATING]) * (radii >= 0.9 * swarms[RADIUS])
            swarms[STALLS], swarms[RADIUS] = stalls * ~stagnant, radii
        normal = self.rng.standard_normal((len(stagnant), self.space.dimension + 1))
        bests = kernels.swarms.mix(
            self.particles, self.fitness, self.edges, swarms[RADIUS], normal, first | ~stagnant, self.space.bounded
        )
        if first:
            self.fitness[bests[stagnant]] = -np.inf
        self.stage, self.asked = self.stage + 1, bests

    def _review(self) -> bool:
        """Ends an iteration. Returns whether the swarms that are still searching have converged."""
        swarms, small = self.swarms, 0.005 * WIDTH * math.sqrt(self.space.dimension)
        radii = swarms[RADIUS] = self._radii()
        if (tiny := radii < 1e-5).any():
            swarms[HIBERNATING, tiny], swarms[FIRST_RADIUS, tiny] = 1, 0.2
        waking, sizes = swarms[HIBERNATING] == 0, self.edges[1:] - self.edges[:-1]
        wide = radii >= max(small, radii @ waking / max(np.count_nonzero(waking), 1))
        swarms[STAGNANT] = waking & (swarms[STALLS] > np.where(wide, sizes, 10 * sizes))
        beaten_by = kernels.swarms.overlaps(self.particles, self.fitness, self.edges, swarms[FIRST_RADIUS])
        if beaten_by.max() >= 0:
            swarms[STALLS:, beaten_by[beaten_by >= 0]] = 0
            kept = beaten_by < 0
            self._keep(np.flatnonzero(np.append(kept.repeat(sizes), np.ones(len(self.fitness) - self.edges[-1], bool))))
            self.swarms = swarms = swarms.compress(kept, axis=1)
            self.edges = np.append(0, sizes[kept].cumsum())
        searching = swarms[RADIUS, swarms[STAGNANT] + swarms[HIBERNATING] == 0].tolist()
        return not searching or math.fsum(searching) < small * len(searching)

    def _keep(self, order: NDArray[np.int64]) -> None:
        self.particles, self.fitness = self.particles[order], self.fitness[order]

    def _next_total(self, swarms: int, survivors: int) -> int:
        count, total, squares = self.totals.get(str(swarms), (0, 0, 0))
        count, total, squares = self.totals[str(swarms)] = [count + 1, total + self.total, squares + self.total**2]
        drawn = round(self.rng.normal(total / count, math.sqrt(count * squares - total**2) / count))
        gained, self.earlier_swarms = swarms - self.earlier_swarms, swarms
        if self.rng.random() < abs(gained) / 3:
            drawn += 10 * gained
        return min(max(drawn if drawn > survivors else survivors + 20, FEWEST_PARTICLES), MOST_PARTICLES)

    def _add_particles(self) -> None:
        self.swarms[HIBERNATING] = 0
        self.total = self._next_total(len(self.edges) - 1, int(self.edges[-1]))
        kept = min(len(self.fitness), self.total)
        self.particles = np.concatenate([self.particles[:kept], self.scattered(self.total - kept)])
        self.fitness = np.append(self.fitness[:kept], np.full(self.total - kept, -np.inf))
        self.stage, self.asked = FRESH, np.flatnonzero(self._cluster() >= kept)

    def _cluster(self) -> NDArray[np.int64]:
        """Makes swarms of the waiting particles, but for lone ones. Returns each particle's place before that."""
        start = self.edges[-1]
        labels = kernels.swarms.clusters(self.particles[start:, BEST])
        sizes = np.bincount(labels)
        self._keep(order := np.append(np.arange(start), start + np.lexsort((labels, sizes[labels] == 1))))
        self.edges = np.append(self.edges, start + sizes[sizes > 1].cumsum())
        born = np.zeros((5, np.count_nonzero(sizes > 1)))
        born[RADIUS] = born[FIRST_RADIUS] = self._radii()[self.swarms.shape[1] :]
        self.swarms = np.hstack([self.swarms, born])
        return order
