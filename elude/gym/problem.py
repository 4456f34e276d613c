"""A Gymnasium environment as a problem."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.blame import explain
from elude.core.contracts import Experiment, Floats, Json, Record, Setup
from elude.core.errors import InputError, SpecError
from elude.core.phases import Span, lay_out, phase_at
from elude.core.search.problem import Problem
from elude.core.sources.values import hash_of_value
from elude.gym.settings import GymSettings, Parameters

if TYPE_CHECKING:
    from elude.gym.changed import Changed

CART_POLES = {"CartPole-v0", "CartPole-v1"}
BIAS_REACH = 0.05
"""Weights start within 1 of zero. Biases that large would drown small observations, and fix the action."""


def _label(parameters: Parameters) -> str:
    def shown(value: float) -> str:
        return str(value).lower() if isinstance(value, bool) else f"{value:g}"

    return ", ".join(f"{name} {shown(value)}" for name, value in parameters.items()) or "unchanged"


class GymProblem(Problem):
    """A network policy on a Gymnasium environment, with phases that change the environment's parameters."""

    kind = "gym"
    version = 2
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
        settings, facts = self.settings, self.settings.facts
        if settings.fitness_range or not (facts.id in CART_POLES and facts.classic):
            return settings.fitness_range
        # Sutton and Barto's reward is -1 for a fall, in place of a point for each step.
        ranges = {
            (-1.0, 0.0) if each.get("sutton_barto_reward") else (0.0, float(self.most_steps))
            for each in settings.regimes
        }
        return ranges.pop() if len(ranges) == 1 else None

    @property
    def comparison_scale(self) -> str:
        facts = self.settings.facts
        cut = "" if self.most_steps == facts.steps else f" over {self.most_steps:,} steps"
        return super().comparison_scale.replace(self.kind, f"{self.kind} {facts.id}{cut}", 1)

    def source_of_outside_code(self) -> str:
        return hash_of_value(self.settings.facts.code)

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        settings = super().extended(iterations, phases)
        longer = None
        with suppress(ValueError):  # Faults in the new phases are reported with the rest of the spec's.
            longer = type(self)(GymSettings.model_validate(settings), self.seed)
        if longer and longer.fitness_range != self.fitness_range:
            cause = "that changes the range of returns, by which the learner has acted so far"
            raise SpecError.at("phases", f"{cause}; start a new run, with a fitness_range if it is to be extended so")
        return settings

    def summarize(self, record: Record) -> Json:
        from elude.gym.probes import repeats

        summary, facts = super().summarize(record), self.settings.facts
        if not repeats(facts, self.settings.regimes[: len(summary["phases"])], self.most_steps):
            summary["warnings"].append(
                f"{facts.id} does not repeat its episodes from the same seed, so this run cannot be repeated or "
                "verified. It should draw all its random numbers from `self.np_random`."
            )
        return summary

    def bounds(self) -> tuple[Floats, Floats]:
        layers = pairwise(self.settings.layers)
        reach = np.concatenate([np.tile([BIAS_REACH, *[1.0] * sources], units) for sources, units in layers])
        return -reach, reach

    @cached_property
    def releases_gil(self) -> bool:  # type: ignore[override]
        """Whether its episodes are compiled."""
        from elude.gym.physics import NOT_COVERED, PHYSICS

        settings = self.settings
        rare = any(parameters.get(name) for parameters in settings.regimes for name in NOT_COVERED)
        return settings.facts.id in PHYSICS and settings.facts.classic and not rare

    @cached_property
    def _kept(self) -> list["Changed | None"]:
        """Each phase's environment, for compiled episodes. All are tried first, so a late fault shows early."""
        kept = []
        for phase in range(len(self.spans)):
            with self._opened(phase) as changed:
                kept.append(changed if self.releases_gil else None)
        return kept

    def experiment(self, spec: Setup) -> Experiment:
        if self.releases_gil:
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
        with nullcontext(kept) if (kept := self._kept[phase]) else self._opened(phase) as changed:
            for seeds in self._seeds(batch):
                totals += play(changed, sizes, candidates, seeds, self.most_steps)
        totals /= settings.episodes
        return Scores(totals[0], {"steps": totals[1]})

    @contextmanager
    def _opened(self, phase: int) -> Iterator["Changed"]:
        from elude.gym.changed import opened
        from elude.gym.physics import PHYSICS

        facts, own = self.settings.facts, self.settings.phases[phase].parameters
        parameters = self.settings.parameters | own
        with ExitStack() as stack:
            try:
                changed = stack.enter_context(opened(facts, parameters))
                if not changed.fits:
                    raise InputError(
                        "that changes the size of its observations or actions, so the policy would not fit"
                    )
                if self.releases_gil:
                    PHYSICS[facts.id].constants(changed.env)
            except (ValueError, TypeError, LookupError, ArithmeticError, AssertionError) as error:
                field = f"problem.phases.{phase}.parameters" if own else "problem.parameters"
                cause = f"{facts.id} cannot run with {_label(parameters)}: {explain(error)}"
                raise SpecError.at(field, cause) from error
            yield changed

    def _seeds(self, batch: Batch) -> list[list[int]]:
        """By episode and row. An iteration's candidates all meet the same episodes, so luck does not rank them."""
        trials = range(1 + batch.index, 1 + batch.index + len(batch)) if batch.held_out else [0]
        sources = (np.random.SeedSequence([self.seed, batch.iteration, trial]) for trial in trials)
        seeds = np.transpose([source.generate_state(self.settings.episodes) for source in sources])
        return np.broadcast_to(seeds, (len(seeds), len(batch))).tolist()
