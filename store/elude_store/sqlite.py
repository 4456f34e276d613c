"""SQLite's connections, its log and its file."""

import fcntl
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from elude.core.errors import EludeError

log = logging.getLogger(__name__)

OLDEST = (3, 34)
BUSY_SECONDS = 30
KEPT_LOG_BYTES = 2**26
_INCREMENTAL = 2


def check_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        raise EludeError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and elude needs {OLDEST[0]}.{OLDEST[1]} or later; use a "
            "Python that brings its own, as conda's and uv's do, or set ELUDE_DATABASE_URL to a Postgres"
        )


def prepare(for_slot: bool, connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `begin` begins transactions
    connection.execute("PRAGMA secure_delete = FAST")  # Debian's default would overwrite all that is deleted, twice
    connection.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")
    if for_slot:  # the worker's main process commits every second, and so empties the log long before this
        connection.execute("PRAGMA wal_autocheckpoint = 16000")
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When processes create the file together, this statement does not wait for its lock.
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def begin(connection: Connection, durable: bool, orphans: bool) -> None:
    for name, value in (("synchronous", "FULL" if durable else "NORMAL"), ("foreign_keys", not orphans)):
        if connection.info.get(name) != value:
            pragma(connection, f"{name} = {value}")
            connection.info[name] = value
    # Taking the lock only at the first write would ignore the busy timeout.
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def pragma(connection: Connection, text: str) -> Any:
    """The first value of its answer. It goes straight to the driver, which is quicker and takes it to its end."""
    driver: Any = connection.connection.driver_connection
    try:
        rows = driver.execute(f"PRAGMA {text}").fetchall()
    except sqlite3.DatabaseError as error:
        raise OperationalError(text, None, error) from None
    return rows[0][0] if rows and rows[0] else None


def pages(connection: Connection) -> int:
    return pragma(connection, "page_count")


def size(connection: Connection) -> int:
    """In bytes, once the log is emptied."""
    return pages(connection) * pragma(connection, "page_size")


def empty_log(connection: Connection) -> bool:
    """Gives the log's space back, unless a reader still needs it. Writers wait while it waits, so that is brief."""
    pragma(connection, "wal_checkpoint(PASSIVE)")
    pragma(connection, "busy_timeout = 100")
    try:
        return not pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        pragma(connection, f"busy_timeout = {BUSY_SECONDS * 1000}")


def lacks_room(error: OperationalError) -> bool:
    """A spent quota comes as an I/O error."""
    return getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))


def make_shrinkable(connection: Connection, path: Path) -> None:
    """A file can give space back only if it was written so. One of 0.2.0 was not, and is rewritten once."""
    if pragma(connection, "auto_vacuum") == _INCREMENTAL:
        return
    with one_at_a_time(path):
        pragma(connection, "user_version")  # reading anything brings the next answer up to date
        if pragma(connection, "auto_vacuum") == _INCREMENTAL:
            return
        if size(connection) > KEPT_LOG_BYTES:
            log.info("rewriting %s once, so that deleting gives space back; this may take a while", path)
        try:
            pragma(connection, "auto_vacuum = INCREMENTAL")
            connection.exec_driver_sql("VACUUM")
        except OperationalError as error:
            log.warning("%s cannot shrink until a start has room and time to rewrite it: %s", path, error.orig)
        empty_log(connection)


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """For long work on the database at `path`, in all processes. It holds up no ordinary writer."""
    # The folder, since closing the file itself would drop SQLite's own locks on it.
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
