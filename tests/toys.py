"""A cheap problem for testing what does not depend on the world."""

import numpy as np

import elude
from elude import kinds
from elude.core.phases import lay_out, phase_at


class Phase(elude.Settings):
    target: float
    iterations: int


class Target(elude.Problem):
    """Fitness falls with the distance to a point that moves with the phase."""

    kind = "test-target"
    releases_gil = True
    fitness_range = (0, 1)

    class Settings(elude.Settings):
        phases: tuple[Phase, ...] = (Phase(target=2, iterations=30), Phase(target=-2, iterations=30))

    @property
    def spans(self):
        return lay_out((str(phase.target), phase.iterations) for phase in self.settings.phases)

    def bounds(self):
        return np.full(3, -5), 5

    def evaluate(self, batch):
        target = self.settings.phases[phase_at(self.spans, batch.iteration)].target
        return 1 / (1 + ((batch.candidates - target) ** 2).sum(axis=1))


def register(monkeypatch, kind):
    registry = kinds.problems if issubclass(kind, elude.Problem) else kinds.learners
    monkeypatch.setitem(registry._added, kind.kind, kind)
