"""The main loop of a child process, and what a call can do there. `elude.core.parallel.child` is the other side."""

import faulthandler
import fcntl
import os
import pickle
import pkgutil
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from elude.core.blame import explain
from elude.core.errors import EludeError, InputError, SpecError


class _Host:
    connection: Connection
    lifeline: int
    """A pipe that only the parent reads. `faulthandler` writes there, and its closing means that the parent is gone."""
    deadline: float | None


def is_child() -> bool:
    return hasattr(_Host, "connection")


def tell(news: object) -> None:
    _or_end(_Host.connection.send, ("news", news))


def ask(question: object) -> Any:
    """Waits for the parent's answer. The clock stands still meanwhile."""
    left = _Host.deadline and max(_Host.deadline - time.monotonic(), 1e-3)
    _allow(None)
    _or_end(_Host.connection.send, ("question", question))
    answer = _or_end(_Host.connection.recv)
    _allow(left)
    return answer


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    parent, connection, lifeline = map(int, sys.argv[1:4])
    serve(parent, connection, lifeline, *sys.argv[4:])


def serve(parent: int, connection: int, lifeline: int, *modules: str) -> NoReturn:
    _Host.connection, _Host.lifeline, _Host.deadline = Connection(connection), lifeline, None
    for descriptor in (connection, lifeline):
        os.set_inheritable(descriptor, False)
    _end_with(parent)
    faulthandler.enable(lifeline)
    signal.set_wakeup_fd(-1)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for module in modules:
        import_module(module)
    while True:
        reply = _reply(_or_end(_Host.connection.recv_bytes))
        _allow(None)
        flush()
        _or_end(_Host.connection.send_bytes, reply)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):  # absent, broken or closed
            stream.flush()


def _reply(request: bytes) -> bytes:
    try:
        work, arguments, seconds = pickle.loads(request)
        _allow(seconds)
        return pickle.dumps(("result", (pkgutil.resolve_name(work) if isinstance(work, str) else work)(*arguments)))
    except InputError as error:
        plain = SpecError(*error.faults) if isinstance(error, SpecError) else InputError(str(error))
        return pickle.dumps(("refusal", plain))
    except BaseException as error:
        if not isinstance(error, EludeError):
            traceback.print_exc()
        return pickle.dumps(("failure", explain(error)))


def _allow(seconds: float | None) -> None:
    """This timer needs no interpreter lock, so it also ends a hang inside compiled code."""
    if seconds:
        faulthandler.dump_traceback_later(seconds, file=_Host.lifeline, exit=True)
    elif _Host.deadline:
        faulthandler.cancel_dump_traceback_later()
    _Host.deadline = seconds and time.monotonic() + seconds


def _end_with(parent: int) -> None:
    """Has the system signal our group when the lifeline closes. A thread would need the interpreter's lock."""
    signal.signal(signal.SIGIO, _end)
    if sys.platform == "linux":
        fcntl.fcntl(_Host.lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(_Host.lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(_Host.lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    if os.getppid() != parent:
        _end()


def _or_end(exchange: Callable[..., Any], *message: object) -> Any:
    try:
        return exchange(*message)
    except (EOFError, OSError):
        _end()


def _end(*_: object) -> None:
    os.killpg(0, signal.SIGKILL)
