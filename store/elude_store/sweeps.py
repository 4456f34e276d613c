"""Adding, finding and steering sweeps. A sweep's members are ordinary runs, and its status is told from theirs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from elude.core.contracts import Json
from elude.core.errors import SpecError
from elude.core.validation import validate
from elude.spec.identity import Sources, sources_here
from elude.spec.model import Labels, Spec
from elude.spec.sweeps.cells import CellReader, stored_members
from elude.spec.sweeps.plan import Sweep, status_of
from elude.spec.sweeps.settings import Seeds, check_size
from elude_store import runs as run_queries
from elude_store.database import Database, now
from elude_store.deleting import delete_rows
from elude_store.errors import Conflict, NotFound
from elude_store.labels import matching, search_text
from elude_store.records import StoredRun
from elude_store.scheduling import control
from elude_store.tables import runs, sweeps

SweepRow = Row[Any]
Action = Literal["cancel", "pause", "resume", "retry"]

CELLS = "cells"
"""The key under which a sweep's stored spec also holds its cells' labels and settings."""
LATEST_FIRST_TURN = 10**9
"""Still before any later turn."""
BRIEF = [sweeps.c.id, sweeps.c.name, sweeps.c.tags, sweeps.c.owner, sweeps.c.created]

_BY_STATUS = (
    select(
        runs.c.sweep_id, runs.c.status, func.count().label("members"), func.count(runs.c.lease_until).label("at_work")
    )
    .add_columns(*(func.sum(runs.c[name]).label(name) for name in ("iteration", "iterations", "seconds")))
    .add_columns(func.count().filter(runs.c.reused).label("reused"))
    .add_columns(func.coalesce(func.sum(runs.c.iteration).filter(runs.c.reused), 0).label("copied"))
    .where(runs.c.sweep_id.in_(bindparam("sweeps")))
    .group_by(runs.c.sweep_id, runs.c.status)
)
_STEERING: dict[Action, tuple[control.Action, tuple[str, ...], tuple[str, ...]]] = {
    # What is done to the members, to which of them, and the sweep's statuses in which it is so already.
    "cancel": ("cancel", ("queued", "running", "paused"), ("cancelled",)),
    "pause": ("pause", run_queries.ACTIVE, ("paused",)),
    "resume": ("resume", ("paused",), run_queries.ACTIVE),
    "retry": ("resume", ("failed",), run_queries.ACTIVE),
}


def new_id() -> str:
    """No run's id starts with this letter, so one command can take either."""
    return "s" + run_queries.new_id()[1:]


def label_values(spec: Json, usual_name: str) -> Json:
    labels = validate(Labels, {key: spec[key] for key in Labels.model_fields if key in spec})
    name = labels.name or usual_name
    return {"name": name, "tags": labels.tags, "search": search_text([name, labels.notes], labels.tags), "spec": spec}


def add(connection: Connection, sweep: Sweep, owner: str, sources: Sequence[Sources] = (), afresh: bool = False) -> str:
    """`sources` are those of its cells, which may take too long to find inside a transaction."""
    sweep_id = new_id()
    cells = [{"label": cell.label, "name": cell.name, "settings": cell.settings} for cell in sweep.cells]
    # As with a lone run, the first turn is the amount of work, so that the shortest new submission goes first.
    turn = sum(sum(cell.iterations) for cell in sweep.cells)
    values = label_values(sweep.to_dict() | {CELLS: cells}, sweep.name) | {"id": sweep_id, "owner": owner}
    connection.execute(insert(sweeps).values(created=now(), turn=min(turn, LATEST_FIRST_TURN)), values)
    _add_members(connection, sweep_id, sweep.stored_members(), sources, 0, {"owner": owner, "afresh": afresh})
    return sweep_id


def _add_members(
    connection: Connection,
    sweep_id: str,
    members: Iterator[tuple[int, Json, int]],
    sources: Sequence[Sources],
    first: int,
    shared: Json,
) -> None:
    shared = shared | {"sweep_id": sweep_id, "created": connection.scalar(select(now()))}
    rows = (
        run_queries.new_row(spec, iterations, shared["owner"])
        | {"cell": cell, "position": place, "turn": place, "sources": sources[cell] if sources else {}}
        | shared
        for place, (cell, spec, iterations) in enumerate(members, first)
    )
    run_queries.add_rows(connection, rows)


