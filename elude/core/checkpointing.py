"""How rarely a run saves its checkpoint."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

BYTES_PER_SECOND = 7e6
"""A database writes each byte twice, in its log and in its place. With its results, a run stays under 20 MB/s."""
WORK_PER_SAVE = 25
"""So saving takes under a tenth of a run's time even if the next save is twice as slow, as on a busy machine."""
SLOWEST_BYTES_PER_SECOND = 10e6
MOST_OVERHEAD_SECONDS = 0.028
"""A save that takes longer than these two explain was waiting or storing results, which rarer saves would not cure."""


class CheckpointSchedule:
    """A run works for `seconds` between saves: `shortest`, unless its checkpoint is large or slow to save."""

    def __init__(self, shortest: float, size: int = 0) -> None:
        self.shortest = shortest
        self.size = size
        """Of the latest checkpoint, in bytes. Whoever saves one sets it."""
        self._cost, self._saved = 0.0, time.monotonic()

    @property
    def seconds(self) -> float:
        return max(self.shortest, self.size / BYTES_PER_SECOND, WORK_PER_SAVE * self._cost)

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._saved + self.seconds

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Times a block that saves a checkpoint and sets `size`."""
        start, start_of_work = time.monotonic(), time.thread_time()
        yield
        self._saved, overhead = time.monotonic(), min(time.thread_time() - start_of_work, MOST_OVERHEAD_SECONDS)
        self._cost = min(self._saved - start, overhead + self.size / SLOWEST_BYTES_PER_SECOND)
