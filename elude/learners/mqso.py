"""The multi-swarm with quantum particles of Blackwell and Branke (2006)."""

from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Record
from elude.core.errors import SpecError
from elude.core.search.learner import Learner, Report, Space, check_size
from elude.core.settings import Settings
from elude.learners import kernels

MAX_BATCH = 10_000
WIDTH = 100.0
"""Radii are given for bounds this far apart, as those of Moving Peaks are; other bounds scale them."""


class MqsoSettings(Settings):
    swarms: int = Field(10, ge=1, le=1000)
    """How many swarms there are (M). Each comes to follow one peak."""
    neutral: int = Field(5, ge=1, le=1000)
    """Ordinary particles in each swarm."""
    quantum: int = Field(5, ge=0, le=1000)
    """Particles in each swarm that are drawn afresh, in every iteration, from a ball around its best point."""
    cloud_radius: float = Field(0.5, ge=0, le=1000)
    """The radius of that ball, in hundredths of the width of the bounds."""
    exclusion_radius: float | None = Field(None, ge=0, le=10_000)
    """Of two swarms closer than this, the worse restarts. In the same unit; by default 50 / swarms^(1/dimensions)."""
    constriction: float = Field(0.729843788, gt=0, le=1)
    """The factor on every new velocity (chi)."""
    attraction: float = Field(2.05, ge=0, le=100)
    """The pull toward a particle's own best and toward its swarm's (c1 and c2)."""

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if self.batch > MAX_BATCH:
            raise SpecError.at(
                "swarms", f"an iteration would have {self.batch:,} candidates; the limit is {MAX_BATCH:,}"
            )
        return self

    @property
    def batch(self) -> int:
        return self.swarms * (1 + self.neutral + self.quantum)


class Mqso(Learner):
    """Several swarms that keep apart and follow one peak each; the standard learner for Moving Peaks.

    An iteration evaluates each swarm's best point again and then every particle. If one of those points has changed
    its fitness, the next iteration evaluates the personal bests again before anything moves.
    """

    kind = "mqso"
    Settings = MqsoSettings
    settings: MqsoSettings
    columns = ("gbest", "exclusions")

    def __init__(self, settings: MqsoSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng)
        swarms, particles = settings.swarms, settings.swarms * (settings.neutral + settings.quantum)
        self.candidates = space.sample(rng, settings.batch)
        """The swarms' best points, and then the particles, swarm by swarm."""
        self.velocity = np.zeros((particles, space.dimension))
        self.best_position = self.candidates[swarms:].copy()
        self.best_fitness = np.full(particles, -np.inf)
        self.swarm_fitness = np.full(swarms, -np.inf)
        self.waiting: Floats | None = None
        """The particles' fitness, while the personal bests are evaluated again."""
        self.frame = np.array([space.low, space.high, (space.high - space.low) / WIDTH])
        usual = WIDTH / (2 * swarms ** (1 / space.dimension))
        exclusion = usual if settings.exclusion_radius is None else settings.exclusion_radius
        self.rules = np.array(
            [settings.constriction, settings.attraction, settings.cloud_radius, exclusion, space.bounded]
        )

    @classmethod
    def check(cls, settings: MqsoSettings, problem: Any) -> None:
        check_size("swarms", settings.batch, problem.space.dimension)

    @classmethod
    def evaluations_per_iteration(cls, settings: MqsoSettings) -> int:
        return settings.batch - settings.swarms  # when it evaluates the personal bests again

    @classmethod
    def iteration_sizes(cls, record: Record, iterations: int) -> Floats:
        settings = record.spec.learner_settings
        changes = [event["iteration"] for event in record.events if event["kind"] == "change_detected"]
        return settings.batch - settings.swarms * np.isin(np.arange(iterations), changes).astype(float)

    @classmethod
    def charts(cls, settings: MqsoSettings) -> list[Chart]:
        return [Chart("exclusions", "Swarms restarted by exclusion", (Series("exclusions", "exclusions"),), "swarms")]

    def ask(self) -> Floats:
        return self.candidates if self.waiting is None else self.best_position

    def tell(self, fitness: Floats) -> Report:
        settings = self.settings
        if self.waiting is not None:
            self.best_fitness, fitness, self.waiting = fitness.copy(), self.waiting.reshape(settings.batch), None
        elif kernels.mqso.has_changed(self.swarm_fitness, fitness):
            self.waiting, self.swarm_fitness = fitness.copy(), fitness[: settings.swarms].copy()
            return Report(events=[{"kind": "change_detected"}])
        swarms, dimension = settings.swarms, self.space.dimension
        uniform = self.rng.random((swarms, 2 * settings.neutral + settings.quantum, dimension))
        normal = self.rng.standard_normal((swarms, settings.quantum, dimension))
        memory = self.best_position, self.best_fitness, self.swarm_fitness
        gbest, exclusions = kernels.mqso.step(
            fitness, self.candidates, self.velocity, *memory, uniform, normal, self.frame, self.rules
        )
        return Report({"gbest": gbest, "exclusions": exclusions})

    def recommend(self) -> Floats:
        return self.candidates[self.swarm_fitness.argmax()]
