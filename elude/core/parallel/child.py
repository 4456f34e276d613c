"""A child process that makes calls for this one. `elude.core.parallel.host` is the other side."""

import os
import pickle
import signal
import subprocess
import sys
import time
import warnings
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

from elude.core.blame import place_in_dump
from elude.core.errors import EludeError
from elude.core.parallel import host
from elude.core.parallel.cores import single_threaded_environment

T = TypeVar("T")
Answerer = Callable[[Any], Any]

GRACE_SECONDS = 3.0
"""A child ends itself at its limit, which records where it was. After this much more, it is killed."""
POLL_SECONDS = 0.1


class ChildError(EludeError):
    """A call raised an exception in the child."""


class ChildDied(ChildError):
    """The child crashed, exited or was killed."""


class ChildTimeout(ChildDied):
    def __init__(self, subject: str, place: str) -> None:
        super().__init__(f"{subject} ran out of time{place}")
        self.place = place


class Child:
    """Makes one call at a time. It is ended by its first failure, which may have left it in any state.

    It also ends with this object and with this process, and takes along whatever it has started. Ctrl-C does not reach
    it. One thread at a time may use it, but any may `kill` it.
    """

    def __init__(self, subject: str, *modules: str, fork: bool = False) -> None:
        """`subject` names it in messages. It imports `modules` at once. Ask `forking.is_safe` before a `fork`."""
        self.subject = subject
        self._seconds: float | None = None
        self._handles = ExitStack()
        _children.add(self)
        try:
            self._connection, connection = Pipe()
            self._handles.enter_context(self._connection)
            with connection:
                self._lifeline, lifeline = os.pipe()
                self._handles.callback(os.close, self._lifeline)
                with os.fdopen(lifeline, "wb"):
                    self._process = (_Fork if fork else _spawn)(connection.fileno(), lifeline, *modules)
        except BaseException:
            self._handles.close()
            raise
        os.set_blocking(self._lifeline, False)
        self.end = weakref.finalize(self, _end, os.getpid(), self._process, self._handles)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def fileno(self) -> int:
        """Readable when `receive` would not wait."""
        return self._connection.fileno()

    def kill(self) -> None:
        _kill(self._process)

    def call(
        self, work: Callable[..., T] | str, *arguments: Any, limit: float | None = None, answer: Answerer | None = None
    ) -> T:
        """Has it call `work`, a function or its "module:name", for at most `limit` seconds.

        `answer` gets what the child passes to `host.ask` and `host.tell` meanwhile. Its time does not count.
        """
        self.begin(work, *arguments, limit=limit)
        while not (reply := self.receive(answer)):
            continue
        return reply[0]

    def begin(self, work: Callable[..., Any] | str, *arguments: Any, limit: float | None = None) -> None:
        """The first half of `call`, for those who tend several children."""
        self._seconds = limit
        self._send((work, arguments, limit))

    def receive(self, answer: Answerer | None = None) -> tuple[Any] | None:
        """Waits for one message, and gives the call's result in a tuple if that is what came."""
        try:
            kind, value = self._decode(self._next())
            if kind == "failure":
                raise ChildError(value)
            if answer and kind in {"question", "news"}:
                reply = answer(value)
                if kind == "question":
                    self._send(reply)
        except BaseException:
            self.end()
            raise
        if kind == "refusal":
            raise value
        return (value,) if kind == "result" else None

    def _decode(self, message: bytes) -> Any:
        return pickle.loads(message)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # `receive` will say why
            self._connection.send(message)

    def _next(self) -> bytes:
        deadline = time.monotonic() + (self._seconds or float("inf")) + GRACE_SECONDS
        with suppress(EOFError, OSError):
            # Processes that the child forked may hold the connection open after it has died.
            while not self._connection.poll(POLL_SECONDS) and self.alive:
                if time.monotonic() > deadline:
                    raise ChildTimeout(self.subject, "")
            if self._connection.poll():
                return self._connection.recv_bytes()
        raise self._fate()

    def _fate(self) -> ChildDied:
        deadline, dump = time.monotonic() + GRACE_SECONDS, ""
        while self.alive and time.monotonic() < deadline:
            time.sleep(0.005)
        if self.end.alive:
            with suppress(BlockingIOError):
                dump = os.read(self._lifeline, 2**16).decode(errors="replace")
        self.end()
        status, place = self._process.wait(), place_in_dump(dump)
        if dump.startswith("Timeout"):
            return ChildTimeout(self.subject, place)
        if status == -signal.SIGKILL:
            return ChildDied(f"{self.subject} was killed, perhaps for lack of memory")
        if not place:  # The fault may be ours, and then this is all there is to go by.
            sys.stderr.write(dump)
        cause = signal.strsignal(-status) if status < 0 else f"it exited with status {status}"
        return ChildDied(f"{self.subject} crashed: {cause}{place}")


def _spawn(connection: int, lifeline: int, *modules: str) -> "subprocess.Popen[bytes]":
    # -P keeps the working folder's modules out.
    command = [sys.executable, "-P", "-c", "from elude.core.parallel.host import main; main()"]
    return subprocess.Popen(
        [*command, *map(str, (os.getpid(), connection, lifeline)), *modules],
        stdin=subprocess.DEVNULL,
        pass_fds=(connection, lifeline),
        process_group=0,
        env=os.environ | single_threaded_environment(),
    )


class _Fork:
    """A copy of this process, with as much of `Popen` as is needed here."""

    returncode: int | None = None

    def __init__(self, connection: int, lifeline: int, *modules: str) -> None:
        parent = os.getpid()
        host.flush()
        # Ctrl-C or SIGTERM during a fork would be lost, or reach the child before it has left our group.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            with warnings.catch_warnings(action="ignore"):  # about threads, which the caller has judged
                self.pid = os.fork()
            if not self.pid:
                try:
                    os.setpgid(0, 0)
                    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                    host.serve(parent, connection, lifeline, *modules)
                finally:
                    os._exit(1)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def poll(self, wait: bool = False) -> int | None:
        if self.returncode is None:
            try:
                ended, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            except ChildProcessError:  # The program ignores SIGCHLD, which loses the status.
                ended, status = self.pid, 0
            self.returncode = os.waitstatus_to_exitcode(status) if ended else None
        return self.returncode

    def wait(self) -> int:
        return self.poll(wait=True) or 0


def _kill(process: "subprocess.Popen[bytes] | _Fork") -> None:
    """Once it has been waited for, its number may be another process's."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)


def _end(owner: int, process: "subprocess.Popen[bytes] | _Fork", handles: ExitStack) -> None:
    if os.getpid() == owner:
        _kill(process)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    handles.close()


_children = weakref.WeakSet[Child]()


def _let_go() -> None:
    """A fork that kept these handles would keep the children from noticing their parent's end."""
    for child in _children:
        child._handles.close()


os.register_at_fork(after_in_child=_let_go)
