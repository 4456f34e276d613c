"""A sweep's members as work that threads or forked processes help themselves to."""

from contextlib import AbstractContextManager, closing, suppress
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import RawArray, RawValue
from pathlib import Path
from typing import Any

import numpy as np

from elude.contracts import Block, Experiment
from elude.files.saved import save_result
from elude.plugins import explain
from elude.runs.driving import drive
from elude.sweeps.members import Outcome, file_of
from elude.sweeps.plan import Sweep
from elude.workers import Workers


class _Stopped(BaseException):
    pass


class Job:
    """Members are numbered in the order of `Sweep.places`. The numbers in here are in memory that forks share."""

    def __init__(self, sweep: Sweep, folder: Path, lanes: int, cores: int, lock: AbstractContextManager[Any]) -> None:
        self._sweep, self._folder, self._cores, self._lock = sweep, folder, cores, lock
        self._places = list(sweep.places())
        self._taken, self._ended, self._stopped = (RawValue("i") for _ in range(3))
        self._progress = RawArray("d", sweep.size)
        self.latest = RawArray("i", lanes)
        """By lane, the member that it took last."""

    @property
    def progress(self) -> float:
        return float(np.frombuffer(self._progress).mean())

    def stop(self) -> None:
        self._stopped.value = 1

    def serve(self, lane: int, pipe: Connection) -> None:
        """Runs members until none is left, and sends the number and outcome of each. Any other error goes alone."""
        with closing(pipe), suppress(_Stopped, BrokenPipeError):
            try:
                while (number := self._take(lane)) < self._sweep.size:
                    pipe.send((number, self._run(number)))
            except Exception as error:  # such as a full disk
                pipe.send(error)

    def fail(self, number: int, error: str) -> Outcome:
        self._end(number)
        return Outcome.failed(*self._places[number], error)

    def _take(self, lane: int) -> int:
        with self._lock:
            self.latest[lane] = number = int(self._taken.value)
            self._taken.value += 1
        return number

    def _end(self, number: int) -> None:
        self._progress[number] = 1
        with self._lock:
            self._ended.value += 1

    def _threads(self) -> int:
        """The last few runs share out the cores that fall idle."""
        if self._stopped.value:
            raise _Stopped
        return max(1, self._cores // max(1, self._sweep.size - int(self._ended.value)))

    def _run(self, number: int) -> Outcome:
        workers, (cell, seed) = Workers(self._threads()), self._places[number]

        def watch(experiment: Experiment, _: Block) -> None:
            workers.threads = self._threads()
            self._progress[number] = experiment.iteration / experiment.iterations

        try:
            result = drive(self._sweep.member(cell, seed), workers, watch)
            outcome = Outcome.of(result, cell)
        except (Exception, SystemExit) as error:
            return self.fail(number, explain(error))
        save_result(result, file_of(outcome.id, self._folder))
        self._end(number)
        return outcome
