"""The child processes in which a server runs outside code."""

import io
import os
import pickle
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from elude.core import plugin_files
from elude.core.blame import PluginError, PluginTimeout
from elude.core.parallel import child, host
from elude.core.parallel.child import Answerer as Answerer
from elude.core.parallel.child import ChildDied, ChildError, ChildTimeout
from elude.core.sources.files import hash_of_file
from elude.plugins.isolation import hosted, limits

T = TypeVar("T")

MOST_IDLE = 6
WORK_PER_LOOK, LONGEST_UNWATCHED_SECONDS = 20, 1
"""A large sweep asks thousands of times whether files were edited."""


class PluginChild(child.Child):
    """It has limits on time and memory, returns only plain values, and blames its subject for a failure."""

    def __init__(self, subject: str) -> None:
        super().__init__(subject)
        self.files = plugin_files.paths()
        self.read: set[tuple[str, str]] = set()
        """Each file of outside code that it has read, with the hash that it had then."""
        self.call(_get_ready, limit=limits.LOADING_SECONDS)

    def call(  # type: ignore[override]
        self, work: Callable[..., T], *arguments: Any, limit: float, extra: float = 0, answer: Answerer | None = None
    ) -> T:
        """Has it call `work` for at most `limit + extra` seconds."""
        try:
            return super().call(work, *arguments, limit=limit + extra, answer=answer)
        except ChildTimeout as timeout:
            setting = f"; {limits.SECONDS_VARIABLE} sets that limit" if limit == limits.generation_seconds() else ""
            message = f"{self.subject} was stopped at its time limit of {limit:g} s{timeout.place}{setting}"
            raise PluginTimeout(message) from None
        except ChildDied as death:
            raise PluginError(str(death)) from None
        except ChildError as error:
            message = str(error)
            if message.startswith("MemoryError"):
                message += f"; its memory is limited to {limits.gigabytes():g} GB, which {limits.MEMORY_VARIABLE} sets"
            named = message.startswith(("problem '", "learner '"))
            raise PluginError(message if named else f"{self.subject}: {message}") from None

    def _decode(self, message: bytes) -> Any:
        return _PlainValues(io.BytesIO(message)).load()


def _get_ready() -> None:
    limits.limit_memory()
    hosted.session.ask = host.ask


class _PlainValues(pickle.Unpickler):
    """Unpickling an object of a plug-in's class would import that plug-in here."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] not in {"elude", "numpy"}:
            raise PluginError(f"a plug-in returned a {module}.{name} where only plain values and arrays can be passed")
        return super().find_class(module, name)


class Pool:
    """Idle children. Each serves one subject for life, so no plug-in inherits what another left behind."""

    def __init__(self) -> None:
        self._start_empty()
        os.register_at_fork(after_in_child=self._start_empty)

    def _start_empty(self) -> None:
        self._idle: list[PluginChild] = []
        self._lock = threading.Lock()
        self._read: frozenset[tuple[str, str]] = frozenset()
        self._next_look = 0.0

    def take(self, subject: str, kinds: dict[str, str]) -> PluginChild:
        """A child that has loaded these kinds, given by role."""
        with self._lock:
            self._idle = [child for child in self._idle if child.alive and child.files == plugin_files.paths()]
            self._idle = [child for child in self._idle if child.read <= self._read]
            if child := next((child for child in reversed(self._idle) if child.subject == subject), None):
                self._idle.remove(child)
                return child
        child = PluginChild(subject)
        self.load(child, kinds)
        return child

    def load(self, child: PluginChild, kinds: dict[str, str]) -> None:
        child.read = set(child.call(hosted.load, kinds, limit=limits.LOADING_SECONDS).items())
        with self._lock:
            self._read |= child.read

    def notice_edits(self) -> bool:
        """Whether a file has changed since a child read it. Such a child is not used again."""
        with self._lock:
            if time.monotonic() < self._next_look:
                return False
            start = time.thread_time()
            present = frozenset((path, hash_of_file(Path(path)) or "") for path, _ in self._read)
            edited, self._read = present != self._read, present
            rest = min(WORK_PER_LOOK * (time.thread_time() - start), LONGEST_UNWATCHED_SECONDS)
            self._next_look = time.monotonic() + rest
        return edited

    def give_back(self, child: PluginChild) -> None:
        with self._lock:
            self._idle = [*self._idle, child][-MOST_IDLE:]


pool = Pool()
