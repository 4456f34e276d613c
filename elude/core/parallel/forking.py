"""Whether this process can be forked, which takes milliseconds where a fresh child takes most of a second.

A fork has none of the other threads, so it would wait for ever for a lock that one held, or for OpenMP's pool.
"""

import os
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress

from elude.core.blame import STANDARD_LIBRARY, Frame
from elude.core.parallel import threads

NOTEBOOK = {"IPython", "ipykernel", "debugpy", "tornado", "tqdm", "zmq"}
"""Packages whose threads are in any notebook, and hold nothing that elude's own code needs."""


def is_safe(for_outside_code: bool) -> bool:
    """Outside code may rely on any thread. Ours relies on none, but shares locks with those that compute or import."""
    if sys.platform != "linux":  # The system's own libraries on macOS do not survive it.
        return False
    threads.end_idle()
    others = [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    if for_outside_code:
        return not others and _threads_after_a_fork() == 1
    codes = (frame.f_code for top in others for frame, _ in traceback.walk_stack(top))
    return all(_is_harmless(Frame(code.co_filename, 0, code.co_name)) for code in codes)


def _is_harmless(frame: Frame) -> bool:
    return frame.package in NOTEBOOK if frame.package else frame.file.startswith(STANDARD_LIBRARY)


def _threads_after_a_fork() -> int:
    """OpenBLAS has threads as soon as NumPy is imported, but it ends them for a fork, so those do not count."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])  # a fork would lose them
    try:
        with warnings.catch_warnings(action="ignore"):
            if not (pid := os.fork()):
                os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    with suppress(ChildProcessError):  # if the program ignores SIGCHLD
        os.waitpid(pid, 0)
    return len(os.listdir("/proc/self/task"))  # noqa: PTH208
