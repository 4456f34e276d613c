"""Work shared among viewers, so that watching a run does not slow it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

Value = TypeVar("Value")

REST_PER_WORK = 30
"""What changes all the time is rebuilt in at most about one part in so many of a core's time."""
LONGEST_REST_SECONDS = 30


@dataclass
class _Entry(Generic[Value]):
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Value | None = None
    progress: object = field(default_factory=object)
    good_until: float = 0


class Cache(Generic[Value]):
    """The `size` most recently used values. Each is built by one thread while the others wait for it."""

    def __init__(self, size: int, rest_seconds: float = 0.5) -> None:
        self._size, self._rest_seconds = size, rest_seconds
        self._entries: OrderedDict[Hashable, _Entry[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, progress: object, build: Callable[[], Value]) -> Value:
        """A new `key` is built at once. New `progress` under the same key waits until the last build has rested."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        with entry.lock:
            if entry.progress != progress and time.monotonic() >= entry.good_until:
                start = time.thread_time()
                entry.value, entry.progress = build(), progress
                rest = min(REST_PER_WORK * (time.thread_time() - start), LONGEST_REST_SECONDS)
                entry.good_until = time.monotonic() + max(self._rest_seconds, rest)
            return cast(Value, entry.value)
