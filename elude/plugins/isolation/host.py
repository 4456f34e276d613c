"""The main loop of a child process that runs outside code for a server."""

import faulthandler
import os
import pickle
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

from elude.core.blame import explain
from elude.errors import InputError, SpecError
from elude.plugins.isolation import hosted
from elude.plugins.isolation.limits import MEMORY_VARIABLE, gigabytes


class Host:
    def __init__(self, connection: Connection, dump: int) -> None:
        self._connection, self._dump = connection, dump
        self._deadline = 0.0

    def serve(self) -> None:
        while True:
            work, arguments, seconds = self._connection.recv()
            self._allow(seconds)
            try:
                reply = pickle.dumps(("result", work(*arguments)))
            except InputError as error:
                plain = SpecError(*error.faults) if isinstance(error, SpecError) else InputError(str(error))
                reply = pickle.dumps(("refusal", plain))
            except BaseException as error:
                traceback.print_exc()
                limit = f"; its memory is limited to {gigabytes():g} GB, which {MEMORY_VARIABLE} sets"
                reply = pickle.dumps(("failure", explain(error) + limit * isinstance(error, MemoryError)))
            faulthandler.cancel_dump_traceback_later()
            self._connection.send_bytes(reply)

    def ask(self, question: object) -> Any:
        """Asks the server in the middle of a call. The clock stands still meanwhile."""
        faulthandler.cancel_dump_traceback_later()
        left = self._deadline - time.monotonic()
        with _ending_if_abandoned():
            self._connection.send(("question", question))
            answer = self._connection.recv()
        self._allow(max(left, 1e-3))
        return answer

    def _allow(self, seconds: float) -> None:
        # This timer needs no interpreter lock, so it also ends a hang inside compiled code.
        self._deadline = time.monotonic() + seconds
        faulthandler.dump_traceback_later(seconds, file=self._dump, exit=True)


@contextmanager
def _ending_if_abandoned() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        os.killpg(0, signal.SIGKILL)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)


def _limit_memory() -> None:
    """Counts what it may write to. A limit on all addresses would stop libraries that merely reserve some."""
    present, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and (present == resource.RLIM_INFINITY or present > gigabytes() * 1e9):
        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes() * 1e9), ceiling))


def main() -> None:
    connection, dump = map(int, sys.argv[1:])
    faulthandler.enable(dump)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    threading.Thread(target=_die_with, args=[os.getppid()], daemon=True).start()
    _limit_memory()
    host = Host(Connection(connection), dump)
    hosted.session.ask = host.ask
    with _ending_if_abandoned():
        host.serve()


if __name__ == "__main__":
    main()
