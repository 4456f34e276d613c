"""SPSO_AP+AD (Yazdani and others, 2023): species of particles, with an adaptive population and deactivation."""

import math
from typing import Any

import numpy as np

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.core.search.learner import Report, Space, check_size
from elude.learners import kernels
from elude.learners.scaled_swarm import BEST, POSITION, WIDTH, ScaledSwarm, ScaledSwarmSettings

SPECIES, FIRST_SPECIES, MOST_SPECIES = 5, 10, 30
CONSTRICTION, ATTRACTION = 0.729843788, 2.05


class Spso(ScaledSwarm):
    """SPSO_AP+AD, a baseline of the CEC competitions: species of five that sleep once they have found their peak."""

    kind = "spso"
    Settings = ScaledSwarmSettings
    columns = ("species", "trackers")

    def __init__(self, settings: ScaledSwarmSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng, SPECIES * FIRST_SPECIES)
        self.earlier_best = np.full((len(self.fitness), space.dimension), np.nan)
        """Where each particle's tracker was at the last change."""
        self.shift, self.beta, self.sleep_radius = 1.0, 1.0, 0.7
        self.exclusion_radius = self._exclusion_radius(FIRST_SPECIES)
        self.trackers = 0

    @classmethod
    def check(cls, settings: ScaledSwarmSettings, problem: Any) -> None:
        check_size("kind", 4 * SPECIES * MOST_SPECIES, problem.space.dimension)

    @classmethod
    def charts(cls, settings: ScaledSwarmSettings) -> list[Chart]:
        return [Chart("species", "Species", tuple(Series(name, name) for name in cls.columns), "species")]

    def is_sound(self) -> bool:
        return super().is_sound() and len(self.fitness) % SPECIES == 0

    def _exclusion_radius(self, species: int) -> float:
        return 0.5 * WIDTH / species ** (1 / self.space.dimension)

    def ask(self) -> Floats:
        if self.told:
            self._iterate()
        return self.unscaled(self.particles[self.asked, POSITION])

    def tell(self, fitness: Floats) -> Report:
        kernels.swarms.remember(self.particles, self.fitness, self.asked, fitness)
        self.told = True
        return Report({"species": len(self.fitness) // SPECIES, "trackers": self.trackers})

    def _form_species(self, exclusion_radius: float) -> list[float]:
        """Puts the particles in order: species from the best down, each with its seed first. Returns their spreads."""
        order, spreads = kernels.swarms.speciate(self.particles, self.fitness, SPECIES, exclusion_radius)
        self.particles, self.fitness = self.particles.take(order, 0), self.fitness[order]
        self.earlier_best = self.earlier_best.take(order, 0)
        return spreads.tolist()

    def _iterate(self) -> None:
        spreads = self._form_species(self.exclusion_radius)
        trackers = [species for species, spread in enumerate(spreads) if spread < self.shift]
        if len(trackers) > self.trackers:
            self.sleep_radius = 0.7 * self.shift
        self.trackers, self.told = len(trackers), False
        tight = [species for species in trackers if spreads[species] <= self.sleep_radius]
        least = 0.2 * math.sqrt(self.space.dimension)
        if trackers and tight == trackers and self.sleep_radius > least:
            self.beta *= 0.1
            self.sleep_radius = least + (0.7 * self.shift - least) * self.beta
        self.exclusion_radius = self._exclusion_radius(len(spreads))

        asleep = set(tight) - set(trackers[:1])
        seeds = np.array([SPECIES * species for species in range(len(spreads)) if species not in asleep])
        draws = self.rng.random((SPECIES * len(seeds), 2, self.space.dimension))
        rules = CONSTRICTION, ATTRACTION, self.space.bounded
        self.asked = kernels.swarms.fly(self.particles, self.fitness, seeds, seeds + SPECIES, draws, *rules)
        if max(spreads) <= 0.6 * self.exclusion_radius:
            self._add_species(SPECIES * min(len(spreads), MOST_SPECIES - 1))

    def _add_species(self, kept: int) -> None:
        self.particles = np.concatenate([self.particles[:kept], self.scattered(SPECIES)])
        self.fitness = np.append(self.fitness[:kept], np.full(SPECIES, -np.inf))
        self.earlier_best = np.vstack([self.earlier_best[:kept], np.full((SPECIES, self.space.dimension), np.nan)])
        self.asked = np.append(self.asked[self.asked < kept], kept + np.arange(SPECIES))

    def on_change(self) -> None:
        seeds = SPECIES * np.flatnonzero(np.array(self._form_species(0.0)) < self.shift)
        bests, members = self.particles[seeds, BEST], seeds[:, None] + np.arange(SPECIES)
        moved = np.linalg.norm(bests - self.earlier_best[seeds], axis=1)
        if (known := moved[moved > 0]).size:
            self.shift = float(known.mean())
        self.earlier_best[:] = np.nan
        self.earlier_best[members] = bests[:, None]
        offsets = self.rng.standard_normal((*members.shape, self.space.dimension))
        offsets *= self.shift / np.linalg.norm(offsets, axis=2, keepdims=True)
        offsets[:, 0] = 0
        placed = bests[:, None] + offsets
        self.particles[members, POSITION] = placed.clip(0, WIDTH) if self.space.bounded else placed
        self.sleep_radius, self.beta = 0.7 * self.shift, 1.0
        self.forget()
