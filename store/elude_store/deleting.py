"""Deleting without holding up other writers, and giving the space back.

SQLite has one writer at a time. So a run goes at once, and its results, which nobody can reach any more, follow in
short transactions.
"""

import time
from functools import partial

from sqlalchemy import ColumnElement, Connection, Delete, Table, bindparam, delete, literal_column, select

from elude_store import postgres, sqlite, tables
from elude_store.database import Database

RESULTS = (tables.blocks, tables.events, tables.strategies, tables.checkpoints)
"""A checkpoint is the first of them to come and the last to go, so it marks the runs that have any."""
ROWS_PER_BATCH = 64
PAGES_PER_BATCH = 128
BATCHES_PER_STEP = 16
SECONDS_BETWEEN_VACUUMS = 10


def delete_rows(connection: Connection, table: Table, which: ColumnElement[bool]) -> None:
    """With all that refers to them, though in `Database.free` on SQLite their results are left to a `Reclaimer`."""
    if connection.dialect.name == "sqlite":
        for other in tables.metadata.sorted_tables:
            for key in other.foreign_keys:
                if key.column.table is table and other not in (table, *RESULTS):
                    delete_rows(connection, other, key.parent.in_(select(key.column).where(which)))
    connection.execute(delete(table).where(which))


def _batch(table: Table) -> Delete:
    # The newest first: they are nearest the file's end, which can be cut off without moving anything.
    newest = [column.desc() for column in table.primary_key]
    row: ColumnElement[int] = literal_column("rowid")
    batch = select(row).select_from(table).where(table.c.run_id == bindparam("run")).order_by(*newest)
    return delete(table).where(row.in_(batch.limit(bindparam("most")).correlate(None)))


_BATCHES = [_batch(table) for table in RESULTS]


def clear_orphans(database: Database, only: str | None = None) -> None:
    """Deletes SQLite's results of runs that are gone, or that never came. Needs `sqlite.one_at_a_time`."""
    owner = tables.checkpoints.c.run_id
    orphans = select(owner).where(owner.not_in(select(tables.runs.c.id)), *([owner == only] if only else []))
    with database.read() as connection:
        left = list(connection.scalars(orphans))
    while left or not only:
        start = time.monotonic()
        if (cleared := database.free(partial(_step, run_ids=left[-BATCHES_PER_STEP:]), durable=False)) is None:
            return
        del left[len(left) - cleared :]
        time.sleep((time.monotonic() - start) / 2)  # other processes poll for the lock, and would never find it free


def _step(connection: Connection, run_ids: list[str]) -> int | None:
    """How many of the last runs it has cleared, or None if there was nothing left to do."""
    cleared, can_shrink = 0, sqlite.pragma(connection, "auto_vacuum")
    for batch in range(BATCHES_PER_STEP):
        free = can_shrink and sqlite.pragma(connection, "freelist_count")
        # Shrinking keeps pace with deleting, because it searches the list of free pages for each page.
        if free >= PAGES_PER_BATCH or (free and not run_ids):
            sqlite.pragma(connection, f"incremental_vacuum({PAGES_PER_BATCH})")
        elif cleared < len(run_ids):
            wanted = {"run": run_ids[-1 - cleared], "most": ROWS_PER_BATCH}
            cleared += all(connection.execute(query, wanted).rowcount < ROWS_PER_BATCH for query in _BATCHES)
        else:
            return cleared if batch else None
    return cleared


class Reclaimer:
    """A server's share of maintenance. It starts with whatever an earlier server left."""

    def __init__(self, database: Database) -> None:
        self._database, self._vacuum_due = database, 0.0
        self.wanted = True
        """To be set after deleting."""

    def __call__(self) -> None:
        wanted, self.wanted = self.wanted, False
        try:
            if not self._database.is_sqlite:
                self._vacuum(wanted)
            elif wanted and not self._shrink():
                self.wanted = True
        except Exception:
            self.wanted |= wanted
            raise

    def _shrink(self) -> bool:
        with sqlite.one_at_a_time(self._database.path):
            clear_orphans(self._database)
        return self._database.trim()

    def _vacuum(self, everything: bool) -> None:
        """Postgres's own vacuum comes once a minute, and each checkpoint replaced until then would take new room."""
        if everything or time.monotonic() > self._vacuum_due:
            self._vacuum_due = time.monotonic() + SECONDS_BETWEEN_VACUUMS
            names = ", ".join(table.name for table in (RESULTS if everything else [tables.checkpoints]))
            with self._database.read() as connection:
                postgres.be_patient(connection)
                connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED, TRUNCATE {everything}) {names}")
