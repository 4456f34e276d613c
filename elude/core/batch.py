"""What goes to a problem and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(slots=True)
class Batch:
    """Consecutive candidates of one iteration, and where they stand in the run."""

    candidates: NDArray[np.float64]
    """(n, dimension)"""
    iteration: int
    index: int = 0
    """The first row's place among its iteration's candidates, from 0."""
    evaluation: int = 0
    """How many evaluations the learner was given before the first row."""
    held_out: bool = False
    """Trials that the learner never sees. They need their own randomness and use up no evaluations: all rows
    meet the problem as it was at evaluation number `evaluation`."""

    def __len__(self) -> int:
        return len(self.candidates)

    def chunk(self, start: int, stop: int) -> "Batch":
        evaluation = self.evaluation + (0 if self.held_out else start)
        return Batch(self.candidates[start:stop], self.iteration, self.index + start, evaluation, self.held_out)

    def split(self, parts: int, grain: int = 1) -> list["Batch"]:
        """At most `parts` chunks of about equal size, cut at multiples of `grain`."""
        grains = -(-len(self) // grain)
        parts = min(parts, grains)
        cuts = [-(-grains * part // parts) * grain for part in range(parts + 1)]
        return [self.chunk(cuts[part], cuts[part + 1]) for part in range(parts)]


@dataclass(slots=True)
class Scores:
    """One fitness for each candidate (higher is better), and one of each count that the problem declares."""

    fitness: NDArray[np.float64]
    counts: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    @classmethod
    def join(cls, chunks: Sequence["Scores"]) -> "Scores":
        if len(chunks) == 1:
            return chunks[0]
        counts = {name: np.concatenate([chunk.counts[name] for chunk in chunks]) for name in chunks[0].counts}
        return cls(np.concatenate([chunk.fitness for chunk in chunks]), counts)
