"""ELUDE's archive of strategies that once worked."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from elude.core.contracts import Floats, Json
from elude.core.errors import SpecError
from elude.core.settings import FromRuns, Settings
from elude.core.state import State


class ArchiveSettings(Settings):
    slots: int = Field(5, ge=0, le=1000)
    """How many strategies it holds (N_a). 0 turns the archive off."""
    store_every: int = Field(300, ge=1, le=10**9)
    """Iterations between chances for the swarm's best to enter (T_a)."""
    recall_every: int = Field(20, ge=1, le=10**9)
    """Iterations between restarts of the second-worst sub-swarm from the archive (T_b)."""
    threshold: float = Field(0.7, ge=0, le=1)
    """The share of the fitness range that a strategy must exceed to enter."""
    strategies: Annotated[list[list[float]], FromRuns] = Field([], max_length=1000)
    """Weights to start with, one list for each strategy, oldest first."""

    @model_validator(mode="after")
    def _room_for_given(self) -> Self:
        if (given := len(self.strategies)) > self.slots:
            raise SpecError.at(
                "strategies", f"{given} strategies do not fit {self.slots} slots; raise slots to {given}"
            )
        return self


class Archive:
    """Entries, oldest first. Each keeps its number and slot for life, and its events tell its whole story."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.entries: list[Json] = []
        self.stored = 0
        self.cursor = 0

    def store(self, weights: Floats, now: int, origin: str, **story: float | None) -> list[Json]:
        if not self.slots or any(np.array_equal(entry["weights"], weights) for entry in self.entries):
            return []
        events = []
        if len(self.entries) == self.slots:
            oldest = self.entries.pop(0)
            age = now - oldest["since"]
            events.append({"kind": "archive_evict", "entry": oldest["entry"], "slot": oldest["slot"], "age": age})
        place = {"entry": self.stored + 1, "slot": self.stored % self.slots + 1}
        self.stored += 1
        self.entries.append(place | {"since": now, "weights": weights.copy()})
        return [*events, {"kind": "archive_store", **place, "origin": origin, **story, "weights": weights.tolist()}]

    def take(self, count: int) -> list[Json]:
        """The next `count` entries in cyclic order, carrying on from the last call."""
        taken = [self.entries[(self.cursor + step) % len(self.entries)] for step in range(count)]
        self.cursor = (self.cursor + count) % len(self.entries)
        return taken

    def save(self) -> State:
        return dict(vars(self))

    def restore(self, state: State) -> None:
        vars(self).update(state)
