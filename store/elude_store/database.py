"""Connections and transactions that behave alike on SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import orjson
from sqlalchemy import URL, Connection, Double, Row, Table, create_engine, event, insert, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from elude.core.errors import InputError
from elude_store import postgres, sqlite
from elude_store.reserve import Reserve

Outcome = TypeVar("Outcome")

TRIES_FOR_ROOM = 3
"""Another writer may take the room first."""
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


def inserted(connection: Connection, table: Table, values: dict[str, Any], **computed: Any) -> Row[Any]:
    """Adds a row that has an `id`, and gives it whole. SQLite before 3.35 has no RETURNING."""
    adding = insert(table).values(computed)
    if connection.dialect.name != "sqlite":
        return connection.execute(adding.returning(table), values).one()
    connection.execute(adding, values)
    return connection.execute(select(table).where(table.c.id == values["id"])).one()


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


def is_outage(error: BaseException) -> bool:
    """Whether the database is away, busy, read-only or full, which is no fault of the work that met it."""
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
            connect_args={"timeout": sqlite.BUSY_SECONDS} if self.is_sqlite else postgres.options(address),
            pool_pre_ping=not (for_slot or self.is_sqlite),
            max_overflow=-1 if self.is_sqlite else 15,
            hide_parameters=True,
            json_serializer=to_json,
            json_deserializer=orjson.loads,
        )
        # SQLite's own waiting sleeps in long steps and is unfair, so this process's writers queue here first.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            sqlite.check_version()
            event.listen(self.engine, "connect", partial(sqlite.prepare, for_slot))
            self.path = Path(self.place)
            self._reserve = Reserve(self.path)
        else:
            postgres.equip(self.engine)

    def prepare(self) -> None:
        """Comes before a migration."""
        if self.is_sqlite:
            self._with_room(self._make_shrinkable)
        else:
            with self.read() as connection:
                postgres.check_writable(connection, self.place)

    def _make_shrinkable(self) -> None:
        with self.read() as connection:
            sqlite.make_shrinkable(connection, self.path)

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
        with self._transaction(durable, orphans) as connection:
            before = self.is_sqlite and sqlite.pages(connection)
            yield connection
            if self.is_sqlite and sqlite.pages(connection) > before:
                try:
                    self._reserve.cover(sqlite.size(connection))
                except OSError as error:
                    cause = sqlite3.OperationalError(f"the disk may be full ({error.strerror})")
                    raise OperationalError("COMMIT", None, cause) from None

    def free(self, act: Callable[[Connection], Outcome], durable: bool = True, orphans: bool = True) -> Outcome:
        """Does `act` in a transaction that may take long, and that SQLite can commit on a full disk."""

        def attempt() -> Outcome:
            with self._transaction(durable, orphans) as connection:
                if not self.is_sqlite:
                    postgres.be_patient(connection)
                return act(connection)

        return self._with_room(attempt)

    def trim(self) -> bool:
        """Has SQLite's log and reserve take no more room than they need. False if a reader was in the way."""
        with self.read() as connection:
            emptied = self._with_room(partial(sqlite.empty_log, connection))
        with self._transaction(False, False) as connection, suppress(OSError):
            self._reserve.fit(sqlite.size(connection))
        return emptied

    def _with_room(self, attempt: Callable[[], Outcome]) -> Outcome:
        for _ in range(TRIES_FOR_ROOM):
            try:
                return attempt()
            except OperationalError as error:
                if not sqlite.lacks_room(error):
                    raise
            with self._one_writer, suppress(OperationalError):
                self._reserve.give_up()
                with self.read() as connection:
                    sqlite.empty_log(connection)
        return attempt()

    @contextmanager
    def _transaction(self, durable: bool, orphans: bool) -> Iterator[Connection]:
        with self._one_writer, self.engine.begin() as connection:
            if self.is_sqlite:
                sqlite.begin(connection, durable, orphans)
            else:
                postgres.begin(connection, durable)
            yield connection
