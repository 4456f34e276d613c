"""Reading a stored sweep's members, table and curves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from elude.core.contracts import Floats, Json
from elude.core.errors import InputError
from elude.spec.description import MEASURES
from elude.statistics.curves import MOST_CURVES, curves, leading_cells
from elude.statistics.instances import places_in_sweep
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.table import Group, Member, analyse
from elude_store import blocks, sweeps
from elude_store.database import Database
from elude_store.errors import unless_faulty
from elude_store.records import StoredRun
from elude_store.runs import BRIEF, Run
from elude_store.scheduling.queue import WAITING
from elude_store.tables import runs

ROWS_PER_READ = 500
MOST_CELLS_CHOSEN = 100
MEMBER_FIELDS = ("id", "cell", "seed", "status", "digest", "error")
_WAITING_MEMBERS = select(*BRIEF).where(runs.c.sweep_id == bindparam("sweep"), WAITING)
_NEXT_MEMBER = _WAITING_MEMBERS.order_by(runs.c.sweep_id, runs.c.turn).limit(1)


@lru_cache(maxsize=4)
def _measures_read(database: Database, sweep_id: str, created: float) -> dict[str, Measures]:
    """Measures by run, for the sweeps last looked at. A finished member never changes, so each is read once."""
    return {}


class StoredSweep:
    """A sweep. Each part is fetched when first asked for."""

    def __init__(self, database: Database, row: sweeps.SweepRow) -> None:
        self.database, self.row = database, row
        self.spec: Json = dict(row.spec)
        self.cells: Sequence[Json] = self.spec.pop(sweeps.CELLS)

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
    def standing(self) -> Json:
        with self._reading() as connection:
            return sweeps.standing(connection, [self.row.id])[self.row.id]

    @cached_property
    def next_member(self) -> Run | None:
        """The one that a worker would take next."""
        with self.database.read() as connection:
            return connection.execute(_NEXT_MEMBER, {"sweep": self.row.id}).first()

    @cached_property
    def members(self) -> Sequence[Row[Any]]:
        """`MEMBER_FIELDS` of each, one seed after another. Read after `standing`, they are never behind it."""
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

    def analysis(self, measure: str | None = None) -> Json:
        return analyse(self.groups, measure)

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

    def curves(self, column: str | None = None, cells: Sequence[int] = (), max_points: int | None = None) -> Json:
        """A metric's mean and band, unfinished members included, for `cells` or else all or the leading ones."""
        count, cells = len(self.cells), list(dict.fromkeys(cells))
        if len(cells) > MOST_CELLS_CHOSEN or not all(0 <= cell < count for cell in cells):
            raise InputError(f"choose up to {MOST_CELLS_CHOSEN} of this sweep's cells, which are 0 to {count - 1}")
        cells = cells or (list(range(count)) if count <= MOST_CURVES else leading_cells(self.analysis()["table"]))
        # Two seeds of each cell show whether its phases depend on the seed.
        examples = runs.c.position.in_([*cells, *(cell + count for cell in cells)])
        query = select(runs).where(runs.c.sweep_id == self.row.id, examples).order_by(runs.c.position)
        with self._reading() as connection:
            stored = connection.execute(query).all()
        sources = [(cell, self.cells[cell]["label"], partial(self._series, cell)) for cell in cells]
        return curves([StoredRun(self.database, row).description for row in stored], sources, column, max_points)

    def _series(self, cell: int, column: str) -> Iterator[Floats]:
        begun = [runs.c.sweep_id == self.row.id, runs.c.cell == cell, runs.c.iteration > 0]
        query = select(runs.c.id, runs.c.iteration, runs.c.column_names).where(*begun).order_by(runs.c.position)
        with self._reading() as connection:
            for run_id, iteration, names in connection.execute(query).all():
                if column in names:
                    yield blocks.read(connection, run_id, names, [column], 0, iteration)[column]
