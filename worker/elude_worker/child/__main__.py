"""The main loop of a slot's process. `elude_worker.slots` is the other side."""

import faulthandler
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from sqlalchemy.exc import DBAPIError

from elude.plugins import isolate
from elude_store.database import in_one_line
from elude_worker.child.runner import Runner
from elude_worker.logs import start_logging
from elude_worker.slots import STOP_SIGNALS


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    # Stopping is the main process's business. An ignored signal would stay ignored in whatever a plug-in starts.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    faulthandler.enable()
    start_logging()
    isolate()

    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    name, setup = parent.recv()
    runner = Runner(name, setup, tell=lambda *news: parent.send(news))
    gc.freeze()
    while True:
        job, arguments = parent.recv()
        try:
            getattr(runner, job)(*arguments)
        except DBAPIError as error:
            parent.send(("outage", in_one_line(error)))
        parent.send(None)
        if not runner.database.is_sqlite:  # so an idle slot holds no connection, and none goes stale
            runner.database.engine.dispose()


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main()
