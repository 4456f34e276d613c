"""Running a sweep's members side by side on this machine, a whole run to each core.

The runs go to child processes, so that the learners' Python code never queues for one interpreter lock and a crash
fails one run alone. They are forks where that is safe. Otherwise they are fresh, and kept for the next sweep.
"""

import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from elude.core.contracts import Json
from elude.core.driving import SECONDS_PER_BLOCK, advance, started
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator
from elude.core.parallel import forking
from elude.core.parallel.child import Child, ChildDied, ChildError
from elude.core.parallel.cores import single_threaded_libraries
from elude.results.output import Place
from elude.results.saving import RunFiles
from elude.results.sweep import Outcome
from elude.running import job
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep

log = logging.getLogger(__name__)

SweepWatcher = Callable[[float, int], None]
"""Takes the share of the work that is done, and how many members have ended."""

IDLE_SECONDS = 300


def run_members(
    sweep: Sweep,
    members: Mapping[Place, RunFiles],
    outcomes: dict[Place, Outcome],
    cores: int,
    children: bool,
    watch: SweepWatcher | None,
) -> None:
    """Runs and saves those that `outcomes` lacks, and adds them to it. If one fails, the others carry on."""
    if len(outcomes) < len(members):
        pool = _Pool(sweep, members, outcomes, cores, watch)
        if children:
            pool.run_in_children()
        pool.run_here()


class _Pool:
    def __init__(
        self,
        sweep: Sweep,
        members: Mapping[Place, RunFiles],
        outcomes: dict[Place, Outcome],
        cores: int,
        watch: SweepWatcher | None,
    ) -> None:
        self._sweep, self._members, self._outcomes, self._cores, self._watch = sweep, members, outcomes, cores, watch
        self._waiting = deque(place for place in members if place not in outcomes)
        self._progress: dict[Place, float] = {}
        self._busy: dict[Child, Place | None] = {}
        """With None while it gets ready."""
        self._rested: list[Child] = []
        self._surroundings: bytes | None = None
        """What a child must be sent, unless it is a fork."""
        self._obstacle: Exception | None = None

    def run_here(self) -> None:
        """Runs whatever no child has taken."""
        if self._waiting and self._obstacle:
            log.warning("the sweep runs in this process, since a child process cannot run it: %s", self._obstacle)

        def report(place: Place, progress: float) -> int:
            threads = self._note(place, progress)
            self._show()
            return threads

        for place in self._waiting:
            self._end(place, job.run(*self._order(place, self._cores), partial(report, place)))
            self._show()

    def run_in_children(self) -> None:
        """Does with fewer children if the system allows no more, and with none if none can be had."""
        if forking.is_safe(for_outside_code=not self._sweep.is_ours):
            _warm_up(self._sweep)
            with single_threaded_libraries():  # once, for all of them
                return self._tend()
        try:
            self._surroundings = job.surroundings(self._sweep)
        except EludeError as error:
            self._obstacle = error
            return None
        self._rested = _kept.take()
        self._tend()
        return _kept.keep(self._rested)

    def _tend(self) -> None:
        try:
            for _ in range(min(self._cores, len(self._waiting))):
                self._hire()
            while self._busy:
                ready: list[Any] = wait(list[Any](self._busy), SECONDS_PER_BLOCK)
                for child in [child for child in self._busy if child in ready or not child.alive]:
                    self._hear(child)
                self._show()
        finally:
            for child in self._busy:
                child.kill()
            for child in self._busy:
                child.end()

    def _hire(self) -> None:
        try:
            child = self._rested.pop() if self._rested else Child("the run", fork=self._surroundings is None)
        except OSError as error:
            self._obstacle = error
        else:
            self._busy[child] = None
            child.begin(job.get_ready, sys.path, self._surroundings)

    def _hear(self, child: Child) -> None:
        place = self._busy[child]
        try:
            if not (reply := child.receive(place and partial(self._note, place))):
                return
        except ChildError as error:
            del self._busy[child]
            if place is None:
                self._obstacle = error
            elif isinstance(error, ChildDied):
                self._end(place, Outcome.failed(*place, str(error)))
                if self._waiting:
                    self._hire()
            else:  # such as a full disk
                raise
            return
        if place:
            self._end(place, reply[0])
        if self._waiting:
            place = self._busy[child] = self._waiting.popleft()
            child.begin(job.run, *self._order(place, self._threads()))
        else:
            del self._busy[child]
            self._rested.append(child)

    def _order(self, place: Place, threads: int) -> tuple[Json, int, RunFiles, int]:
        cell, seed = place
        return self._sweep.cells[cell].stored(seed), cell, self._members[place], threads

    def _threads(self) -> int:
        """The last few runs share out the cores that fall idle."""
        return max(1, self._cores // max(1, len(self._busy)))

    def _note(self, place: Place, progress: float) -> int:
        self._progress[place] = progress
        return self._threads()

    def _end(self, place: Place, outcome: Outcome) -> None:
        self._progress.pop(place, None)
        files = self._members[place]
        if outcome.error is not None:
            files.save_failure(Spec.stored(self._sweep.cells[outcome.cell].stored(outcome.seed)), outcome.error)
        self._outcomes[place] = replace(outcome, saved_as=files.name)

    def _show(self) -> None:
        if self._watch:
            ended = len(self._outcomes)
            self._watch((ended + sum(self._progress.values())) / len(self._members), ended)


def _warm_up(sweep: Sweep) -> None:
    """One iteration of each kind loads or compiles its kernel once, for all forks. Outside code may crash."""
    for spec in sweep.specimens:
        if spec.is_ours:
            # A failure is left for the member to report.
            with suppress(Exception), started(spec, evaluator := Evaluator(1)) as experiment:
                advance(experiment, evaluator, 0)


class _Kept:
    """Fresh children between sweeps. They serve again only where a new one would start out the same."""

    def __init__(self) -> None:
        self._children: dict[str, list[Child]] = {}
        self._expiry = threading.Timer(0, int)

    def take(self) -> list[Child]:
        self._expiry.cancel()
        children = self._children.pop(self._key(), [])
        self._children.clear()
        return [child for child in children if child.alive]

    def keep(self, children: list[Child]) -> None:
        for child in children:
            with suppress(ChildError):
                if child.call(job.is_reusable):
                    self._children.setdefault(self._key(), []).append(child)
        self._expiry = threading.Timer(IDLE_SECONDS, self._children.clear)
        self._expiry.daemon = True
        self._expiry.start()

    @staticmethod
    def _key() -> str:
        return repr((sorted(os.environ.items()), Path.cwd(), sys.path))


_kept = _Kept()
