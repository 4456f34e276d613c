"""Taking runs back from workers that have gone. Every worker and every server does it, so none is special."""

import logging
import os
import socket
import threading
from collections.abc import Callable

from sqlalchemy import ColumnElement

from elude_store.database import Database, in_one_line, is_outage
from elude_store.scheduling import leases, workers

log = logging.getLogger(__name__)


def repeat(work: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    """Does `work` in a thread of its own until stopped, and logs a fault once however long it lasts."""

    def loop() -> None:
        fault = None
        while not stopping.is_set():
            try:
                work()
                if fault:
                    log.info("maintenance works again")
                fault = None
            except Exception as error:
                if fault != (fault := in_one_line(error)):
                    log.error("maintenance failed, and will keep trying: %s", fault, exc_info=not is_outage(error))
            stopping.wait(seconds)

    threading.Thread(target=loop, name="elude-maintenance", daemon=True).start()


def take_back(database: Database, which: ColumnElement[bool], cause: str) -> bool:
    """Whether there was any such run."""
    with database.write() as connection:
        expired = leases.expire(connection, which, cause)
    for run in expired:
        log.warning("run %s lost its worker and is now %s: %s", run.id, run.status, cause)
    return bool(expired)


def take_back_overdue(database: Database) -> None:
    with database.read() as connection:
        overdue = leases.any_overdue(connection)
    if overdue:
        take_back(database, leases.OVERDUE, "the worker fell silent, perhaps for lack of memory")


def succeed_the_dead(database: Database) -> None:
    """Lets a restart after a crash carry on at once. A wrong guess costs a run only its last moments, being fenced."""
    with database.read() as connection:
        neighbours = workers.on_host(connection, socket.gethostname())
    # In a container, the successor has the same process id.
    for worker in (worker for worker in neighbours if worker.pid == os.getpid() or not _exists(worker.pid)):
        take_back(database, leases.held_by_worker(worker.name), "the whole worker died, perhaps for lack of memory")
        with database.write() as connection:
            workers.remove(connection, worker.name)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
