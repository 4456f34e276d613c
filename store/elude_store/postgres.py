"""Connections to a Postgres that may freeze, fail over or stand behind a pooler such as PgBouncer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import psycopg
from psycopg.errors import ReadOnlySqlTransaction, _WaitTimeout
from sqlalchemy import URL, Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from elude.core.errors import EludeError

PING_SECONDS = 2
ANSWER_SECONDS = 60
_IDLE_LIMIT = "idle_in_transaction_session_timeout"


class _Watched(psycopg.Connection[Any]):
    """The system of a frozen server still acknowledges every packet, so only a deadline of our own notices it."""

    patience: float | None = ANSWER_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except _WaitTimeout:
            if timeout:
                raise
            self.pgconn.finish()
            raise psycopg.OperationalError(f"it gave no answer in {self.patience} seconds") from None


def options(address: URL) -> dict[str, Any]:
    """None of them is a start-up parameter that a pooler refuses."""
    # A host that vanishes must not keep a process waiting.
    patience = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
    unless_given = {name: value for name, value in patience.items() if name not in address.query}
    return unless_given | {"client_encoding": "utf8", "application_name": "elude"}


def equip(engine: Engine) -> None:
    event.listen(engine, "do_connect", _connect)
    event.listen(engine, "checkin", _forget_patience)
    event.listen(engine, "handle_error", _leave_a_demoted_server)
    engine.dialect.do_ping = partial(_ping, engine.dialect.do_ping)  # type: ignore[method-assign]


def _connect(_: Any, __: Any, arguments: tuple[Any, ...], settings: dict[str, Any]) -> _Watched:
    connection = _Watched.connect(*arguments, **settings, autocommit=True)
    connection.patience = float(settings["connect_timeout"]) or None
    # A pooler makes up the process id. Behind one, a prepared statement is on whichever server connection made it.
    if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
        connection.prepare_threshold = None
    connection.patience, connection.autocommit = ANSWER_SECONDS, False
    return connection


def _ping(ping: Callable[[Any], bool], connection: Any) -> bool:
    connection.patience = PING_SECONDS
    answer = ping(connection)
    connection.patience = ANSWER_SECONDS
    return answer


def _forget_patience(connection: _Watched | None, _: Any) -> None:
    if connection:
        connection.patience = ANSWER_SECONDS


def _leave_a_demoted_server(context: ExceptionContext) -> None:
    """After a failover the address leads to the new primary, but only for new connections."""
    if isinstance(context.original_exception, ReadOnlySqlTransaction):
        context.is_disconnect = True


def begin(connection: Connection, durable: bool) -> None:
    """Everything is set for one transaction, since behind a pooler the session is shared."""
    settings = [] if durable else ["synchronous_commit = off"]
    if _IDLE_LIMIT not in str(connection.engine.url.query.get("options")):
        # A process that is frozen inside a commit must not keep its run locked.
        settings.append(f"{_IDLE_LIMIT} = '5s'")
    connection.exec_driver_sql("; ".join(f"SET LOCAL {setting}" for setting in settings))


def be_patient(connection: Connection) -> None:
    """For work that takes as long as its data is large. It lasts until the connection is given back."""
    driver: Any = connection.connection.driver_connection
    driver.patience = None
    if not driver.autocommit:
        connection.exec_driver_sql(f"SET LOCAL {_IDLE_LIMIT} = '5min'")


def check_writable(connection: Connection, place: str) -> None:
    if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on":
        raise EludeError(f"the database {place} is read-only, as a replica is; name the primary")
