"""Letting a program tidy up before a signal ends it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 20
"""Then it ends all the same, since outside code or a finalizer may have swallowed the exception."""


class Stopped(BaseException):
    """A signal came that is going to end this process."""


@contextmanager
def tidying_before_death() -> Iterator[None]:
    """A signal that would end the process at once first unwinds this block. Those with a handler are left alone."""
    in_main = threading.current_thread() is threading.main_thread()
    fatal = [each for each in (signal.SIGTERM, signal.SIGINT) if in_main and signal.getsignal(each) == signal.SIG_DFL]
    owner, received, overdue = os.getpid(), list[int](), threading.Event()

    def die(number: int) -> None:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def insist(number: int) -> None:
        overdue.set()
        os.kill(owner, number)

    def unwind(number: int, _: object) -> None:
        if overdue.is_set() or os.getpid() != owner:
            die(number)
        if not received:
            received.append(number)
            threading.Timer(PATIENCE_SECONDS, insist, [number]).start()
            raise Stopped

    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            die(received[0])
