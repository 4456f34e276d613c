"""Rules for learners that search for a vector. Each function's name is its rule."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from elude.core.contracts import Floats
from elude.core.search.learner import Learner, Report, Space
from elude.core.search.problem import Problem
from elude.plugins.conformance.runs import Trial, require, require_json

ITERATIONS = 45


class Drive:
    """A learner on a bowl, within bounds of very different widths and places. `shape` turns closeness into fitness."""

    def __init__(self, trial: Trial, shape: Callable[[Floats, Floats], Floats], recommending: bool = True) -> None:
        dimension = cast(Problem, trial.spec.problem).space.dimension
        low = np.resize([2.0, -1000.0, -0.001], dimension)
        self.space = Space(low, low + np.resize([1.0, 100.0, 0.002], dimension))
        kind = cast(type[Learner], trial.spec.learner)
        self.learner = kind(trial.spec.learner_settings, self.space, np.random.default_rng(trial.spec.seed))
        self.asked: list[Floats] = []
        self.recommended: list[Floats] = []
        self.reports: list[Report] = []
        for _ in range(ITERATIONS):
            due = kind.evaluations_per_iteration(trial.spec.learner_settings) or 1
            while due > 0:
                self.asked.append(asked := np.array(self.learner.ask(), np.float64))
                require(len(asked), "ask must return at least one candidate")
                self.reports.append(self.learner.tell(shape(self.closeness(asked), self.fractions(asked))) or Report())
                due -= len(asked)
            if recommending:
                self.recommended.append(np.array(self.learner.recommend(), np.float64))
        self.proposed = np.vstack([*self.asked, *self.recommended])

    def fractions(self, positions: Floats) -> Floats:
        return (positions - self.space.low) / (self.space.high - self.space.low)

    def closeness(self, positions: Floats) -> Any:
        """From -1 to 0, and highest near a corner, where overshooting the bounds is likely."""
        return -((self.fractions(positions) - 0.95) ** 2).mean(axis=-1)

    def require_sound(self, when: str) -> None:
        require(np.isfinite(self.proposed).all(), f"the learner proposes NaN or infinity {when}")
        require_json([report.events for report in self.reports], f"its events {when}")

    def require_learned(self, when: str) -> None:
        self.require_sound(when)
        chance = np.median(self.closeness(self.space.sample(np.random.default_rng(0), 101)))
        require(self.closeness(self.recommended[-1]) > chance, f"its recommendation is worse than chance {when}")


def candidates_respect_the_bounds(trial: Trial) -> None:
    drive = Drive(trial, lambda closeness, _: closeness)
    outside = (drive.proposed < drive.space.low) | (drive.proposed > drive.space.high)
    require(not outside.any(), "the learner proposes points outside the bounds; pass them through self.space.clip")


def any_sign_and_scale_of_fitness_works(trial: Trial) -> None:
    for scale, offset in ((1, 0), (1, 1), (1e-30, 0), (1e30, 1e30), (1, -1e6)):
        drive = Drive(trial, lambda closeness, _: scale * closeness + offset)  # noqa: B023 (used at once)
        drive.require_learned(f"when fitness runs from {offset - scale:.7g} to {offset:.7g}")
    Drive(trial, lambda closeness, _: np.zeros_like(closeness)).require_sound("when all fitness is 0")


def invalid_fitness_never_wins(trial: Trial) -> None:
    Drive(trial, lambda closeness, _: np.full_like(closeness, -np.inf)).require_sound("when no fitness is valid")
    drive = Drive(trial, lambda closeness, fractions: np.where(fractions[:, 0] < 0.3, -np.inf, closeness))
    drive.require_learned("when some fitness is invalid")
    require(drive.fractions(drive.recommended[-1])[0] >= 0.3, "the learner recommends a point whose fitness is invalid")


def recommending_changes_nothing(trial: Trial) -> None:
    asked, undisturbed = (Drive(trial, lambda closeness, _: closeness, often).asked for often in (True, False))
    require(np.array_equal(np.vstack(asked), np.vstack(undisturbed)), "recommend changes what the learner does next")


def reported_metrics_are_declared(trial: Trial) -> None:
    drive = Drive(trial, lambda closeness, _: closeness)
    lost = {name for report in drive.reports for name in report.metrics} - set(drive.learner.columns)
    require(not lost, f"tell reports {', '.join(sorted(lost))}, which would be lost; add that to `columns`")


RULES = (
    candidates_respect_the_bounds,
    any_sign_and_scale_of_fitness_works,
    invalid_fitness_never_wins,
    recommending_changes_nothing,
    reported_metrics_are_declared,
)
