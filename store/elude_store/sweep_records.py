"""Reading a stored sweep's members, table and curves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from elude.core.contracts import Json
from elude.spec.description import MEASURES, Description
from elude.statistics.instances import places_in_sweep
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.study import Study
from elude.statistics.table import Group, Member
from elude_store import sweeps
from elude_store.database import Database
from elude_store.errors import unless_faulty
from elude_store.records import StoredRun
from elude_store.runs import BRIEF, Run
from elude_store.scheduling.queue import WAITING
from elude_store.tables import runs

ROWS_PER_READ = 500
MEMBER_FIELDS = ("id", "cell", "seed", "status", "digest", "error")
_WAITING_MEMBERS = select(*BRIEF).where(runs.c.sweep_id == bindparam("sweep"), WAITING)
_NEXT_MEMBER = _WAITING_MEMBERS.order_by(runs.c.sweep_id, runs.c.turn).limit(1)
_RUNS = select(runs).where(runs.c.id.in_(bindparam("ids"))).order_by(runs.c.position)


@lru_cache(maxsize=4)
def _measures_read(database: Database, sweep_id: str, created: float) -> dict[str, Measures]:
    """Measures by run, for the sweeps last looked at. A finished member never changes, so each is read once."""
    return {}


class StoredSweep(Study):
    """A sweep. Each part is fetched when first asked for."""

    def __init__(self, database: Database, row: sweeps.SweepRow) -> None:
        self.database, self.row = database, row

    @cached_property
    def spec(self) -> Json:
        return {key: value for key, value in self.row.spec.items() if key != sweeps.CELLS}

    @property
    def cells(self) -> Sequence[Json]:
        return self.row.spec[sweeps.CELLS]

    @classmethod
    def get(cls, database: Database, sweep_id: str) -> "StoredSweep":
        with database.read() as connection:
            return cls(database, sweeps.get(connection, sweep_id))

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        """A sweep is deleted all at once. If it is still there afterwards, nothing was missing from what was read."""
        with self.database.read() as connection:
            yield connection
            sweeps.get(connection, self.row.id, brief=True)

    @cached_property
    def progress(self) -> Json:
        with self._reading() as connection:
            return sweeps.progress(connection, [self.row.id])[self.row.id]

    @cached_property
    def next_member(self) -> Run | None:
        """The one that a worker would take next."""
        with self.database.read() as connection:
            return connection.execute(_NEXT_MEMBER, {"sweep": self.row.id}).first()

    @cached_property
    def members(self) -> Sequence[Row[Any]]:
        """`MEMBER_FIELDS` of each, one seed after another. Read after `progress`, they are never behind it."""
        query = select(*(runs.c[name] for name in MEMBER_FIELDS)).where(runs.c.sweep_id == self.row.id)
        with self._reading() as connection:
            return connection.execute(query.order_by(runs.c.position)).all()

    @cached_property
    def groups(self) -> list[Group]:
        measures = self._measures()
        places = places_in_sweep(self.spec, [cell["settings"] for cell in self.cells], self._spec_of)
        groups = [
            Group(cell["label"], cell["settings"], [], *place) for cell, place in zip(self.cells, places, strict=True)
        ]
        for member in self.members:
            own = measures.get(member.id, UNMEASURED)
            groups[member.cell].members.append(Member(member.id, member.status, own, member.seed))
        return groups

    def _spec_of(self, cell: int) -> Json:
        with self._reading() as connection:
            return connection.scalar(select(runs.c.spec).where(runs.c.id == self.members[cell].id)) or {}

    def _measures(self) -> dict[str, Measures]:
        known = _measures_read(self.database, self.row.id, self.row.created)
        missing = [member.id for member in self.members if member.status == "finished" and member.id not in known]
        described = select(runs.c.id, runs.c.description["measures"], runs.c.description["scale"])
        for start in range(0, len(missing), ROWS_PER_READ):
            with self._reading() as connection:
                rows = connection.execute(described.where(runs.c.id.in_(missing[start : start + ROWS_PER_READ]))).all()
            for run_id, measures, scale in rows:
                if measures is not None:
                    known[run_id] = Measures(MEASURES.validate_python(measures), scale)
                else:
                    with unless_faulty():
                        known[run_id] = Measures.of(StoredRun.get(self.database, run_id))
        return known

    def examples(self, cell: int) -> list[Description]:
        return [run.description for run in self._runs(self.members[cell :: len(self.cells)][:2])]

    def records(self, cell: int) -> Iterator[StoredRun]:
        """Unfinished members too. Often only the first is wanted, so it is fetched alone."""
        members = self.members[cell :: len(self.cells)]
        for start, stop in pairwise([0, *range(1, len(members), ROWS_PER_READ), len(members)]):
            yield from (run for run in self._runs(members[start:stop]) if run.row.iteration)

    def _runs(self, members: Sequence[Row[Any]]) -> Iterator[StoredRun]:
        with self._reading() as connection:
            rows = connection.execute(_RUNS, {"ids": [member.id for member in members]}).all()
        return (StoredRun(self.database, row) for row in rows)
