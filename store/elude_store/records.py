"""Reading a stored run's results."""
# mypy: disable-error-code="override"
# The parts that a `Run` holds are fetched here, as cached properties.

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Executable, Row, Text, bindparam, cast, select

from elude.core.contracts import Columns, Floats, Json
from elude.core.errors import InputError, suggest
from elude.core.state import State, unpack
from elude.plugins import guarded_experiment
from elude.plugins.checkpoints import UNCHECKED, check_fit
from elude.spec.description import Description, Run
from elude.spec.model import Spec
from elude_store import blocks, runs, tables
from elude_store.database import Database

_event = tables.events.c
_EVENTS = (
    select(cast(_event.data, Text))
    .where(_event.run_id == bindparam("run"), _event.id > bindparam("after_id"))
    .where(_event.iteration > bindparam("after"), _event.iteration <= bindparam("until"))
    .order_by(_event.iteration, _event.id)
)


class StoredRun(Run):
    """A run as it stood when `row` was read. Each part is fetched when first asked for."""

    def __init__(self, database: Database, row: runs.Run) -> None:
        self.database, self.row = database, row
        self.id, self.status, self.spec, self.stored_summary = row.id, row.status, Spec.stored(row.spec), row.summary
        self.engine_version, self.versions = row.engine_version, runs.versions_of(row)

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

    def read_events(self, after: int = 0, until: int | None = None, after_id: int = 0) -> list[Json]:
        """The events of iterations `after` + 1 to `until` whose id is above `after_id`."""
        wanted = {"run": self.row.id, "after": after, "until": self._last(until), "after_id": after_id}
        texts = (text for (text,) in self.fetch(_EVENTS, wanted))
        # Parsed in one go, which takes half the time of one by one.
        return list(orjson.loads(f"[{','.join(texts)}]"))

    def fetch(self, query: Executable, parameters: Json | None = None) -> Sequence[Row[Any]]:
        """A run is deleted all at once, so one statement finds all that it asks for, or nothing."""
        with self.database.read() as connection:
            if not (rows := connection.execute(query, parameters).all()):
                runs.get(connection, self.row.id, brief=True)
        return rows

    def _last(self, until: int | None) -> int:
        return self.row.iteration if until is None else min(until, self.row.iteration)

    @cached_property
    def metrics(self) -> Columns:
        return self.read_metrics()

    @cached_property
    def events(self) -> list[Json]:
        return self.read_events()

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
