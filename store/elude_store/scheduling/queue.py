"""Whose turn it is. Submissions take turns, not runs, so a lone run never waits behind a whole sweep."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Update,
    bindparam,
    case,
    false,
    func,
    literal_column,
    select,
    update,
)

from elude_store.database import now
from elude_store.runs import Run
from elude_store.scheduling.abilities import NEEDS, Abilities
from elude_store.scheduling.control import AFTER_NEWCOMERS, BACK_OF_QUEUE, UNLEASED
from elude_store.scheduling.leases import LEASED, MOST_EXPIRIES, held_by_worker
from elude_store.tables import runs, sweeps

WAITING = runs.c.turn.is_not(None)
_LONE = runs.c.sweep_id.is_(None)
_SWEEP_TO_THE_BACK = update(sweeps).where(sweeps.c.id == bindparam("sweep")).values(turn=BACK_OF_QUEUE)
_JUST_TAKEN = select(runs).where(LEASED, runs.c.worker == bindparam("slot")).order_by(runs.c.lease_until.desc())


def _in_line(column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Select[Any]:
    # Asking for the index's own order makes Postgres use it, whatever its statistics say about a changing queue.
    return select(column).where(*conditions).order_by(runs.c.sweep_id, runs.c.turn).correlate_except(runs)


def _first(column: ColumnElement[Any], *conditions: ColumnElement[bool], lock: bool = False) -> ColumnElement[Any]:
    first = _in_line(column, *conditions).limit(1)
    return (first.with_for_update(skip_locked=True) if lock else first).scalar_subquery()


class _Take:
    """Leases a run and gives its row: on Postgres in one exchange. SQLite before 3.35 cannot, and has no need to."""

    def __init__(self, statement: Update) -> None:
        self._plain, self._returning = statement, statement.returning(runs)

    def __call__(self, connection: Connection, **parameters: Any) -> Run | None:
        if connection.dialect.name != "sqlite":
            return connection.execute(self._returning, parameters).first()
        taken = connection.execute(self._plain, parameters).rowcount
        return connection.execute(_JUST_TAKEN, {"slot": parameters["slot"]}).first() if taken else None


class Queue:
    """The queue as one worker sees it. Its statements are built once: a short run takes less time than that does."""

    def __init__(self, worker: str, abilities: Abilities, lease_seconds: float) -> None:
        # Postgres would guess that hardly any run meets so many conditions, and sort them all to find the first.
        claimable, here = WAITING & func.coalesce(abilities.condition, false()), held_by_worker(worker)
        has_work = _first(runs.c.turn, runs.c.sweep_id == sweeps.c.id, claimable).is_not(None)
        turn = case((sweeps.c.id == bindparam("staying"), AFTER_NEWCOMERS), else_=sweeps.c.turn)
        sweep = select(sweeps.c.id).where(has_work).order_by(turn).limit(1)
        lone_turn = _first(runs.c.turn, _LONE, claimable)
        held_here = select(func.count()).where(here).scalar_subquery()
        last_try = runs.c.expiries == literal_column(str(MOST_EXPIRIES - 1))  # a parameter would hide how rare it is
        suspect = select(runs.c.id).where(last_try, claimable | here).order_by(runs.c.iterations, runs.c.id).limit(1)

        next_sweep = sweep.where(turn < func.coalesce(lone_turn, turn + 1)).scalar_subquery()
        next_suspect = suspect.correlate(None).scalar_subquery()
        self._head = select(next_sweep.label("sweep"), next_suspect.label("suspect"), held_here.label("held_here"))
        self._outlook = select(_first(runs.c.turn, claimable).is_not(None), held_here)
        waiting = _in_line(runs.c.id, claimable).limit(bindparam("most"))
        self._count = select(func.count()).select_from(waiting.subquery())

        leased = {"status": "running", "worker": bindparam("slot"), "lease_until": now() + lease_seconds}
        take = update(runs).values(UNLEASED | leased | {"started": func.coalesce(runs.c.started, now())})
        member = take.where(runs.c.id == _first(runs.c.id, runs.c.sweep_id == bindparam("sweep"), claimable, lock=True))
        self._take_suspect = _Take(take.where(runs.c.id == bindparam("suspect"), claimable))
        self._take_lone = _Take(take.where(runs.c.id == _first(runs.c.id, _LONE, claimable, lock=True)))
        self._take_member = _Take(member)
        self._take_sibling = _Take(member.where(next_sweep == bindparam("sweep"), next_suspect.is_(None)))

    def count(self, connection: Connection, most: int) -> int:
        """How many runs wait that this worker can take, counting no further than `most`."""
        return connection.execute(self._count, {"most": most}).scalar_one()

    def outlook(self, connection: Connection) -> tuple[bool, int]:
        """Whether any such run waits, and how many runs this worker has in its slots."""
        waiting, held_here = connection.execute(self._outlook).one()
        return bool(waiting), held_here

    def claim(self, connection: Connection, slot: str, staying: str | None = None) -> Run | None:
        """Leases the run whose turn it is. A slot is `staying` with a sweep whose short runs have not used up a slice.

        A run's last try has the whole worker to itself until it makes progress. So a run that brings a machine down
        is the only one to fail for it.
        """
        head = connection.execute(self._head, {"staying": staying}).one()
        if head.suspect:
            return None if head.held_here else self._take_suspect(connection, slot=slot, suspect=head.suspect)
        if head.sweep is None:
            return self._take_lone(connection, slot=slot)
        # The sweep is locked before its member, as everywhere, so that no two transactions wait for each other.
        connection.execute(_SWEEP_TO_THE_BACK, {"sweep": head.sweep})
        return self._take_member(connection, slot=slot, sweep=head.sweep)

    def claim_sibling(self, connection: Connection, slot: str, staying: str) -> Run | None:
        """What `claim` would give, if that is of the same sweep. It waits for no lock, so can end any transaction."""
        return self._take_sibling(connection, slot=slot, sweep=staying, staying=staying)


def by_needs(connection: Connection) -> Sequence[Any]:
    """The waiting runs, grouped by what they need of a worker: how many `runs`, and the `id` of one."""
    waiting = select(*NEEDS, func.count().label("runs"), func.min(runs.c.id).label("id")).where(WAITING)
    return connection.execute(waiting.group_by(*NEEDS)).all()


def by_status(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(runs.c.status, func.count()).group_by(runs.c.status)).tuples().all())


def totals(connection: Connection) -> tuple[int, float, int]:
    """The iterations and seconds computed for all stored runs, and how many runs are being retried."""
    retried = func.count().filter(runs.c.expiries > 0, WAITING | LEASED)
    iterations, seconds, expired = connection.execute(
        select(func.sum(runs.c.iteration), func.sum(runs.c.seconds), retried)
    ).one()
    return iterations or 0, seconds or 0.0, expired