def plan_seeds(database: Database, sweep_id: str, wanted: Seeds) -> Callable[[Connection], None]:
    """The change that runs every cell on more seeds, from the members' specs. A count carries on from the highest."""
    own = runs.c.sweep_id == sweep_id
    seeds_so_far = select(runs.c.seed).where(own, runs.c.cell == 0).order_by(runs.c.position)
    # Validating many cells takes too long to do inside the transaction.
    with database.read() as connection:
        sweep, before = get(connection, sweep_id), list(connection.scalars(seeds_so_far))
        check_size(len(sweep.spec[CELLS]), len(before) + wanted.seed_count, "seeds")
        seeds = wanted.listed(max(before, default=0) + 1)
        if repeated := sorted(set(before) & set(seeds)):
            raise SpecError.at("seeds", f"the sweep has seed {repeated[0]} already; list only new seeds")
        firsts = select(runs).where(own, runs.c.seed.in_(before[-1:]))
        reader, cells = CellReader(seeds, len(before) + len(seeds)), []
        for cell, first in zip(sweep.spec[CELLS], connection.execute(firsts.order_by(runs.c.cell)), strict=False):
            for difference in StoredRun(database, first).version_differences():
                raise Conflict(f"this sweep cannot take more seeds: {difference}")
            cells.append(reader.read(first.spec | {"name": ""}, **cell))
            afresh = first.afresh
        sources = sources_here(Spec.stored(cell.stored(seeds[0])) for cell in cells)

    def add_seeds(connection: Connection) -> None:
        spec = get(connection, sweep_id, lock=True).spec
        if list(connection.scalars(seeds_so_far)) != before:
            raise Conflict(f"sweep {sweep_id} was given more seeds just now; ask again if it needs still more")
        shared: Json = {"owner": sweep.owner, "afresh": afresh}
        if progress(connection, [sweep_id])[sweep_id]["status"] == "paused":
            shared |= {"status": "paused", "turn": None}
        _add_members(connection, sweep_id, stored_members(cells, seeds), sources, len(before) * len(cells), shared)
        spec["sweep"]["seeds"] = before + seeds
        connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(spec=spec))

    return add_seeds


def relabel(connection: Connection, sweep_id: str, changes: Json) -> None:
    """Changes any of name, tags and notes. Its members keep their own."""
    spec = get(connection, sweep_id, lock=True).spec | validate(Labels, changes).model_dump(exclude_unset=True)
    problem = connection.scalar(select(runs.c.problem).where(runs.c.sweep_id == sweep_id, runs.c.position == 0))
    connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(label_values(spec, f"sweep on {problem}")))


def get(connection: Connection, sweep_id: str, *, lock: bool = False, brief: bool = False) -> SweepRow:
    query = select(*(BRIEF if brief else sweeps.c)).where(sweeps.c.id == sweep_id.replace("\0", ""))
    sweep = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if sweep is None:
        raise NotFound(f"there is no sweep {sweep_id[:40]!r}")
    return sweep


def find(
    connection: Connection, limit: int = 100, offset: int = 0, search: str = "", tag: str = ""
) -> list[tuple[SweepRow, Json]]:
    """Brief rows with their progress, newest first. One with no members left has just been deleted."""
    query = select(*BRIEF).where(*matching(sweeps, search, tag)).order_by(sweeps.c.created.desc(), sweeps.c.id)
    rows = connection.execute(query.limit(limit).offset(offset)).all()
    progress_by_id = progress(connection, [row.id for row in rows])
    return [(row, progress_by_id[row.id]) for row in rows if progress_by_id[row.id]["counts"]]


def count(connection: Connection, search: str = "", tag: str = "") -> int:
    query = select(func.count()).select_from(sweeps).where(*matching(sweeps, search, tag))
    return connection.execute(query).scalar_one()


def progress(connection: Connection, sweep_ids: Sequence[str]) -> dict[str, Json]:
    """Each sweep's `status`, `counts` of members by status, `progress` from 0 to 1 and `seconds_left`."""
    parts: dict[str, list[Row[Any]]] = {sweep_id: [] for sweep_id in sweep_ids}
    for part in connection.execute(_BY_STATUS, {"sweeps": sweep_ids}):
        parts[part.sweep_id].append(part)
    return {sweep_id: _progress_of(own) for sweep_id, own in parts.items()}


def _progress_of(parts: Sequence[Row[Any]]) -> Json:
    done, total, seconds, at_work = (
        sum(getattr(part, name) for part in parts) for name in ("iteration", "iterations", "seconds", "at_work")
    )
    to_do = sum(part.iterations - part.iteration for part in parts if part.status in run_queries.ACTIVE)
    computed = done - sum(part.copied for part in parts)
    counts = {part.status: part.members for part in parts}
    return {
        "status": status_of(counts),
        "counts": counts,
        "reused": sum(part.reused for part in parts),
        "progress": done / max(total, 1),
        "seconds_left": seconds / computed * to_do / max(at_work, 1) if computed and to_do else None,
    }


def apply(connection: Connection, action: Action, sweep_id: str) -> None:
    """`resume` takes up only the paused members and `retry` only the failed. Repeating a request is no error."""
    get(connection, sweep_id, lock=True, brief=True)
    step, statuses, already_so = _STEERING[action]
    if not control.apply_where(connection, step, runs.c.sweep_id == sweep_id, runs.c.status.in_(statuses)):
        now_so = progress(connection, [sweep_id])[sweep_id]
        if now_so["status"] not in already_so and not (action == "cancel" and "cancelled" in now_so["counts"]):
            hint = "; retry its failed runs instead" if (action, now_so["status"]) == ("resume", "failed") else ""
            why = "none of its runs has failed" if action == "retry" else f"it is {now_so['status']}{hint}"
            raise Conflict(f"cannot {action} sweep {sweep_id}: {why}")


def halt(database: Database, sweep_id: str) -> None:
    """To come before `remove`. Postgres locks a sweep until all its results are gone, and slots would wait for it."""
    if not database.is_sqlite:
        with database.write() as connection:
            get(connection, sweep_id, lock=True, brief=True)
            control.apply_where(connection, "cancel", runs.c.sweep_id == sweep_id)


def remove(connection: Connection, sweep_id: str) -> None:
    get(connection, sweep_id, lock=True, brief=True)
    delete_rows(connection, sweeps, sweeps.c.id == sweep_id)
