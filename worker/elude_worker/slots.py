"""The main process's side of a slot. Each slot is a child process, so runs share no interpreter lock and no crash."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any

from elude_store.scheduling.abilities import Abilities
from elude_worker.config import Config

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


@dataclass(frozen=True)
class Setup:
    """What a slot knows of its worker."""

    config: Config
    worker: str
    slots: int
    abilities: Abilities


class SlotDied(Exception):
    """The message says how."""


class Slot:
    """Its process starts when it is first needed. One thread at a time may use it, but any may `kill` it."""

    def __init__(self, name: str, setup: Setup) -> None:
        self.name, self._setup = name, setup
        self.last_used = time.monotonic()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is None:
            return self._process
        self.close()
        self._connection, theirs = Pipe()
        # Ctrl-C reaches the whole process group. The child inherits this mask, and is safe until it has its handlers.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            command = [sys.executable, "-P", "-m", "elude_worker.child", str(theirs.fileno())]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()])
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
        self._connection.send((self.name, self._setup))
        return self._process

    def call(self, job: str, arguments: tuple[Any, ...], hear: Callable[..., None]) -> None:
        """Has the child do a job, and passes what it says meanwhile to `hear`."""
        try:
            process = self.start()
        except OSError as error:
            raise SlotDied(f"its process could not start: {error}") from None
        try:
            self._connection.send((job, arguments))
            while news := self._connection.recv():
                hear(*news)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            self.close()
            raise SlotDied(_fate(process.returncode)) from None
        finally:
            self.last_used = time.monotonic()

    def kill(self) -> None:
        """Safe at any moment: a commit is whole or not at all."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            with process, self._connection:
                process.kill()
            self._process = None


def _fate(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed, perhaps for lack of memory"
    return f"its process crashed: {signal.strsignal(-status) if status < 0 else f'it exited with status {status}'}"
