"""Connections and transactions that behave alike on SQLite and Postgres."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Double, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from elude.core.errors import EludeError, InputError
from elude_store import migrations

BUSY_SECONDS = 30
DRIVERS = {"sqlite": "sqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}


class now(FunctionElement[float]):
    """The database's clock, the one clock that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM clock_timestamp()) AS double precision)"


def to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _prepare_sqlite(for_slot: bool, connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `Database` begins transactions itself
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


def _address(url: str) -> URL:
    """The message never quotes `url`, which may hold a password."""
    with suppress(ArgumentError, KeyError, ValueError):
        address = make_url(url)
        address = address.set(drivername=DRIVERS[address.get_backend_name()])
        in_memory = address.drivername == "sqlite" and (address.host or address.database in {None, "", ":memory:"})
        if not in_memory and "@" not in f"{address.host}{'' if address.drivername == 'sqlite' else address.database}":
            return address
    raise InputError(
        "ELUDE_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME, "
        "with any of @ : / % in the password percent-encoded"
    )


def _postgres_options(address: URL) -> dict[str, Any]:
    # A process that is frozen inside a commit must not keep its run locked.
    options = f"-c idle_in_transaction_session_timeout=5s {address.query.get('options', '')}"
    # A host that vanishes must not keep a process waiting.
    patience = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
    unless_given = {name: value for name, value in patience.items() if name not in address.query}
    return unless_given | {"options": options, "client_encoding": "utf8", "application_name": "elude"}


def is_outage(error: BaseException) -> bool:
    """Whether the database is away, busy or full, which is no fault of the work that met it."""
    lost = isinstance(error, DBAPIError) and error.connection_invalidated
    return lost or isinstance(error, OperationalError | InterfaceError)


def in_one_line(error: BaseException) -> str:
    cause = getattr(error, "orig", error)
    hint = "; the disk may be full" if getattr(cause, "sqlite_errorname", "").startswith("SQLITE_IOERR") else ""
    return str(cause).partition("\n")[0] + hint


class Database:
    def __init__(self, url: str, for_slot: bool = False) -> None:
        """A slot's time is a run's, so it neither pings Postgres nor, as a rule, waits for the disk."""
        address = _address(url)
        self.is_sqlite = address.drivername == "sqlite"
        on_server = f"{address.database or address.username} on {address.host or 'this machine'}:{address.port or 5432}"
        self.place = str(address.database) if self.is_sqlite else on_server
        """Where it is, fit for a log."""
        self.engine = create_engine(
            address,
            connect_args={"timeout": BUSY_SECONDS} if self.is_sqlite else _postgres_options(address),
            pool_pre_ping=not (for_slot or self.is_sqlite),
            max_overflow=-1 if self.is_sqlite else 15,
            hide_parameters=True,
            json_serializer=to_json,
            json_deserializer=orjson.loads,
        )
        # SQLite's own waiting sleeps in long steps and is unfair, so this process's writers queue here first.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            event.listen(self.engine, "connect", partial(_prepare_sqlite, for_slot))

    def migrate(self) -> None:
        """Brings the schema up to date. Any number of processes may do so at once."""
        try:
            with self.write() as connection:
                migrations.upgrade(connection)
        except DBAPIError as error:
            raise EludeError(f"cannot open the database {self.place}: {in_one_line(error)}") from None

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1").close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees the latest commit, and which holds no transaction open."""
        with self.engine.connect() as connection:
            yield connection if self.is_sqlite else connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def write(self, durable: bool = True, orphans: bool = False) -> Iterator[Connection]:
        """A transaction. One that is not `durable` may be undone, whole, by a power cut: fine for work we can redo.

        With `orphans`, SQLite takes results of runs that it does not have.
        """
        with self._one_writer, self.engine.begin() as connection:
            if self.is_sqlite:
                for name, value in (("synchronous", "FULL" if durable else "NORMAL"), ("foreign_keys", not orphans)):
                    if connection.info.get(name) != value:
                        connection.exec_driver_sql(f"PRAGMA {name} = {value}")
                        connection.info[name] = value
                # Taking the lock only at the first write would ignore the busy timeout.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif not durable:
                connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection
