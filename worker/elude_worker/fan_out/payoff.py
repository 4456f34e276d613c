"""Whether fanning out pays, by measurement."""

import time
from collections import deque

WORTH_SHARING_SECONDS = 0.02
TRIAL_SECONDS = 0.5
TRIAL_BATCHES = 3
REST_PER_SECOND_LOST = 50
"""After a trial that lost time, the run stays local for so long that trials cost it 2% at most."""


class Payoff:
    def __init__(self) -> None:
        self._per_candidate: deque[float] = deque(maxlen=3)
        self._largest_batch = 0
        self._rest_until = 0.0
        self._begin_trial()

    def _begin_trial(self) -> None:
        self._batches, self._spent, self._would_have = 0, 0.0, 0.0

    @property
    def seconds_per_candidate(self) -> float:
        """When staying local. The least of a few, since compiling or another process may have slowed one."""
        return min(self._per_candidate, default=0.0)

    @property
    def costly(self) -> bool:
        return self.seconds_per_candidate * self._largest_batch >= WORTH_SHARING_SECONDS

    @property
    def promising(self) -> bool:
        return self.costly and time.monotonic() >= self._rest_until

    def note_local(self, candidates: int, seconds: float) -> None:
        self._per_candidate.append(seconds / candidates)
        self._largest_batch = max(self._largest_batch, candidates)

    def note_fanned(self, candidates: int, seconds: float, own_per_candidate: float) -> None:
        """The slot's own chunks show it if evaluations have become cheaper since it last worked alone."""
        if not self._per_candidate or own_per_candidate < self.seconds_per_candidate * 0.8:
            self._per_candidate.append(own_per_candidate)
        self._batches += 1
        self._spent += seconds
        self._would_have += self.seconds_per_candidate * candidates
        if self._batches >= TRIAL_BATCHES and self._spent >= TRIAL_SECONDS:
            if (lost := self._spent - self._would_have) > 0:
                # At most so many trials' worth, since the "loss" may be evaluations that have become dearer.
                self._rest_until = time.monotonic() + REST_PER_SECOND_LOST * min(lost, self._would_have)
            self._begin_trial()
