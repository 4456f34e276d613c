"""Advancing an experiment in this process, such that Ctrl-C stops it at once."""

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, nullcontext

from elude.core.contracts import Block, Experiment, Setup
from elude.core.evaluator import Evaluator
from elude.core.parallel import host
from elude.core.parallel.cores import single_threaded_libraries
from elude.core.parallel.threads import submit

SECONDS_PER_BLOCK = 0.1


@contextmanager
def started(spec: Setup, evaluator: Evaluator) -> Iterator[Experiment]:
    """A fresh experiment. If the block is interrupted, the threads that work on it stop too."""
    with nullcontext() if spec.is_ours else single_threaded_libraries():
        try:
            yield spec.problem.experiment(spec)
        except BaseException:
            evaluator.stop()
            raise


def advance(experiment: Experiment, evaluator: Evaluator, seconds: float = SECONDS_PER_BLOCK) -> Block:
    """Python hears Ctrl-C only in its main thread and outside compiled code, so that thread just waits if it can.

    Other outside code may need the caller's thread, as a profiler or a debugger does. A child is simply killed.
    """
    in_main = threading.current_thread() is threading.main_thread() and not (sys.getprofile() or sys.gettrace())
    if host.is_child() or not (in_main and experiment.spec.thread_safe):
        return experiment.advance(evaluator, seconds)
    future = submit(experiment.advance, evaluator, seconds)
    while not wait([future], 2 * SECONDS_PER_BLOCK).done:  # The signal may have gone to another thread.
        continue
    return future.result()


class WorkClock:
    """Seconds, like `time.monotonic`, but it stands still while this process compiles or loads a kernel."""

    def __init__(self) -> None:
        self.set_aside = 0.0

    def __call__(self) -> float:
        return time.monotonic() - self.set_aside


working_time = WorkClock()
