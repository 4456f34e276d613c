"""The baselines against which ELUDE is measured."""

from typing import Any

import numpy as np
from pydantic import Field, field_validator

from elude.core.contracts import Floats
from elude.core.search.learner import Report
from elude.learners.ring import Ring, RingSettings


class PsoSettings(RingSettings):
    informed: bool = False
    """Whether it is told of each change, upon which it restarts whole."""
    refresh_every: int = Field(0, ge=0, le=10**9)
    """Every so many iterations, re-evaluate the personal bests instead of moving. 0 never does."""
    speed_limit: float = Field(1, gt=0, le=100)
    """The most that a coordinate changes in one iteration, where 10 is the width of the starting range."""

    @field_validator("refresh_every")
    @classmethod
    def _leaves_time_to_move(cls, value: Any) -> Any:
        if value == 1:
            raise ValueError("refreshing in every iteration leaves none to move in; use 2 or more, or 0 for never")
        return value


class Pso(Ring):
    """Plain particle swarm optimisation on ELUDE's ring: a fixed speed limit, no restarts and no archive."""

    kind = "pso"
    Settings = PsoSettings
    settings: PsoSettings

    def on_change(self) -> Report:
        self.place(np.arange(len(self.position)), self.random_positions(len(self.position)))
        return Report(events=[{"kind": "restart", "sub_swarm": None}])

    def speed_limits(self, lbest: list[float]) -> list[float]:
        return [float(self.settings.speed_limit)] * len(lbest)

    def _refreshes_next(self) -> bool:
        return self.settings.refresh_every > 0 and (self.age + 1) % self.settings.refresh_every == 0

    def ask(self) -> Floats:
        return self.best_position if self._refreshes_next() else self.position

    def tell(self, fitness: Floats) -> Report:
        refreshing = self._refreshes_next()
        self.age += 1
        if refreshing:
            self.best_fitness = fitness.copy()
            self.champion = self.best_position[fitness.argmax()].copy()
            return Report(self.survey())
        self.remember(fitness)
        report = Report(self.survey())
        self.move()
        return report
