"""Running a sweep's members side by side on this machine, a whole run to each core.

On Linux the runs go to forked processes, so that the learners' Python code never queues for one interpreter lock, and
kinds and kernels that are loaded here need no loading there. Elsewhere forking is unsafe, and they go to threads.
"""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures import ThreadPoolExecutor as Threads
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing.sharedctypes import RawArray, RawValue
from pathlib import Path

import numpy as np

from elude.contracts import Block, Experiment
from elude.errors import EludeError
from elude.files.saved import save_result
from elude.plugins import explain
from elude.runs.driving import SECONDS_PER_BLOCK, drive
from elude.spec.model import Spec
from elude.statistics.measures import Measures
from elude.statistics.table import Member
from elude.sweeps.plan import Sweep
from elude.workers import Workers

SweepWatcher = Callable[[float, int], None]
"""Takes the share of the work that is done, and how many members have ended."""

WAITING_PER_CORE = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome(Member):
    """What stays in memory of a member. The rest of it is in its file."""

    cell: int
    seed: int
    digest: str | None = None
    error: str | None = None

    def file_in(self, folder: Path) -> Path:
        return folder / f"{self.id}.npz"


class _StoppedError(BaseException):
    pass


class _Job:
    """The sweep, and numbers in memory that forked processes share."""

    def __init__(self, sweep: Sweep, folder: Path) -> None:
        self.sweep, self.folder = sweep, folder
        self.progress = RawArray("d", sweep.size)
        self.threads_per_run = RawValue("i", 1)
        """0 tells the runs to stop."""

    def run(self, index: int, cell: int, seed: int) -> Outcome:
        workers = Workers(1)

        def watch(experiment: Experiment | None = None, block: Block | None = None) -> None:
            workers.threads = self.threads_per_run.value
            if not workers.threads:
                raise _StoppedError
            if experiment:
                self.progress[index] = experiment.iteration / experiment.iterations

        ended = partial(Outcome, f"cell-{cell}-seed-{seed}", cell=cell, seed=seed)
        watch()
        try:
            result = drive(self.sweep.member(cell, seed), workers, watch)
            measures = Measures(result.spec.problem.measures(result.summary))
        except Exception as error:
            return ended("failed", error=explain(error))
        finally:
            self.progress[index] = 1
        outcome = ended("finished", measures, digest=result.digest)
        save_result(result, outcome.file_in(self.folder))
        return outcome


def run_members(sweep: Sweep, folder: Path, cores: int, watch: SweepWatcher | None = None) -> list[Outcome]:
    """Saves each result in `folder`. A member that fails is recorded as failed, and the others carry on."""
    job = _Job(sweep, folder)
    outcomes: dict[int, Outcome] = {}
    places = enumerate(sweep.places())
    begun: dict[Future[Outcome], int] = {}
    executor, work = _executor(job, min(cores, sweep.size))
    try:
        while len(outcomes) < sweep.size:
            # The last few runs share out the cores that fall idle.
            job.threads_per_run.value = max(1, cores // (sweep.size - len(outcomes)))
            for index, place in islice(places, cores * WAITING_PER_CORE - len(begun)):
                with nullcontext() if index else _starting():
                    begun[executor.submit(work, index, *place)] = index
            for future in wait(begun, SECONDS_PER_BLOCK, FIRST_COMPLETED).done:
                outcomes[begun.pop(future)] = future.result()
            if watch:
                watch(float(np.frombuffer(job.progress).mean()), len(outcomes))
    except BrokenExecutor:
        raise EludeError("a process that ran members of the sweep died, perhaps for lack of memory") from None
    finally:
        job.threads_per_run.value = 0
        executor.shutdown(cancel_futures=True)
    return [outcomes[index] for index in range(sweep.size)]


@contextmanager
def _starting() -> Iterator[None]:
    """The first submission forks. Ctrl-C is held back meanwhile: it would be lost, or leave children untended."""
    held: list[int] = []
    in_main = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is not None
    usual = signal.signal(signal.SIGINT, lambda number, _: held.append(number)) if in_main else None
    try:
        with warnings.catch_warnings():
            # Threads of other code are no danger to a child that runs none of that code.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            yield
    finally:
        if in_main:
            signal.signal(signal.SIGINT, usual)
        if held:
            signal.raise_signal(signal.SIGINT)


def _executor(job: _Job, count: int) -> tuple[Executor, Callable[[int, int, int], Outcome]]:
    if count == 1 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        return Threads(count, "elude-member"), job.run
    _warm_up(job.sweep)
    return ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _adopt, (job,)), _run_adopted


def _warm_up(sweep: Sweep) -> None:
    """One iteration of each kind loads or compiles its kernel once, for all children and later sweeps."""
    stored = (cell.stored(sweep.seeds[0]) for cell in sweep.cells)
    for data in {(data["problem"]["kind"], data["learner"]["kind"]): data for data in stored}.values():
        with suppress(Exception):  # the member itself will report it
            spec = Spec.parse(data)
            spec.problem.experiment(spec).advance(Workers(1), 0)


_adopted: list[_Job] = []


def _adopt(job: _Job) -> None:
    """Starts a child. Ctrl-C is its parent's business, and it does not outlive that parent."""
    _adopted[:] = [job]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_adopted(index: int, cell: int, seed: int) -> Outcome:
    return _adopted[0].run(index, cell, seed)
