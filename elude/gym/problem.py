"""A Gymnasium environment as a problem."""

import os
from contextlib import closing, nullcontext
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from elude.contracts import Experiment, Floats, Setup
from elude.core.blame import explain
from elude.errors import InputError, SpecError
from elude.gym.settings import GymSettings, Parameters
from elude.phases import Span, lay_out, phase_at
from elude.search.batch import Batch, Scores
from elude.search.problem import Problem

if TYPE_CHECKING:
    from elude.gym.environments import Changed

ONE_POINT_PER_STEP = {"CartPole-v0", "CartPole-v1"}
BIAS_REACH = 0.05
"""Weights start within 1 of zero. Biases that large would drown small observations, and fix the action."""


def _label(parameters: Parameters) -> str:
    def shown(value: float) -> str:
        return str(value).lower() if isinstance(value, bool) else f"{value:g}"

    return ", ".join(f"{name} {shown(value)}" for name, value in parameters.items()) or "unchanged"


class GymProblem(Problem):
    """A network policy on a Gymnasium environment, with phases that change the environment's parameters."""

    kind = "gym"
    Settings = GymSettings
    settings: GymSettings
    runs_outside_code = True
    bounded = False
    counts = ("steps",)
    held_out_trials = 8

    @cached_property
    def spans(self) -> list[Span]:
        return lay_out((_label(phase.parameters), phase.iterations) for phase in self.settings.phases)

    @cached_property
    def most_steps(self) -> int:
        return self.settings.steps or self.settings.facts.steps

    @property
    def fitness_range(self) -> tuple[float, float] | None:
        known = (0.0, float(self.most_steps)) if self.settings.facts.id in ONE_POINT_PER_STEP else None
        return self.settings.fitness_range or known

    @property
    def comparison_scale(self) -> str:
        return super().comparison_scale.replace(self.kind, f"{self.kind} {self.settings.facts.id}", 1)

    def bounds(self) -> tuple[Floats, Floats]:
        layers = pairwise(self.settings.layers)
        reach = np.concatenate([np.tile([BIAS_REACH, *[1.0] * sources], units) for sources, units in layers])
        return -reach, reach

    @cached_property
    def releases_gil(self) -> bool:  # type: ignore[override]
        """Whether its episodes are compiled."""
        from elude.gym.physics import NOT_COVERED, PHYSICS

        settings = self.settings
        blocks = [settings.parameters, *(phase.parameters for phase in settings.phases)]
        rare = any(parameters.get(name) for parameters in blocks for name in NOT_COVERED)
        return settings.facts.id in PHYSICS and settings.facts.classic and not rare

    @cached_property
    def _kept(self) -> list["Changed"]:
        """Each phase's environment, for compiled episodes. All are made first, so a late phase's fault shows early."""
        return list(map(self._environment, range(len(self.spans))))

    def experiment(self, spec: Setup) -> Experiment:
        if self.releases_gil or os.name != "posix":
            return super().experiment(spec)
        from elude.gym.processes import SharedExperiment

        return SharedExperiment(spec)

    def evaluate(self, batch: Batch) -> Scores:
        from elude.gym.episodes import simulated, stepped

        settings, candidates = self.settings, np.ascontiguousarray(batch.candidates, np.float64)
        if candidates.shape[1] != settings.weights:  # The kernel checks no index.
            raise InputError(f"this policy has {settings.weights} weights, not {candidates.shape[1]}")
        play, sizes = simulated if self.releases_gil else stepped, np.array(settings.layers, np.int64)
        phase, totals = phase_at(self.spans, batch.iteration), np.zeros((2, len(batch)))
        with nullcontext(self._kept[phase]) if self.releases_gil else closing(self._environment(phase)) as changed:
            for seeds in self._seeds(batch):
                totals += play(changed, sizes, candidates, seeds, self.most_steps)
        totals /= settings.episodes
        return Scores(totals[0], {"steps": totals[1]})

    def _environment(self, phase: int) -> "Changed":
        from elude.gym.environments import Changed
        from elude.gym.physics import PHYSICS

        facts, own = self.settings.facts, self.settings.phases[phase].parameters
        parameters = self.settings.parameters | own
        try:
            changed = Changed(facts, parameters)
            if self.releases_gil:
                PHYSICS[facts.id].constants(changed.env)
        except (ValueError, ArithmeticError) as error:
            field = f"problem.phases.{phase}.parameters" if own else "problem.parameters"
            raise SpecError.at(field, f"{facts.id} cannot run with {_label(parameters)}: {explain(error)}") from error
        return changed

    def _seeds(self, batch: Batch) -> list[list[int]]:
        """By episode and row. An iteration's candidates all meet the same episodes, so luck does not rank them."""
        trials = range(1 + batch.index, 1 + batch.index + len(batch)) if batch.held_out else [0]
        sources = (np.random.SeedSequence([self.seed, batch.iteration, trial]) for trial in trials)
        seeds = np.transpose([source.generate_state(self.settings.episodes) for source in sources])
        return np.broadcast_to(seeds, (len(seeds), len(batch))).tolist()
