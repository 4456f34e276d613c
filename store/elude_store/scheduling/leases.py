"""Who works on which run. A lease says for how long, and its fence keeps a former holder from committing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Update, bindparam, exists, func, select, update

from elude_store.database import now
from elude_store.scheduling.control import CLAIMABLE, QUEUED, UNLEASED
from elude_store.tables import runs

MOST_EXPIRIES = 3
LEASED = runs.c.lease_until.between(0, 1e18)
"""As a closed range, which both databases look up in the index even before they have statistics."""


class LeaseLost(Exception):
    """The run was paused, cancelled, extended, deleted or given to another worker."""


@dataclass(frozen=True)
class Lease:
    run_id: str
    fence: int


def fenced(values: dict[str, Any]) -> Update:
    """A statement for `change`. Building one costs more than running it, so the frequent ones are built once."""
    return update(runs).where(runs.c.id == bindparam("run"), runs.c.fence == bindparam("held")).values(values)


def change(connection: Connection, lease: Lease, statement: Update, **parameters: Any) -> None:
    """Updates the run if the lease still holds. Whatever else the transaction writes then stands or falls with it."""
    if not connection.execute(statement, {"run": lease.run_id, "held": lease.fence} | parameters).rowcount:
        raise LeaseLost


def holds(connection: Connection, lease: Lease) -> bool:
    held = exists().where(runs.c.id == lease.run_id, runs.c.fence == lease.fence, runs.c.lease_until > now())
    return bool(connection.scalar(select(held)))


def is_superseded(connection: Connection, lease: Lease) -> bool:
    """Whether it is lost for good. One that is merely overdue can still be renewed."""
    return not connection.scalar(select(exists().where(runs.c.id == lease.run_id, runs.c.fence == lease.fence)))


def renew(connection: Connection, lease: Lease, seconds: float) -> None:
    change(connection, lease, fenced({"lease_until": now() + seconds}))


def release(connection: Connection, lease: Lease) -> None:
    """Ends a slice. The run stays `running` while it waits for its next turn."""
    change(connection, lease, fenced(CLAIMABLE))


def fail(connection: Connection, lease: Lease, error: str) -> None:
    storable = error[:4000].replace("\0", "").encode(errors="replace").decode()
    change(connection, lease, fenced(_failed(storable)))


def _failed(error: str) -> dict[str, Any]:
    return UNLEASED | {"status": "failed", "ended": now(), "error": error}


def slot_name(worker: str, number: int) -> str:
    return f"{worker}/{number}"


def worker_of(slot: str) -> str:
    return slot.rpartition("/")[0]


def held_by_slot(slot: str) -> ColumnElement[bool]:
    return LEASED & (runs.c.worker == slot)


def held_by_worker(worker: str) -> ColumnElement[bool]:
    return LEASED & runs.c.worker.startswith(f"{worker}/", autoescape=True)


def held(connection: Connection) -> Sequence[Any]:
    """The `id`, `name` and `worker` of every run that is in a slot."""
    return connection.execute(select(runs.c.id, runs.c.name, runs.c.worker).where(LEASED)).all()


def give_up(connection: Connection, which: ColumnElement[bool]) -> None:
    """Requeues leased runs, at no fault of theirs."""
    connection.execute(update(runs).where(which).values(QUEUED))


OVERDUE = LEASED & (runs.c.lease_until < now())
_ANY_OVERDUE = select(func.min(runs.c.lease_until) < now())


def any_overdue(connection: Connection) -> bool:
    return bool(connection.scalar(_ANY_OVERDUE))


def expire(connection: Connection, which: ColumnElement[bool], cause: str) -> Sequence[Any]:
    """Takes runs back from slots that died, and fails those that keep losing theirs. Gives `id` and `status`."""
    # A frozen worker may have a row locked, and that must not hold up the rest.
    unlocked = select(runs.c.id).where(which).with_for_update(skip_locked=True)
    these = runs.c.id.in_(connection.scalars(unlocked).all())
    last_try = runs.c.expiries + 1 >= MOST_EXPIRIES
    counted = {"expiries": runs.c.expiries + 1}
    ahead = {"turn": func.coalesce(runs.c.position, 0)}  # it has waited long enough
    hopeless = _failed(f"it lost its worker {MOST_EXPIRIES} times in a row with no progress; the last time, {cause}")
    connection.execute(update(runs).where(these, last_try).values(hopeless | counted))
    connection.execute(update(runs).where(these, ~last_try).values(QUEUED | counted | ahead))
    return connection.execute(select(runs.c.id, runs.c.status).where(these)).all()
