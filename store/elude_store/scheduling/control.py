"""Cancel, pause, resume and extend.

Each takes effect in its own transaction: raising the fence makes the holder's next commit fail, so the run stands
at its last checkpoint.
"""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, update

from elude.spec.description import Description, version_differences
from elude.spec.model import Spec
from elude_store import runs as run_queries
from elude_store.database import now
from elude_store.errors import Conflict
from elude_store.tables import runs

Action = Literal["cancel", "pause", "resume"]

UNLEASED: dict[str, Any] = {"fence": runs.c.fence + 1, "worker": None, "lease_until": None, "turn": None}
CLAIMABLE = UNLEASED | {"turn": func.coalesce(runs.c.position, now())}
"""A lone run goes to the back of the queue; a member keeps its place in its sweep."""
QUEUED = CLAIMABLE | {"status": "queued", "ended": None, "error": None}

_CHANGES: dict[Action, tuple[tuple[str, ...], dict[str, Any]]] = {
    "cancel": (("queued", "running", "paused"), UNLEASED | {"status": "cancelled", "ended": now()}),
    "pause": (("queued", "running"), UNLEASED | {"status": "paused"}),
    "resume": (("paused", "failed"), QUEUED | {"expiries": 0}),
}
_ALREADY_SO = {"cancel": ("cancelled",), "pause": ("paused",), "resume": run_queries.ACTIVE}


def apply_where(connection: Connection, action: Action, *conditions: ColumnElement[bool]) -> int:
    """Applies `action` to those of the matching runs whose status allows it, and says how many they were."""
    allowed, values = _CHANGES[action]
    return connection.execute(update(runs).where(runs.c.status.in_(allowed), *conditions).values(values)).rowcount


def apply(connection: Connection, action: Action, run_id: str) -> None:
    """Asking for what is already so is no error, so a request can be repeated safely."""
    status = run_queries.get(connection, run_id, lock=True, brief=True).status
    if not apply_where(connection, action, runs.c.id == run_id) and status not in _ALREADY_SO[action]:
        hint = "; extend it to carry on" if (action, status) == ("resume", "finished") else ""
        raise Conflict(f"cannot {action} run {run_id}: it is {status}{hint}")


def extend(connection: Connection, run_id: str, iterations: int, phases: Sequence[Any]) -> None:
    run = run_queries.get(connection, run_id, lock=True)
    if run.status == "cancelled":
        raise Conflict(f"cannot extend run {run_id}: it is cancelled")
    if run.sweep_id:
        raise Conflict(f"run {run_id} belongs to sweep {run.sweep_id}, whose runs must stay comparable; submit a copy")
    before = Spec.stored(run.spec)
    for difference in version_differences(before, run.engine_version, run_queries.versions_of(run)):
        raise Conflict(f"cannot extend run {run_id}: {difference}")
    spec = before.extended(iterations, phases)
    planned = max(run.iteration + 1, run.iterations + spec.problem.iterations - before.problem.iterations)
    longer = {"spec": spec.to_dict(), "iterations": planned, "summary": None, "digest": None, "expiries": 0}
    longer["description"] = Description.of(spec).to_json()
    connection.execute(
        update(runs).where(runs.c.id == run_id).values(longer | ({} if run.status == "paused" else QUEUED))
    )
