"""A phase: its tasks, and how it changes the world."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, create_model, model_validator

from elude.core.errors import SpecError
from elude.core.settings import MAX_ITERATIONS, Settings
from elude.core.validation import validate
from elude.world.settings import WorldRules
from elude.world.tasks import Tasks

Iterations = Annotated[int, Field(ge=1, le=MAX_ITERATIONS)]
SHAPE = ("nearest", "controller", "hidden")
FIXED_SHAPE = "the controller's shape cannot change during a run"
DRIFT_CHECKS = 16
"""At how many points a drift is validated: a product of two drifting settings can peak between the ends."""


class Changes(Settings):
    model_config = ConfigDict(use_attribute_docstrings=False)  # pydantic would search every module for their source

    @property
    def given(self) -> dict[str, Any]:
        # Most blocks are empty, and a large sweep reads thousands of them.
        return self.model_dump(exclude_none=True) if self.model_fields_set else {}

    @model_validator(mode="before")
    @classmethod
    def _keeps_the_shape(cls, given: Any) -> Any:
        for name in SHAPE:
            if isinstance(given, dict) and name in given:
                raise SpecError.at(name, f"{FIXED_SHAPE}; set it beside `phases` instead")
        return given


def _optional(name: str, description: str, settings: Iterable[str]) -> type[Changes]:
    """A block of these world settings, in which each may be left out."""
    fields: dict[str, Any] = {}
    for setting in settings:
        field = WorldRules.model_fields[setting]
        absent = Field(None, description=field.description, exclude_if=lambda value: value is None)
        fields[setting] = field.rebuild_annotation() | None, absent
    return create_model(name, __base__=Changes, __doc__=description, __module__=__name__, **fields)


_CHANGEABLE = [name for name in WorldRules.model_fields if name not in SHAPE]
_NUMBERS = [name for name in _CHANGEABLE if WorldRules.model_fields[name].annotation in (int, float)]
Overrides = _optional("Overrides", "World settings that differ during one phase.", _CHANGEABLE)
Drift = _optional("Drift", "The values that world settings move to, evenly, during one phase.", _NUMBERS)


class Phase(Settings):
    """A stretch of the run with the same tasks. The learner is not told when one ends."""

    tasks: Tasks
    """One or more of grazing, awareness, survival and hunting. Fitness is their mean."""
    iterations: Iterations = 1000
    """How long it lasts."""
    world: Overrides = Field(Overrides(), exclude_if=lambda block: not block.given)  # type: ignore[valid-type]
    """World settings that differ during this phase alone."""
    drift: Drift = Field(Drift(), exclude_if=lambda block: not block.given)  # type: ignore[valid-type]
    """Values that settings move to evenly, from those they have in this phase's first iteration."""
    drift_iterations: Iterations | None = Field(None, exclude_if=lambda value: value is None)
    """How long the drift takes; after that it holds. Default: the whole phase, as it was before any extension."""

    @property
    def overrides(self) -> dict[str, Any]:
        return self.world.given  # type: ignore[attr-defined]

    @property
    def targets(self) -> dict[str, float]:
        return self.drift.given  # type: ignore[attr-defined]

    @property
    def label(self) -> str:
        notes = [_in_words(name, value) for name, value in self.overrides.items()]
        notes += [f"{name} → {value:g}" for name, value in self.targets.items()]
        return " + ".join(self.tasks) + (f" ({', '.join(notes)})" if notes else "")

    def lasting(self, iterations: int) -> Self:
        return self.model_copy(update={"iterations": iterations})

    def first_world(self, base: WorldRules) -> WorldRules:
        """The world in this phase's first iteration."""
        return _changed(base, self.overrides, "world") if self.overrides else base

    def drifted(self, first: WorldRules, done: int) -> WorldRules:
        """The world after `done` iterations of this phase."""
        steps = (self.drift_iterations or self.iterations) - 1
        return first.model_copy(update=self._between(first, min(done / steps, 1) if steps else 1))

    def worlds(self, base: WorldRules) -> Iterator[WorldRules]:
        """The worlds that it passes through. Raises `SpecError` at one that is unsound or needs another network."""
        yield (first := self.first_world(base))
        if "obstacles" in (first.senses or ()) and "obstacles" not in base.input_kinds:
            raise SpecError.at("world.senses", f"{FIXED_SHAPE}; list obstacles in `senses` beside `phases` as well")
        if first is not base and [group.hidden for group in first.team] != [group.hidden for group in base.team]:
            raise SpecError.at("world.species", f"{FIXED_SHAPE}; list the same species, each with the same `hidden`")
        for point in range(DRIFT_CHECKS if self.targets else 0, 0, -1):
            yield _changed(first, self._between(first, point / DRIFT_CHECKS), "drift")

    def _between(self, first: WorldRules, fraction: float) -> dict[str, Any]:
        values = {name: getattr(first, name) * (1 - fraction) + end * fraction for name, end in self.targets.items()}
        return {
            name: round(value) if isinstance(getattr(first, name), int) else value for name, value in values.items()
        }


def _changed(world: WorldRules, changes: dict[str, Any], block: str) -> WorldRules:
    settings = world.model_dump(include=set(WorldRules.model_fields))
    if changes.get("species"):
        del settings["agents"]
    normalisers = settings["normalisers"] | changes.get("normalisers", {})
    return validate(WorldRules, settings | changes | {"normalisers": normalisers}, block)


def _in_words(name: str, value: Any) -> str:
    if name == "senses":
        return f"senses {' '.join(value) or 'off'}"
    return f"{name} {value:g}" if isinstance(value, int | float) else f"other {name}"
