"""Schedules: repeating the listed phases, drawing from them at random, and giving them irregular lengths."""

import hashlib
from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from elude.core.errors import SpecError
from elude.core.settings import Settings
from elude.world.changes import Iterations, Phase

MAX_PHASES = 1000


def draw(*purpose: object) -> int:
    """A random 64-bit number that depends on its arguments alone, in every version of Python and NumPy."""
    return int.from_bytes(hashlib.blake2b(repr(purpose).encode(), digest_size=8).digest())


class Schedule(Settings):
    """How the listed phases become the run's sequence. By default each comes once, in order."""

    random: int | None = Field(None, ge=1, le=MAX_PHASES)
    """Draw this many phases from the list, never the same one twice in a row."""
    repeat: int = Field(1, ge=1, le=MAX_PHASES)
    """Go through the sequence this many times."""
    shortest: Iterations | None = None
    """With `longest`: each phase lasts a random number of iterations between the two, both included."""
    longest: Iterations | None = None
    """See `shortest`."""
    seed: int | None = Field(None, ge=0, lt=2**53)
    """Fixes the draws. Default: the run's seed, so that each seed of a sweep meets another sequence."""

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if (self.shortest is None) != (self.longest is None):
            raise SpecError.at("longest" if self.shortest else "shortest", "give both `shortest` and `longest`")
        if self.shortest and self.longest and self.shortest > self.longest:
            raise SpecError.at("shortest", f"it is above `longest` ({self.longest}); swap them")
        return self

    def arrange(self, phases: Sequence[Phase], run_seed: int) -> list[tuple[int, int]]:
        """The run's phases, each as its index in `phases` and its length."""
        seed = run_seed if self.seed is None else self.seed
        order = (self._drawn(phases, seed) if self.random else list(range(len(phases)))) * self.repeat
        if not (self.shortest and self.longest):
            return [(index, phases[index].iterations) for index in order]
        lengths = range(self.shortest, self.longest + 1)
        return [(index, lengths[draw("length", seed, place) % len(lengths)]) for place, index in enumerate(order)]

    def _drawn(self, phases: Sequence[Phase], seed: int) -> list[int]:
        names: dict[object, int] = {}
        same = [names.setdefault((phase.tasks, phase.world, phase.drift), len(names)) for phase in phases]
        order: list[int] = []
        for place in range(self.random or 0):
            choices = [index for index, name in enumerate(same) if not order or name != same[order[-1]]]
            order.append(choices[draw("phase", seed, place) % len(choices)] if choices else 0)
        return order
