"""Reusable threads that, unlike those of a `ThreadPoolExecutor`, do not keep an interrupted program from exiting."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from elude.core.parallel.cores import limit_this_thread

T = TypeVar("T")


class _Helper(Thread):
    def __init__(self) -> None:
        super().__init__(name="elude-helper", daemon=True)
        self.tasks = SimpleQueue[tuple[Future[Any], Callable[..., Any], tuple[Any, ...]] | None]()
        self.start()

    def run(self) -> None:
        while task := self.tasks.get():
            limit_this_thread()
            self._do(*task)
            del task

    def _do(self, future: Future[T], work: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        try:
            outcome = work(*arguments) if future.set_running_or_notify_cancel() else None
        except BaseException as error:
            _idle.append(self)
            future.set_exception(error)
        else:
            _idle.append(self)  # first, so that whoever waits for the outcome finds it there
            if future.running():
                future.set_result(outcome)  # type: ignore[arg-type]


_idle: list[_Helper] = []

os.register_at_fork(after_in_child=_idle.clear)


def submit(work: Callable[..., T], *arguments: Any) -> Future[T]:
    try:
        helper = _idle.pop()
    except IndexError:
        helper = _Helper()
    helper.tasks.put((future := Future[T](), work, arguments))
    return future


def end_idle() -> None:
    with suppress(IndexError):
        while helper := _idle.pop():
            helper.tasks.put(None)
            helper.join()
