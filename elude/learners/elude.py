"""The learner of the ELUDE paper. Equation numbers are the paper's; docs/learners.md has the rules in words."""

from typing import Any

import numpy as np
from pydantic import Field

from elude.core.contracts import Floats, Json
from elude.core.errors import SpecError
from elude.core.search.learner import Report, Space
from elude.core.state import State
from elude.learners.archive import Archive, ArchiveSettings
from elude.learners.ring import Ring, RingSettings


class EludeSettings(RingSettings):
    restart_every: int = Field(20, ge=1, le=10_000)
    """Iterations between chances for the worst sub-swarm to restart (T_r)."""
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    """The store of strategies that once worked."""


class Elude(Ring):
    """A swarm that keeps learning through unannounced changes, by speed limits, restarts and an archive."""

    kind = "elude"
    Settings = EludeSettings
    settings: EludeSettings
    saved = (*Ring.saved, "recent_sums")

    def __init__(self, settings: EludeSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng)
        self.archive = Archive(settings.archive.slots)
        self.recent_sums = np.zeros((settings.restart_every, settings.sub_swarms))

    @classmethod
    def check(cls, settings: Any, problem: Any) -> None:
        super().check(settings, problem)
        for index, weights in enumerate(settings.archive.strategies):
            if len(weights) != (wanted := problem.space.dimension):
                message = f"this problem's strategies have {wanted} numbers, but this one has {len(weights)}"
                raise SpecError.at(f"learner.archive.strategies.{index}", message)

    def speed_limits(self, lbest: list[float]) -> list[float]:
        floor, gbest = self._floor(), max(lbest)
        if not 0 < gbest - floor < np.inf:
            return [1.0] * len(lbest)
        # Eq. 5. The paper prints max, but its text and its table of limits both mean min.
        return [min(1.05 - (fitness - floor) / (gbest - floor), 1.0) for fitness in lbest]

    def _floor(self) -> float:
        """What stands for the paper's fitness 0: the range's low end or, with none, the worst personal best."""
        if self.space.fitness_range:
            return self.space.fitness_range[0]
        return float(self.best_fitness.min(initial=np.inf, where=self.best_fitness > -np.inf))

    @np.errstate(over="ignore", invalid="ignore")  # sums of huge fitness values
    def tell(self, fitness: Floats) -> Report:
        self.age += 1
        self.remember(fitness)
        self.recent_sums[self.age % len(self.recent_sums)] = np.add.reduce(fitness[self.members], 1, where=self.real)
        report = Report(self.survey(), self._store())
        self.move()
        report.events += self._renew()
        return report

    def _store(self) -> list[Json]:
        rules, events = self.settings.archive, []
        if self.age == 1:
            for weights in rules.strategies:
                events += self.archive.store(self.space.clip(np.array(weights)), 0, "given", fitness=None)
        if self.age % rules.store_every == 0:
            holder = self.best_fitness.argmax()
            gbest, scale = float(self.best_fitness[holder]), self.space.fitness_range
            if gbest > (scale[0] + rules.threshold * (scale[1] - scale[0]) if scale else -np.inf):
                # A personal best outlives its task, so it may stem from an earlier phase.
                story = {"fitness": gbest, "learned_at": int(self.best_age[holder])}
                events += self.archive.store(self.best_position[holder], self.age, "learned", **story)
        return events

    def _renew(self) -> list[Json]:
        """Recalls and restarts. When both fall due, the recall takes the second-worst sub-swarm first."""
        window = self.settings.restart_every
        restarts = self.age % window == 0
        recalls = self.age % self.settings.archive.recall_every == 0 and bool(self.archive.entries)
        if not (restarts or recalls):
            return []
        worst = np.argsort(self.recent_sums.sum(axis=0), kind="stable")[:2].tolist()  # eq. 6
        events = [self._recall(worst[-1])] if recalls else []
        if restarts:
            stalled = self.best_age[self.leaders] <= self.age - window
            group = next((group for group in worst[: len(worst) - recalls] if stalled[group]), None)
            if group is not None:
                members = self.members_of(group)
                self.place(members, self.random_positions(len(members)))
                events.append({"kind": "restart", "sub_swarm": group + 1})
        return events

    def _recall(self, group: int) -> Json:
        members = self.members_of(group)
        entries = self.archive.take(len(members))
        self.place(members, np.array([entry["weights"] for entry in entries]))
        return {"kind": "archive_recall", "sub_swarm": group + 1, "entries": sorted({e["entry"] for e in entries})}

    def save(self) -> State:
        return super().save() | {"archive": self.archive.save()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.archive.restore(state["archive"])
