"""Strategies with their scores, and the archive of those that were once the best."""

import math
from dataclasses import dataclass, field

from elude.core.contracts import Floats, Json
from elude.learners.recall.detector import SUSPICIOUS, settled
from elude.learners.recall.evidence import level, shift

SLOTS = 14
"""So many, the witness and the search's centre can be scored twice each in one iteration."""


@dataclass
class Strategy:
    weights: Floats
    scores: list[float] = field(default_factory=list)
    """Its latest scores, oldest first."""
    entry: int = 0
    """Its number in the archive; 0 if it is not there."""
    crowned: int = 0
    """When it became the champion; 0 for the first, and in checkpoints of 0.2.0."""

    def note(self, scores: list[float], keep: int) -> None:
        self.scores = (self.scores + scores)[-keep:]

    def unscored(self) -> "Strategy":
        return Strategy(self.weights, entry=self.entry)


@dataclass(kw_only=True)
class Entry(Strategy):
    slot: int
    since: int
    fitness: float
    """Its level on the task that it was stored for."""
    signature: list[float]
    """The witness's scores on that task."""
    wanted: int
    """When it was last stored or recalled; 0 once it has been bettered on its own task."""


def store(archive: dict[int, Entry], champion: Strategy, witness: Strategy, recalled: int, now: int) -> list[Json]:
    """Keeps an outgoing champion, which took over from the entry `recalled`, if that is not 0."""
    fitness, signature = level(settled(champion.scores)), settled(witness.scores)
    if champion.entry or fitness == -math.inf:
        return []
    if recalled and abs(shift(archive[recalled].signature, signature)) < SUSPICIOUS:
        archive[recalled].wanted = 0
    number, slot, events = max(archive, default=0) + 1, len(archive) + 1, []
    if len(archive) == SLOTS:
        dropped = archive.pop(min(archive, key=lambda held: archive[held].wanted))
        slot = dropped.slot
        events.append({"kind": "archive_evict", "entry": dropped.entry, "slot": slot, "age": now - dropped.since})
    archive[number] = Entry(
        champion.weights, entry=number, slot=slot, since=now, fitness=fitness, signature=signature, wanted=now
    )
    story = {"origin": "learned", "fitness": fitness, "weights": champion.weights.tolist()}
    story["learned_at"] = champion.crowned or max(1, now - 10)  # most changes are seen within 10 iterations
    return [*events, {"kind": "archive_store", "entry": number, "slot": slot} | story]
