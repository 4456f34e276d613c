"""Taking one experiment from its start to its end, in this process."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, nullcontext

from elude import kinds
from elude.contracts import Block, Experiment
from elude.core import host
from elude.core.cores import single_threaded_libraries
from elude.core.threads import submit
from elude.metrics import as_columns
from elude.runs.result import Result
from elude.spec.model import Spec
from elude.workers import Workers

Watcher = Callable[[Experiment, Block], None]

SECONDS_PER_BLOCK = 0.1


@contextmanager
def started(spec: Spec, workers: Workers) -> Iterator[Experiment]:
    """A fresh experiment. If the block is interrupted, the threads that work on it stop too."""
    with nullcontext() if spec.is_ours else single_threaded_libraries():
        try:
            yield spec.problem.experiment(spec)
        except BaseException:
            workers.stop()
            raise


def advance(experiment: Experiment, workers: Workers, seconds: float = SECONDS_PER_BLOCK) -> Block:
    """Python hears Ctrl-C only in its main thread and outside compiled code, so that thread just waits if it can.

    Other outside code may need the caller's thread, as a profiler or a debugger does. A child is simply killed.
    """
    spec = experiment.spec
    thread_safe = kinds.problems.is_ours(spec.problem.kind) or getattr(spec.problem, "releases_gil", False)
    in_main = threading.current_thread() is threading.main_thread() and not (sys.getprofile() or sys.gettrace())
    if host.is_child() or not (in_main and thread_safe and kinds.learners.is_ours(spec.learner.kind)):
        return experiment.advance(workers, seconds)
    future = submit(experiment.advance, workers, seconds)
    while not wait([future], 2 * SECONDS_PER_BLOCK).done:  # The signal may have gone to another thread.
        continue
    return future.result()


def drive(spec: Spec, workers: Workers, watch: Watcher | None = None) -> Result:
    blocks = []
    with started(spec, workers) as experiment:
        while not experiment.finished:
            blocks.append(advance(experiment, workers))
            if watch:
                watch(experiment, blocks[-1])
    return Result(
        spec,
        as_columns(experiment.columns, [block.rows for block in blocks]),
        [event for block in blocks for event in block.events],
        {iteration: strategy for block in blocks for iteration, strategy in block.strategies.items()},
        experiment.save(),
    )
