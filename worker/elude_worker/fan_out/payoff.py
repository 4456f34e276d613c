"""Whether fanning out pays, by measurement."""

import time
from collections import deque

WORTH_SHARING_SECONDS = 0.02
MOST_CREDIT_SECONDS = 0.25
"""Time gained makes up for later losses, so that one slow batch does not send good helpers away."""
SECONDS_ALONE = 0.25
"""A run first works alone for so long. A helper that is starting may share its core, and make local work seem slow."""
SECONDS_TO_INVITE = 0.04
"""What calling helpers costs, which the batches' own times do not show."""
REST_PER_SECOND_LOST = 50
"""Once helpers have lost it time, the run stays local for so long that trying them costs it 2% at most."""


class Payoff:
    def __init__(self) -> None:
        self._per_candidate: deque[float] = deque(maxlen=3)
        self._largest_batch = 0
        self._rest_until = self._credit = self._seconds_alone = 0.0

    @property
    def seconds_per_candidate(self) -> float:
        """When staying local. The least of a few, since compiling or another process may have slowed one."""
        return min(self._per_candidate, default=0.0)

    @property
    def costly(self) -> bool:
        return self.seconds_per_candidate * self._largest_batch >= WORTH_SHARING_SECONDS

    @property
    def promising(self) -> bool:
        return self.costly and self._seconds_alone >= SECONDS_ALONE and time.monotonic() >= self._rest_until

    def note_local(self, candidates: int, seconds: float, awaiting: bool = False) -> None:
        """While `awaiting` helpers, a slower batch is put down to their start."""
        per_candidate = seconds / candidates
        self._per_candidate.append(min(per_candidate, self.seconds_per_candidate) if awaiting else per_candidate)
        self._seconds_alone += seconds
        self._largest_batch = max(self._largest_batch, candidates)

    def note_fanned(self, candidates: int, seconds: float, own_per_candidate: float) -> None:
        """The slot's own chunks show it if evaluations have become cheaper since it last worked alone."""
        if not self._per_candidate or own_per_candidate < self.seconds_per_candidate * 0.8:
            self._per_candidate.append(own_per_candidate)
        alone = self.seconds_per_candidate * candidates
        self._credit = min(self._credit + alone - seconds, max(MOST_CREDIT_SECONDS, alone))
        if self._credit < 0:
            # At most a few batches' worth, since the "loss" may be evaluations that have become dearer.
            lost = min(-self._credit, 3 * alone) + SECONDS_TO_INVITE
            self._rest_until, self._credit = time.monotonic() + REST_PER_SECOND_LOST * lost, 0.0
