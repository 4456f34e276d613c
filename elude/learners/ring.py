"""A particle swarm of overlapping sub-swarms, which `elude` and `pso` share. Equations are the ELUDE paper's."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.core.errors import SpecError
from elude.core.search.learner import Learner, Space, check_size
from elude.core.settings import Settings
from elude.core.state import State
from elude.learners import kernels

Indices = NDArray[np.intp]

PAPER_WIDTH = 10.0
"""The paper's speed limits belong to positions that start in [-5, 5]; other bounds scale them."""


class RingSettings(Settings):
    particles: int = Field(32, ge=1, le=10_000)
    """Candidates evaluated in each iteration."""
    sub_swarms: int = Field(8, ge=1, le=256)
    """Groups in the ring. Each also holds the first particle of the next."""
    inertia: float = Field(1, ge=0, le=100)
    """The share of its velocity that a particle keeps (w)."""
    cognitive: float = Field(1, ge=0, le=100)
    """The pull toward a particle's own best (c1)."""
    social: float = Field(1, ge=0, le=100)
    """The pull toward its sub-swarm's best (c2)."""
    initial_range: float = Field(5, gt=0, le=1e6)
    """On a problem without bounds, such as the world, 5 is its usual start, [-5, 5]; other values scale that."""

    @model_validator(mode="after")
    def _enough_particles(self) -> Self:
        if self.sub_swarms > self.particles:
            fix = f"lower sub_swarms to {self.particles} or fewer, or raise particles"
            message = f"{self.sub_swarms} sub-swarms need at least as many particles, not {self.particles}; {fix}"
            raise SpecError.at("sub_swarms", message)
        return self


class Ring(Learner):
    portable = True
    settings: RingSettings
    saved: ClassVar[tuple[str, ...]] = ("position", "velocity", "best_position", "best_fitness", "best_age", "champion")
    """The arrays in a checkpoint. The rest follows from the settings."""

    def __init__(self, settings: RingSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng)
        particles, groups = settings.particles, settings.sub_swarms
        own = [group.tolist() for group in np.array_split(np.arange(particles), groups)]
        self.home = np.repeat(np.arange(groups), [len(group) for group in own])
        # Rows are padded with their last member, which changes no maximum; `real` masks the padding in sums.
        members = [own[i] + own[(i + 1) % groups][:1] if groups > 1 else own[i] for i in range(groups)]
        width = len(members[0])
        self.members = np.array([row + row[-1:] * (width - len(row)) for row in members])
        self.real = np.arange(width) < np.array([len(row) for row in members])[:, None]
        self.columns = ("gbest", "diversity", *_per_group("lbest", groups), *_per_group("speed_limit", groups))
        self.scale = (space.high - space.low) / PAPER_WIDTH

        self.age = 0
        self.position = self.random_positions(particles)
        self.velocity = np.zeros_like(self.position)
        self.best_position = self.position.copy()
        self.best_fitness = np.full(particles, -np.inf)
        self.best_age = np.zeros(particles, np.int64)
        self.champion = self.position[0].copy()
        self.leaders = np.zeros(groups, np.intp)
        self.limits = [1.0] * groups

    @classmethod
    def check(cls, settings: RingSettings, problem: Any) -> None:
        check_size("particles", settings.particles, problem.space.dimension)

    @classmethod
    def evaluations_per_iteration(cls, settings: RingSettings) -> int:
        return settings.particles

    @classmethod
    def charts(cls, settings: RingSettings) -> list[Chart]:
        def heat_map(prefix: str, title: str) -> Chart:
            rows = tuple(Series(name, str(i)) for i, name in enumerate(_per_group(prefix, settings.sub_swarms), 1))
            return Chart(prefix, title, rows, "sub-swarm", style="heatmap")

        return [
            heat_map("lbest", "Best fitness that each sub-swarm remembers"),
            Chart("diversity", "Diversity", (Series("diversity", "diversity"),), "mean distance to the centre"),
        ]

    def ask(self) -> Floats:
        return self.position

    def recommend(self) -> Floats:
        return self.champion

    @abstractmethod
    def speed_limits(self, lbest: list[float]) -> list[float]:
        """Each sub-swarm's limit, on the paper's scale."""

    def random_positions(self, count: int) -> Floats:
        positions = self.space.sample(self.rng, count)
        return positions if self.space.bounded else positions * (self.settings.initial_range / 5)

    def remember(self, fitness: Floats) -> None:
        self.champion = self.position[fitness.argmax()].copy()
        bests = self.best_position, self.best_fitness, self.best_age
        kernels.ring.remember(bests, self.position, fitness, self.age)

    def survey(self) -> dict[str, float]:
        """Finds each sub-swarm's leader and speed limit, and returns the metrics."""
        kernels.ring.find_leaders(self.members, self.best_fitness, self.leaders)
        lbest = self.best_fitness[self.leaders].tolist()
        self.limits = self.speed_limits(lbest)
        diversity = kernels.ring.diversity(self.position, np.zeros(self.space.dimension))
        return dict(zip(self.columns, [max(lbest), diversity, *lbest, *self.limits], strict=True))

    def move(self) -> None:
        swarm = self.position, self.velocity, self.best_position, self.best_fitness, self.home
        pulls = float(self.settings.inertia), float(self.settings.cognitive), float(self.settings.social)
        draws = self.rng.random((2, *self.position.shape))
        kernels.ring.move(swarm, self.leaders, np.array(self.limits), self.scale, pulls, draws)
        self.position = self.space.clip(self.position)

    def members_of(self, group: int) -> Indices:
        return self.members[group][self.real[group]]

    def place(self, particles: Indices, positions: Floats) -> None:
        """Starts particles afresh: no velocity and no personal best."""
        self.position[particles] = self.best_position[particles] = positions
        self.velocity[particles] = 0
        self.best_fitness[particles] = -np.inf

    def save(self) -> State:
        return {"age": self.age} | {name: getattr(self, name) for name in self.saved}

    def restore(self, state: State) -> None:
        self.age = int(state["age"])
        for name in self.saved:
            # Copying into place refuses another shape, which the compiled steps would not notice.
            np.copyto(getattr(self, name), state[name])


def _per_group(prefix: str, groups: int) -> list[str]:
    return [f"{prefix}_{number}" for number in range(1, groups + 1)]
