"""The server's side of the child processes in which outside code runs. `host` is the other side."""

import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

from elude.core.blame import PluginError, PluginTimeout, place_in_dump
from elude.plugins import files
from elude.plugins.isolation.limits import LOADING_SECONDS, SECONDS_VARIABLE, generation_seconds

T = TypeVar("T")
Answerer = Callable[[Any], Any]

GRACE_SECONDS = 3.0
"""A child ends itself at its limit, which records where it was. After this much more, it is killed."""
MOST_IDLE = 6


class Child:
    """A process that runs one call at a time. It is ended by its first failure, which may have left it in any state."""

    def __init__(self, subject: str) -> None:
        self.subject, self.files = subject, files.paths()
        self._connection, theirs = Pipe()
        self._dump = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `_end`)
        descriptors = (theirs.fileno(), self._dump.fileno())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "elude.plugins.isolation.host", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self.end = weakref.finalize(self, _end, os.getpid(), self._process, self._connection, self._dump)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self, work: Callable[..., T], *arguments: Any, limit: float, extra: float = 0, answer: Answerer | None = None
    ) -> T:
        """Runs `work` in the child for at most `limit + extra` seconds, not counting time spent in `answer`."""
        try:
            outcome, value = self._exchange((work, arguments, limit + extra), limit, extra)
            while answer and outcome == "question":
                outcome, value = self._exchange(answer(value), limit, extra)
            if outcome == "failure":
                raise PluginError(value if value.startswith(("problem '", "learner '")) else f"{self.subject}: {value}")
        except BaseException:
            self.end()
            raise
        if outcome == "refusal":
            raise value
        return value

    def _exchange(self, message: object, limit: float, extra: float) -> tuple[str, Any]:
        deadline = time.monotonic() + limit + extra + GRACE_SECONDS
        with suppress(EOFError, OSError):
            self._connection.send(message)
            # Processes that the plug-in forked may hold the connection open after the child has died.
            while not (ready := self._connection.poll(0.2)) and self.alive and time.monotonic() < deadline:
                continue
            if ready:
                return _PlainValues(io.BytesIO(self._connection.recv_bytes())).load()
        raise self._fate(limit)

    def _fate(self, limit: float) -> PluginError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._dump.seek(0)
        dump, status = self._dump.read().decode(errors="replace"), self._process.returncode
        place = place_in_dump(dump)
        if status is None or dump.startswith("Timeout"):
            setting = f"; {SECONDS_VARIABLE} sets that limit" if limit == generation_seconds() else ""
            return PluginTimeout(f"{self.subject} was stopped at its time limit of {limit:g} s{place}{setting}")
        if status == -signal.SIGKILL:
            return PluginError(f"{self.subject} was killed, perhaps for lack of memory")
        cause = signal.strsignal(-status) if status < 0 else f"it exited with status {status}"
        return PluginError(f"{self.subject} crashed: {cause}{place}")


def _end(owner: int, process: "subprocess.Popen[bytes]", *handles: Any) -> None:
    for handle in handles:
        handle.close()
    if os.getpid() == owner:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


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
        self._idle: list[Child] = []
        self._lock = threading.Lock()

    def take(self, subject: str, kinds: dict[str, str]) -> Child:
        """A child that has loaded these kinds, given by role."""
        from elude.plugins.isolation import hosted

        with self._lock:
            self._idle = [child for child in self._idle if child.alive and child.files == files.paths()]
            if child := next((child for child in reversed(self._idle) if child.subject == subject), None):
                self._idle.remove(child)
                return child
        child = Child(subject)
        child.call(hosted.load, kinds, limit=LOADING_SECONDS)
        return child

    def give_back(self, child: Child) -> None:
        with self._lock:
            self._idle = [*self._idle, child][-MOST_IDLE:]


pool = Pool()
