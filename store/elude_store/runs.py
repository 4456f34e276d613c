"""Adding, finding and labelling runs."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, insert, select, update

from elude.core.contracts import Json
from elude.core.validation import validate
from elude.core.version import ENGINE_VERSION
from elude.spec.identity import Sources
from elude.spec.model import ROLES, Labels, Spec, versions_here
from elude_store.database import inserted, now
from elude_store.errors import NotFound
from elude_store.labels import matching, search_text, sort_name
from elude_store.tables import runs

Run = Row[Any]
Status = Literal["queued", "running", "paused", "finished", "failed", "cancelled"]
SortKey = Literal["created", "name", "status", "problem", "learner", "seed", "iteration", "seconds", "owner"]

ACTIVE = ("queued", "running")
ENDED = ("finished", "failed", "cancelled")
BRIEF = [column for column in runs.c if column.name not in {"spec", "summary", "search", "column_names", "description"}]
"""The columns that stay small whatever the spec."""

ROWS_PER_INSERT = 250

_GET = select(runs).where(runs.c.id == bindparam("run"))
_GET_SEVERAL = select(runs).where(runs.c.id.in_(bindparam("runs")))
_GET_BRIEF = _GET.with_only_columns(*BRIEF)


def new_id() -> str:
    # The first of its 12 digits is one of a to d, so that no spreadsheet or YAML reader takes an id for a number.
    return f"{(0xA << 44) + secrets.randbits(46):x}"


def label_values(spec: Json, usual_name: str | None = None) -> Json:
    name = spec["name"] or usual_name or f"{spec['learner']['kind']} on {spec['problem']['kind']}"
    search = search_text([name, spec["problem"]["kind"], spec["learner"]["kind"], spec["notes"]], spec["tags"])
    return {"name": name, "sort_name": sort_name(name), "tags": spec["tags"], "search": search, "spec": spec}


def versions_of(run: Run) -> dict[str, int]:
    return {role: getattr(run, f"{role}_version") for role in ROLES}


def new_row(spec: Json, iterations: int, owner: str, versions: Mapping[str, int] | None = None) -> Json:
    """A queued run's values, all but `created`, for the `Spec.to_dict` of a validated spec."""
    return label_values(spec) | {
        "id": new_id(),
        "owner": owner,
        "problem": spec["problem"]["kind"],
        "learner": spec["learner"]["kind"],
        "seed": spec["seed"],
        "status": "queued",
        "iteration": 0,
        "iterations": iterations,
        "seconds": 0.0,
        "engine_version": ENGINE_VERSION,
        **{f"{role}_version": version for role, version in (versions or versions_here(spec)).items()},
        # Later turns are far larger: new runs go first, the shortest ahead.
        "turn": iterations,
        "fence": 0,
        "expiries": 0,
    }


def add(connection: Connection, spec: Spec, owner: str, sources: Sources | None = None, afresh: bool = False) -> Run:
    values = new_row(spec.to_dict(), spec.problem.iterations, owner)
    values |= label_values(values["spec"], spec.name) | {"sources": sources or {}, "afresh": afresh}
    return inserted(connection, runs, values, created=now())


def add_rows(connection: Connection, rows: Iterable[Json]) -> None:
    """A few at a time, since their specs together may be large."""
    rest = iter(rows)
    while batch := list(islice(rest, ROWS_PER_INSERT)):
        connection.execute(insert(runs), batch)


def get(connection: Connection, run_id: str, *, lock: bool = False, brief: bool = False) -> Run:
    query = _GET_BRIEF if brief else _GET
    run = connection.execute(query.with_for_update() if lock else query, {"run": run_id.replace("\0", "")}).first()
    if run is None:
        raise NotFound(f"there is no run {run_id[:40]!r}")
    return run


def with_ids(connection: Connection, run_ids: Sequence[str]) -> Sequence[Run]:
    """Brief rows of those that exist."""
    return connection.execute(select(*BRIEF).where(runs.c.id.in_(run_ids))).all()


@dataclass(frozen=True)
class Filter:
    search: str = ""
    """Words that must all occur in a run's name, kinds, notes or tags, or start its id."""
    status: Status | None = None
    tag: str | None = None
    problem: str | None = None
    learner: str | None = None
    owner: str | None = None
    sweep_id: str | None = None
    alone: bool = False
    """Only runs outside sweeps."""
    waiting: bool = False
    """Only runs that want a slot: the queued, and those between two slices."""

    def conditions(self) -> list[ColumnElement[bool]]:
        exact = {name: getattr(self, name) for name in ("status", "problem", "learner", "owner", "sweep_id")}
        return [
            *matching(runs, self.search, self.tag),
            *(runs.c[name] == value.replace("\0", "") for name, value in exact.items() if value),
            *([runs.c.sweep_id.is_(None)] if self.alone else []),
            *([runs.c.turn.is_not(None)] if self.waiting else []),
        ]


def find(
    connection: Connection,
    wanted: Filter,
    sort: SortKey = "created",
    descending: bool = True,
    limit: int = 100,
    offset: int = 0,
) -> Sequence[Run]:
    # Sorting ids alone keeps the long columns out of the sort.
    run_ids = find_ids(connection, wanted, sort, descending, limit, offset)
    return in_order(connection, run_ids)


def find_ids(
    connection: Connection, wanted: Filter, sort: SortKey, descending: bool, limit: int, offset: int
) -> Sequence[str]:
    key = runs.c.sort_name if sort == "name" else runs.c[sort]
    order = [key.desc() if descending else key, runs.c.created.desc(), runs.c.position, runs.c.id]
    page = select(runs.c.id).where(*wanted.conditions()).order_by(*order).limit(limit).offset(offset)
    return connection.scalars(page).all()


def in_order(connection: Connection, run_ids: Sequence[str]) -> list[Run]:
    """Whole rows of those that exist."""
    found = {run.id: run for run in connection.execute(_GET_SEVERAL, {"runs": run_ids}).all()}
    return [found[run_id] for run_id in run_ids if run_id in found]


def count(connection: Connection, wanted: Filter) -> int:
    return connection.execute(select(func.count()).select_from(runs).where(*wanted.conditions())).scalar_one()


def relabel(connection: Connection, run_id: str, changes: Json) -> None:
    """Changes any of name, tags and notes."""
    labels = validate(Labels, changes).model_dump(exclude_unset=True)
    spec = get(connection, run_id, lock=True).spec | labels
    values = label_values(spec, Spec.stored(spec).name)
    connection.execute(update(runs).where(runs.c.id == run_id).values(values))
