"""The contract of a learner that searches for a vector."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from elude.core.contracts import BaseLearner, Floats, Json, Record
from elude.core.errors import SpecError
from elude.core.state import State


@dataclass(frozen=True)
class Space:
    """All that a learner is told about its problem."""

    low: Floats
    high: Floats
    bounded: bool = True
    """If not, `low` and `high` only say where to start."""
    fitness_range: tuple[float, float] | None = None

    @property
    def dimension(self) -> int:
        return len(self.low)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return self.low + (self.high - self.low) * rng.random((count, self.dimension))

    def clip(self, positions: Floats) -> Floats:
        return np.clip(positions, self.low, self.high) if self.bounded else positions


@dataclass
class Report:
    """Metrics by column, and events, each with a `kind`. An iteration keeps each metric's last value, if any."""

    metrics: dict[str, float] = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)


class CompiledFitness(NamedTuple):
    """A problem's fitness until its next change, for `elude.kernels.linking.call_fitness`. Only that reads it."""

    address: int
    data: Floats


class Learner(BaseLearner, ABC):
    """Proposes candidates and is told their fitness. It never sees the phase or the clock."""

    family: ClassVar[str] = "search"
    columns: tuple[str, ...] = ()
    """The names of the metrics that `tell` reports."""

    def __init__(self, settings: Any, space: Space, rng: np.random.Generator) -> None:
        self.settings, self.space, self.rng = settings, space, rng

    @classmethod
    def evaluations_per_iteration(cls, settings: Any) -> int | None:
        """The fewest evaluations in an iteration: `ask` and `tell` take turns until there are that many."""
        return None

    @classmethod
    def iteration_sizes(cls, record: Record, iterations: int) -> Floats | None:
        """The evaluations in each of the first `iterations` of a run that did not count them, if they are known."""
        size = cls.evaluations_per_iteration(record.spec.learner_settings)
        return np.full(iterations, float(size)) if size else None

    @abstractmethod
    def ask(self) -> Floats:
        """The next candidates: (any number, dimension)."""

    @abstractmethod
    def tell(self, fitness: Floats) -> Report | None:
        """Takes their fitness. One that is NaN, infinite or was cut off by a change arrives as minus infinity."""

    @abstractmethod
    def recommend(self) -> Floats:
        """The strategy that it would use now. Being asked must not change the learner."""

    def take_rounds(self, fitness: CompiledFitness, limit: int) -> tuple[Floats, Floats] | None:
        """A short cut for a compiled learner: whole rounds, with fewer than `limit` candidates in all.

        It returns those and their fitness, and is left as `ask` and `tell` would have left it. They report nothing.
        """
        return None

    @property
    def informed(self) -> bool:
        """Whether `on_change` is called: by default, as its setting of this name says, if it has one."""
        return bool(getattr(self.settings, "informed", False))

    def on_change(self) -> Report | None:
        """Called before `ask` when the problem has changed."""
        return None

    def save(self) -> State:
        """By default every attribute, so keep them to arrays and JSON values. The experiment saves `rng`."""
        return {
            name: value for name, value in vars(self).items() if name not in {"settings", "space", "rng", "columns"}
        }

    def restore(self, state: State) -> None:
        vars(self).update(state)


MAX_COORDINATES = 20_000_000


def check_size(field: str, candidates: int, dimension: int) -> None:
    if (coordinates := candidates * dimension) > MAX_COORDINATES:
        message = f"candidates times dimensions is {coordinates:,}, past the limit of {MAX_COORDINATES:,}"
        raise SpecError.at(f"learner.{field}", message)
