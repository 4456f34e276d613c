"""Storing imported runs so that all appear at one moment or none does, while other writers carry on."""

import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import orjson
from sqlalchemy import Connection, insert, text
from sqlalchemy.exc import DBAPIError

from elude.core.contracts import Block, Json
from elude.results.bundles.container import PART_BYTES
from elude_store import postgres, sqlite, tables
from elude_store import runs as run_queries
from elude_store.database import Database, to_json
from elude_store.deleting import clear_orphans
from elude_store.scheduling import progress
from elude_store.scheduling.control import BACK_OF_QUEUE

POSTGRES_LOCK = 0x656C756469
BYTES_PER_STEP = 4 * 2**20
BYTES_PER_ROW = 2000
"""An event or a strategy takes about as long to store as so many bytes of metrics."""

Step = list[tuple[Block, bytes | None]]


class ImportTransaction:
    """One transaction, which on Postgres holds nobody up."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        """For looking at what is here already."""

    def add_sweep(self, values: Json) -> None:
        self.connection.execute(insert(tables.sweeps).values(turn=BACK_OF_QUEUE), values)

    def add_run(self, row: Json, checkpoint: bytes, blocks: Iterable[Block]) -> None:
        self.connection.execute(insert(tables.runs), row)
        for step in _steps(checkpoint, blocks):
            _store(self.connection, row["id"], step)


class _InSteps(ImportTransaction):
    """SQLite has one writer at a time. So results go ahead in short transactions, unseen until their runs follow."""

    def __init__(self, database: Database, connection: Connection) -> None:
        super().__init__(connection)
        self._database = database
        self._sweep: Json | None = None
        self._packed_rows: list[bytes] = []

    def add_sweep(self, values: Json) -> None:
        self._sweep = values

    def add_run(self, row: Json, checkpoint: bytes, blocks: Iterable[Block]) -> None:
        self._packed_rows.append(zlib.compress(to_json(row).encode(), 1))
        clear_orphans(self._database, only=row["id"])  # of a run just deleted, or an import that was killed
        held = 0.0
        for step in _steps(checkpoint, blocks):
            time.sleep(held / 2)  # other processes poll for the lock, and would never find it free
            with self._database.write(durable=False, orphans=True) as connection:
                start = time.monotonic()
                _store(connection, row["id"], step)
            held = time.monotonic() - start

    def publish(self) -> None:
        with self._database.write() as connection:
            if self._sweep:
                ImportTransaction(connection).add_sweep(self._sweep)
            run_queries.add_rows(connection, (orjson.loads(zlib.decompress(row)) for row in self._packed_rows))


def _steps(checkpoint: bytes, blocks: Iterable[Block]) -> Iterator[Step]:
    """A run's results in short transactions. The checkpoint goes with the first, and a run with none has no results."""
    step: Step = []
    size = 0
    for number, block in enumerate(blocks if checkpoint else ()):
        step.append((block, None if number else checkpoint))
        size += PART_BYTES + BYTES_PER_ROW * (len(block.events) + len(block.strategies))
        if size > BYTES_PER_STEP:
            yield step
            step, size = [], 0
    if step:
        yield step


def _store(connection: Connection, run_id: str, step: Step) -> None:
    for block, checkpoint in step:
        progress.store_block(connection, run_id, block, checkpoint)


@contextmanager
def importing(database: Database) -> Iterator[ImportTransaction]:
    """Imports take turns, in all processes. What is added appears when the block ends, unless it raises."""
    if not database.is_sqlite:
        with database.write() as connection:
            postgres.be_patient(connection)
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": POSTGRES_LOCK})
            yield ImportTransaction(connection)
        return
    with sqlite.one_at_a_time(database.path), database.read() as connection:
        try:
            yield (steps := _InSteps(database, connection))
            steps.publish()
        except Exception:
            with suppress(DBAPIError):
                clear_orphans(database)
                database.trim()
            raise
