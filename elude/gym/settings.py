"""The settings of a run on a Gymnasium environment."""

from collections import defaultdict
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from elude.core.errors import SpecError
from elude.core.settings import MAX_ITERATIONS, Settings

if TYPE_CHECKING:
    from elude.gym.environments import Facts

MAX_WEIGHTS = 1_000_000


Parameters = dict[str, float | bool]


class GymPhase(Settings):
    iterations: int = Field(ge=1, le=MAX_ITERATIONS)
    """How long the phase lasts."""
    parameters: Parameters = Field({}, max_length=100)
    """Numbers and switches of the environment that differ in this phase, such as `length` in CartPole."""


class GymSettings(Settings):
    env: str = Field("CartPole-v1", max_length=200)
    """The id of a registered Gymnasium environment."""
    parameters: Parameters = Field({}, max_length=100)
    """Numbers and switches of the environment that hold in all phases."""
    phases: list[GymPhase] = Field([GymPhase(iterations=50)], min_length=1, max_length=1000)
    """The stretches of the run. The learner is not told when one ends."""
    hidden: list[Annotated[int, Field(ge=1, le=10_000)]] = Field([8], max_length=10)
    """The units in each hidden layer of the policy. An empty list gives a linear policy."""
    episodes: int = Field(1, ge=1, le=1000)
    """Fitness is the mean return of this many episodes."""
    steps: int | None = Field(None, ge=1, le=1_000_000)
    """The most steps in an episode. By default the environment's own limit, or 1,000 if it has none."""
    fitness_range: tuple[float, float] | None = None
    """The lowest and highest return, which regret and recovery time need. That of CartPole is known."""

    @field_validator("env")
    @classmethod
    def _causes_no_import(cls, name: str) -> str:
        if ":" in name:
            raise ValueError("an id of the form 'module:Name' would import code; register it in a plug-in file instead")
        return name.strip()

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_without_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _suits_the_environment(self) -> Self:
        if not find_spec("gymnasium"):
            fix = 'run `pip install ".[gym]"` in elude\'s folder'
            raise SpecError.at("kind", f"'gym' needs Gymnasium, which is not installed here; {fix}")
        from elude.gym.probes import usable

        facts = self.facts
        for field, parameters in self._blocks.items():
            for name in sorted(parameters.keys() - facts.parameters.keys()):
                fix = f"use one of: {', '.join(usable(facts)) or '(there are none)'}"
                raise SpecError.at(f"{field}.{name[:100]}", f"this is no parameter of {facts.id}; {fix}")
            for name, value in parameters.items():
                if isinstance(value, bool) != (is_switch := isinstance(facts.parameters[name], bool)):
                    wanted = "a switch; write true or false" if is_switch else "a number, not a switch"
                    raise SpecError.at(f"{field}.{name}", f"this parameter is {wanted}")
        if self.weights > MAX_WEIGHTS:
            raise SpecError.at("hidden", f"the policy has {self.weights:,} weights, past the limit of {MAX_WEIGHTS:,}")
        if self.fitness_range and not self.fitness_range[0] < self.fitness_range[1]:
            raise SpecError.at("fitness_range", "give the lowest return and then a higher one")
        self._refuse_idle_parameters()
        return self

    def _refuse_idle_parameters(self) -> None:
        """A value must matter in at least one of the phases that have it."""
        from elude.gym.probes import objection

        facts = self.facts
        given = {(name, value): field for field, block in self._blocks.items() for name, value in block.items()}
        holders: dict[tuple[str, float], list[Parameters]] = defaultdict(list)
        for regime in self.regimes:
            for entry in regime.items():
                holders[entry].append(regime)
        for (name, value), having in holders.items():
            if all(cause := objection(facts, regime, name) for regime in having):
                raise SpecError.at(f"{given[name, value]}.{name}", str(cause))

    @property
    def _blocks(self) -> dict[str, Parameters]:
        of_phases = {f"phases.{index}.parameters": phase.parameters for index, phase in enumerate(self.phases)}
        return {"parameters": self.parameters} | of_phases

    @property
    def regimes(self) -> list[Parameters]:
        """All the parameters that hold in each phase."""
        return [self.parameters | phase.parameters for phase in self.phases]

    def in_effect(self, stored: dict[str, Any]) -> dict[str, Any]:
        phases = [phase | {"parameters": stored["parameters"] | phase["parameters"]} for phase in stored["phases"]]
        return stored | {"parameters": None, "phases": phases}

    @property
    def facts(self) -> "Facts":
        from elude.gym.environments import facts_of

        return facts_of(self.env, self.parameters)

    @property
    def layers(self) -> list[int]:
        facts = self.facts
        return [facts.inputs, *self.hidden, facts.outputs]

    @property
    def weights(self) -> int:
        return sum((sources + 1) * units for sources, units in pairwise(self.layers))
