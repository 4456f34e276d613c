"""Cancel, pause, resume, extend and delete.

Each takes effect in its own transaction: raising the fence makes the holder's next commit fail, so the run stands
at its last checkpoint.
"""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, literal, select, union_all, update

from elude.spec.description import Description, version_differences
from elude.spec.identity import source_differences
from elude.spec.model import Spec
from elude_store import runs as run_queries
from elude_store.database import now
from elude_store.deleting import delete_rows
from elude_store.errors import Conflict
from elude_store.tables import runs, sweeps

Action = Literal["cancel", "pause", "resume"]
Change = Literal[Action, "extend", "delete"]

AFTER_NEWCOMERS = 1.1e9
"""A first turn is a number of iterations, below this. Later ones count up from it, whatever a clock does."""
_lone, _sweep = runs.alias("lone").c, sweeps.alias("any_sweep").c
_last_turns = union_all(
    select(literal(AFTER_NEWCOMERS).label("turn")),
    select(func.max(_lone.turn)).where(_lone.sweep_id.is_(None), _lone.turn.is_not(None)),
    select(func.max(_sweep.turn)),
).subquery()
BACK_OF_QUEUE = select(func.max(_last_turns.c.turn) + 1).scalar_subquery()

UNLEASED: dict[str, Any] = {"fence": runs.c.fence + 1, "worker": None, "lease_until": None, "turn": None}
CLAIMABLE = UNLEASED | {"turn": func.coalesce(runs.c.position, BACK_OF_QUEUE)}
"""A lone run goes to the back of the queue; a member keeps its place in its sweep."""
QUEUED = CLAIMABLE | {"status": "queued", "ended": None, "error": None}

_CHANGES: dict[Action, tuple[tuple[str, ...], dict[str, Any]]] = {
    "cancel": (("queued", "running", "paused"), UNLEASED | {"status": "cancelled", "ended": now()}),
    "pause": (("queued", "running"), UNLEASED | {"status": "paused"}),
    "resume": (("paused", "failed"), QUEUED | {"expiries": 0}),
}
_ALREADY_SO = {"cancel": ("cancelled",), "pause": ("paused",), "resume": run_queries.ACTIVE}


def objection(run: run_queries.Run, action: Change, status: str | None = None) -> str | None:
    """Why the run does not allow this, now or else in `status`. Only `extend` needs more than a brief row."""
    status = status or run.status
    if action == "delete":
        why = f"it belongs to sweep {run.sweep_id}, whose statistics count it; delete the sweep instead"
        return why if run.sweep_id else None
    if action != "extend":
        hint = "; extend it to carry on" if (action, status) == ("resume", "finished") else ""
        return None if status in _CHANGES[action][0] else f"it is {status}{hint}"
    if status == "cancelled":
        return "it is cancelled"
    if run.sweep_id:
        return f"it belongs to sweep {run.sweep_id}, whose runs must stay comparable; submit a copy"
    spec = Spec.stored(run.spec)
    versions = version_differences(spec, run.engine_version, run_queries.versions_of(run))
    return next(iter(versions or source_differences(spec, run.sources)), None)


def _check(run: run_queries.Run, action: Change) -> None:
    if why := objection(run, action):
        raise Conflict(f"cannot {action} run {run.id}: {why}")


def apply_where(connection: Connection, action: Action, *conditions: ColumnElement[bool]) -> int:
    """Applies `action` to those of the matching runs whose status allows it, and says how many they were."""
    allowed, values = _CHANGES[action]
    return connection.execute(update(runs).where(runs.c.status.in_(allowed), *conditions).values(values)).rowcount


def apply(connection: Connection, action: Action, run_id: str) -> None:
    """Asking for what is already so is no error, so a request can be repeated safely."""
    run = run_queries.get(connection, run_id, lock=True, brief=True)
    if run.status not in _ALREADY_SO[action]:
        _check(run, action)
        apply_where(connection, action, runs.c.id == run_id)


def remove(connection: Connection, run_id: str) -> None:
    _check(run_queries.get(connection, run_id, lock=True, brief=True), "delete")
    delete_rows(connection, runs, runs.c.id == run_id)


def extend(connection: Connection, run_id: str, iterations: int, phases: Sequence[Any]) -> None:
    run = run_queries.get(connection, run_id, lock=True)
    _check(run, "extend")
    before = Spec.stored(run.spec)
    spec = before.extended(iterations, phases)
    planned = max(run.iteration + 1, run.iterations + spec.problem.iterations - before.problem.iterations)
    longer = {"spec": spec.to_dict(), "iterations": planned, "summary": None, "digest": None, "expiries": 0}
    longer |= {"description": Description.of(spec).to_json(), "reused": False}
    connection.execute(
        update(runs).where(runs.c.id == run_id).values(longer | ({} if run.status == "paused" else QUEUED))
    )
