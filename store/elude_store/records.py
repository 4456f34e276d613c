"""Reading a stored run's results."""
# mypy: disable-error-code="override"
# The parts that a `Run` holds are fetched here, as cached properties.

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Executable, Row, Text, bindparam, cast, func, select, tuple_

from elude.core.contracts import Columns, Floats, Json
from elude.core.errors import InputError, suggest
from elude.core.metrics import FetchedColumns
from elude.core.state import State, unpack
from elude.plugins import guarded_experiment
from elude.plugins.checkpoints import UNCHECKED, check_fit
from elude.spec.description import Description, Run
from elude.spec.model import Spec
from elude_store import blocks, runs, tables
from elude_store.database import Database

EVENTS_PER_LOOK = 1000
BYTES_PER_PAGE = 2**20

_event = tables.events.c
_TEXT, _PLACE = cast(_event.data, Text), tuple_(_event.iteration, _event.id)
_LATER_EVENTS = (
    select(_TEXT)
    .where(_event.run_id == bindparam("run"), _event.id > bindparam("after_id"))
    .where(_event.iteration.between(bindparam("first"), bindparam("until")))
    .where(tuple_(bindparam("first"), bindparam("first_id")) <= _PLACE)
    .order_by(_event.iteration, _event.id)
    .limit(bindparam("most"))
)
_EVENT_SIZES = _LATER_EVENTS.with_only_columns(_event.iteration, _event.id, func.length(_TEXT))


def _pages(sizes: Sequence[Row[Any]]) -> Iterator[list[Row[Any]]]:
    pages = np.cumsum([size for *_, size in sizes]) // BYTES_PER_PAGE
    for _, page in groupby(zip(pages.tolist(), sizes, strict=True), itemgetter(0)):
        yield [row for _, row in page]


class StoredRun(Run):
    """A run as it stood when `row` was read. Each part is fetched when first asked for."""

    def __init__(self, database: Database, row: runs.Run) -> None:
        self.database, self.row = database, row
        self.id, self.status, self.spec, self.stored_summary = row.id, row.status, Spec.stored(row.spec), row.summary
        self.engine_version, self.versions, self.sources = row.engine_version, runs.versions_of(row), row.sources

    @classmethod
    def get(cls, database: Database, run_id: str) -> "StoredRun":
        with database.read() as connection:
            return cls(database, runs.get(connection, run_id))

    @cached_property
    def stored_description(self) -> Description | None:
        return Description.from_json(self.row.description)

    @cached_property
    def column_names(self) -> Sequence[str]:
        if names := self.row.column_names:
            return list(names)
        if not self.spec.usable:
            return ["best"]  # it has no results yet, and a table needs a column
        with guarded_experiment(self.spec) as experiment:
            return experiment.columns

    def read_metrics(self, columns: Sequence[str] | None = None, after: int = 0, until: int | None = None) -> Columns:
        names = self.column_names
        wanted = [name for name in dict.fromkeys(names if columns is None else columns) if name != "iteration"]
        for name in wanted:
            if name not in names:
                raise InputError(f"this run has no column {name[:100]!r}; {suggest(name, names)}")
        with self.database.read() as connection:
            return blocks.read(connection, self.row.id, names, wanted, after, self._last(until))

    def event_pages(self, after: int = 0, until: int | None = None, after_id: int = 0) -> Iterator[bytes]:
        """The events of iterations `after` + 1 to `until` whose id is above `after_id`, as JSON with commas between.

        An event may hold a whole strategy, so their sizes decide how many go on a page.
        """
        wanted = {"run": self.row.id, "until": self._last(until), "after_id": after_id}
        start, more = {"first": after + 1, "first_id": 0}, True
        while more:
            sizes = self.fetch(_EVENT_SIZES, wanted | start | {"most": EVENTS_PER_LOOK})
            for page in _pages(sizes):
                last = page[-1]
                texts = self.fetch(_LATER_EVENTS, wanted | start | {"until": last.iteration, "most": len(page)})
                yield ",".join(text for (text,) in texts).encode()
                start = {"first": last.iteration, "first_id": last.id + 1}
            more = len(sizes) == EVENTS_PER_LOOK

    def fetch(self, query: Executable, parameters: Json | None = None) -> Sequence[Row[Any]]:
        """A run goes before its results. If it is still there afterwards, nothing was missing from what was read."""
        with self.database.read() as connection:
            rows = connection.execute(query, parameters).all()
            runs.get(connection, self.row.id, brief=True)
        return rows

    def _last(self, until: int | None) -> int:
        return self.row.iteration if until is None else min(until, self.row.iteration)

    @cached_property
    def metrics(self) -> FetchedColumns:
        return FetchedColumns(self.column_names, self.row.iteration, self.read_metrics)

    @cached_property
    def events(self) -> "StoredEvents":
        return StoredEvents(self)

    @cached_property
    def strategies(self) -> "StoredStrategies":
        return StoredStrategies(self)

    @cached_property
    def checkpoint(self) -> bytes | None:
        """The latest one, which is ahead of `row` if the run has moved on since."""
        query = select(tables.checkpoints.c.data).where(tables.checkpoints.c.run_id == self.row.id)
        return next((data for (data,) in self.fetch(query)), None)

    @cached_property
    def state(self) -> State | None:
        if not self.checkpoint:
            return None
        state = unpack(self.checkpoint.removeprefix(UNCHECKED))
        if self.checkpoint.startswith(UNCHECKED) and self.spec.usable:
            check_fit(self, state)
        return state

    def part_of_state(self, keys: Sequence[str]) -> State:
        return unpack(self.checkpoint.removeprefix(UNCHECKED), keys) if self.checkpoint else {}


class StoredEvents(Iterable[Json]):
    """A run's events, fetched a page at a time whenever they are gone through."""

    def __init__(self, run: StoredRun) -> None:
        self._pages = run.event_pages

    def __iter__(self) -> Iterator[Json]:
        return chain.from_iterable(self.pages())

    def pages(self) -> Iterator[list[Json]]:
        # Parsed in one go, which takes half the time of one by one.
        return (orjson.loads(b"[%b]" % page) for page in self._pages())


class StoredStrategies(Mapping[int, Floats]):
    """Strategies by iteration, fetched one at a time: a replay needs one among thousands."""

    def __init__(self, run: StoredRun) -> None:
        self._fetch, table = run.fetch, tables.strategies.c
        self._own = (table.run_id == run.row.id, table.iteration <= run.row.iteration)

    @cached_property
    def _iterations(self) -> Sequence[int]:
        iteration = tables.strategies.c.iteration
        return [row.iteration for row in self._fetch(select(iteration).where(*self._own).order_by(iteration))]

    def __iter__(self) -> Iterator[int]:
        return iter(self._iterations)

    def __len__(self) -> int:
        return len(self._iterations)

    def __getitem__(self, iteration: int) -> Floats:
        return self.between(iteration, iteration)[iteration]

    def between(self, first: int, last: int) -> dict[int, Floats]:
        table = tables.strategies.c
        query = select(table.iteration, table.data).where(*self._own, table.iteration.between(int(first), int(last)))
        rows = self._fetch(query.order_by(table.iteration))
        return {row.iteration: np.frombuffer(row.data, blocks.FLOAT) for row in rows}
