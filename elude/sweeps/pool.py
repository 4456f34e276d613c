"""Running a sweep's members side by side on this machine, a whole run to each core.

On Linux the runs go to forked processes: the learners' Python code never queues for one interpreter lock, kinds and
kernels that are loaded here need no loading there, and a crash fails one run alone. (A `ProcessPoolExecutor` would end
them all.) Elsewhere forking is unsafe, and they go to threads.
"""

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path

from elude.errors import EludeError
from elude.runs.driving import SECONDS_PER_BLOCK
from elude.sweeps.job import Job
from elude.sweeps.lanes import Lane, ProcessLane, ThreadLane, interrupts_held
from elude.sweeps.members import Outcome
from elude.sweeps.plan import Sweep
from elude.workers import Workers

SweepWatcher = Callable[[float, int], None]
"""Takes the share of the work that is done, and how many members have ended."""

SECONDS_TO_STOP = 1
SECONDS_TO_END = 10


def run_members(sweep: Sweep, folder: Path, cores: int, fork: bool, watch: SweepWatcher | None) -> list[Outcome]:
    """Saves each result in `folder`. A member that fails is recorded as failed, and the others carry on."""
    fork = fork and sys.platform == "linux" and not multiprocessing.current_process().daemon
    if fork:
        _warm_up(sweep)
    count = min(cores, sweep.size)
    lock = multiprocessing.get_context("fork").Lock() if fork else threading.Lock()
    pool = _Pool(Job(sweep, folder, count, cores, lock), ProcessLane if fork else ThreadLane, sweep.size)
    try:
        for number in range(count):
            pool.start(number)
        start = time.monotonic()
        while pool.lanes:
            pool.listen()
            if watch:
                watch(pool.job.progress, len(pool.outcomes))
            if fork and pool.lanes and time.monotonic() > start + SECONDS_PER_BLOCK:
                _load_statistics(sweep)
    finally:
        pool.job.stop()
        for lane in pool.lanes:
            lane.close(SECONDS_TO_STOP / count)
    return [pool.outcomes[number] for number in range(sweep.size)]


class _Pool:
    def __init__(self, job: Job, kind: type[Lane], size: int) -> None:
        self.job, self._kind, self._size = job, kind, size
        self.lanes: list[Lane] = []
        self.outcomes: dict[int, Outcome] = {}

    def start(self, number: int) -> None:
        self.job.latest[number] = -1
        with interrupts_held():
            self.lanes.append(self._kind(self.job, number))

    def listen(self) -> None:
        """Takes what the lanes have sent, waiting a moment for any of it."""
        wait([lane.pipe for lane in self.lanes], SECONDS_PER_BLOCK)
        for lane in [*self.lanes]:
            # The end of its pipe may never come, if a plug-in has forked too.
            alive = lane.alive
            if not (self._read(lane) and alive):
                self._close(lane)

    def _read(self, lane: Lane) -> bool:
        """Whether more may come."""
        while lane.pipe.poll():
            try:
                message = lane.pipe.recv()
            except (EOFError, OSError):
                return False
            if isinstance(message, Exception):
                raise message
            self.outcomes[message[0]] = message[1]
        return True

    def _close(self, lane: Lane) -> None:
        """Another takes the place of a lane that ended before the members did."""
        self.lanes.remove(lane)
        cause, latest = lane.close(SECONDS_TO_END), self.job.latest[lane.number]
        if latest < 0:
            raise EludeError(f"a process for the sweep's runs could not start: {cause}")
        if latest < self._size:
            if latest not in self.outcomes:
                self.outcomes[latest] = self.job.fail(latest, cause)
            self.start(lane.number)


def _warm_up(sweep: Sweep) -> None:
    """One iteration of each kind loads or compiles its kernel once, for all children. Outside code may crash."""
    for spec in sweep.specimens:
        if spec.is_ours:
            with suppress(Exception):  # the member itself will report it
                spec.problem.experiment(spec).advance(Workers(1), 0)


def _load_statistics(sweep: Sweep) -> None:
    """Importing what the table needs takes a moment, which is better spent while no core stands idle."""
    if len(sweep.seeds) > 1:
        import_module("scipy.special")
