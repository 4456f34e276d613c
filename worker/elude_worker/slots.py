"""The main process's side of a slot. Each slot is a child process, so runs share no interpreter lock and no crash."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from elude.core.parallel.child import Child, ChildDied
from elude_store.scheduling.abilities import Abilities
from elude_worker.config import Config

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
JOBS = "elude_worker.child.jobs"
"""Named and not imported, since only a slot needs what it imports."""


@dataclass(frozen=True)
class Setup:
    """What a slot knows of its worker."""

    config: Config
    worker: str
    slots: int
    abilities: Abilities


class Slot:
    """Its process starts when it is first needed. One thread at a time may use it, but any may `kill` it."""

    def __init__(self, name: str, setup: Setup) -> None:
        self.name, self._setup = name, setup
        self.last_used = time.monotonic()
        self._child: Child | None = None

    def start(self) -> Child:
        if not (self._child and self._child.alive):
            self._child = Child("its process", JOBS)
        return self._child

    def call(self, job: str, arguments: tuple[Any, ...], hear: Callable[..., None]) -> None:
        """Has the child do a job, and passes what it says meanwhile to `hear`. Raises `ChildError` if it is lost."""
        try:
            child = self.start()
        except OSError as error:
            raise ChildDied(f"its process could not start: {error}") from None
        try:
            child.call(f"{JOBS}:do", self.name, self._setup, job, arguments, answer=lambda news: hear(*news))
        finally:
            self.last_used = time.monotonic()

    def kill(self) -> None:
        """Safe at any moment: a commit is whole or not at all."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        if self._child:
            self._child.end()
