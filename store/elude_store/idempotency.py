"""Idempotency keys. A key is stored in the transaction of its action, so the database has both or neither."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite

from elude.core.errors import InputError
from elude_store.database import now
from elude_store.tables import idempotency_keys as keys

KEPT_SECONDS = 24 * 3600


def is_used(connection: Connection, key: str, request: str) -> bool:
    first = connection.scalar(select(keys.c.request).where(keys.c.key == key))
    if first not in {None, request}:
        raise InputError("this Idempotency-Key came with another request before; use a new key for each action")
    return first is not None


def once(connection: Connection, key: str, request: str, act: Callable[[], Any]) -> Any:
    """What `act` returns, as JSON, or what it returned when `key` was first used."""
    own, dialect = keys.c.key == key, sqlite if connection.dialect.name == "sqlite" else postgresql
    # On Postgres this waits for a transaction that is storing the same key.
    claim = dialect.insert(keys).values(key=key, request=request, created=now()).on_conflict_do_nothing()
    claimed = connection.execute(claim, execution_options={"preserve_rowcount": True}).rowcount
    if not claimed and is_used(connection, key, request):
        return connection.scalar(select(keys.c.outcome).where(own))
    outcome = act()
    connection.execute(update(keys).where(own).values(outcome=outcome))
    oldest_kept = connection.execute(select(now())).scalar_one() - KEPT_SECONDS
    connection.execute(delete(keys).where(keys.c.created < oldest_kept))
    return outcome
