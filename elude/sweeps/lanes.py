"""What runs a sweep's members one after another: a thread, or a forked process."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from elude.core.blame import place_in_dump
from elude.sweeps.job import Job


class ThreadLane:
    def __init__(self, job: Job, number: int) -> None:
        self.number = number
        self.pipe, theirs = multiprocessing.Pipe(duplex=False)
        self._thread = threading.Thread(target=job.serve, args=(number, theirs), name="elude-member")
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def close(self, patience: float) -> str:
        """Waits for its end, since no thread can be killed, and says why a member that it left unfinished failed."""
        self.pipe.close()
        self._thread.join()
        return "the run was interrupted"


class ProcessLane:
    def __init__(self, job: Job, number: int) -> None:
        self.number = number
        self.pipe, theirs = multiprocessing.Pipe(duplex=False)
        self._dump = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the lane)
        self._process = multiprocessing.get_context("fork").Process(target=self._serve, args=(job, theirs))
        with theirs, warnings.catch_warnings():
            # Threads of other code are no danger to a child that runs none of that code.
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            self._process.start()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def close(self, patience: float) -> str:
        """Kills it if it has not ended in `patience` seconds, and says why a member that it left unfinished failed."""
        self.pipe.close()
        self._process.join(patience)
        self._process.kill()
        self._process.join()
        with self._dump:
            self._dump.seek(0)
            place = place_in_dump(self._dump.read().decode(errors="replace"))
        status = self._process.exitcode or 0
        if status == -signal.SIGKILL:
            return "the run was killed, perhaps for lack of memory"
        cause = signal.strsignal(-status) if status < 0 else f"it exited with status {status}"
        return f"the run crashed: {cause}{place}"

    def _serve(self, job: Job, pipe: Connection) -> None:
        """Ctrl-C is the parent's business, and the child does not outlive that parent."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_leave_with_parent, daemon=True).start()
        faulthandler.enable(self._dump)
        gc.freeze()  # a collection would make it copy every page of the parent's objects
        job.serve(self.number, pipe)


Lane = ThreadLane | ProcessLane


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Ctrl-C during a fork would be lost, or leave a child untended."""
    held: list[int] = []
    in_main = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is not None
    usual = signal.signal(signal.SIGINT, lambda number, _: held.append(number)) if in_main else None
    try:
        yield
    finally:
        if in_main:
            signal.signal(signal.SIGINT, usual)
        if held:
            signal.raise_signal(signal.SIGINT)
