"""What a run with a large checkpoint writes, and what deleting a large run costs other writers."""

import os
import re
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, insert, select

from benchmarks.timing import print_table
from elude_store import tables
from elude_store.database import Database
from tests.cluster.harness import family_of
from tests.servers import Postgres
from tests.serving import Server
from tests.store.queueing import add

LARGE = {"problem": {"kind": "world", "steps": 1, "agents": 2, "hidden": 256, "nearest": 64}, "learner": "elude"}
COMMITS = 4
BLOCK_BYTES = 2**18


def written(pid: int) -> int:
    """Bytes that a process and its descendants have sent to the disk."""
    texts = (Path(f"/proc/{member}/io").read_text() for member in family_of(pid))
    return sum(int(re.findall(r"^write_bytes: (\d+)", text, re.MULTILINE)[0]) for text in texts)


def checkpointing(server: Server, database: Database, writer: int) -> tuple[float, ...]:
    """From the run's first commit on, so that starting is left out."""
    run_id = server.submit(LARGE)
    first = last = server.wait(run_id, lambda run: run["iteration"])
    start, before = time.monotonic(), written(writer)
    for _ in range(COMMITS):
        last = server.wait(run_id, lambda run, known=last["iteration"]: run["iteration"] > known, seconds=600)
    seconds, megabytes = time.monotonic() - start, (written(writer) - before) / 1e6
    server.post(f"/api/runs/{run_id}/cancel")
    with database.read() as connection:
        size = connection.scalar(select(func.length(tables.checkpoints.c.data)))
        stored = size if database.is_sqlite else connection.scalar(select(func.pg_total_relation_size("checkpoints")))
    saving = 1 - (last["seconds"] - first["seconds"]) / seconds
    return size / 1e6, seconds / COMMITS, 100 * saving, megabytes / seconds, stored / 1e6


def add_run(database: Database, megabytes: int) -> str:
    run_id, data = add(database, status="cancelled", turn=None), os.urandom(BLOCK_BYTES)
    with database.write() as connection:
        connection.execute(insert(tables.checkpoints), {"run_id": run_id, "data": data})
    for first in range(megabytes * 10**6 // BLOCK_BYTES):
        with database.write(durable=False) as connection:
            connection.execute(insert(tables.blocks), {"run_id": run_id, "first": first, "length": 1, "data": data})
    return run_id


def deleting(server: Server, database: Database, megabytes: int) -> tuple[float, ...]:
    """A tenth as much is stored after the run, and must be moved."""
    run_id, _ = add_run(database, megabytes), add_run(database, megabytes // 10)
    log, waits, logged = Path(f"{database.path}-wal"), [], []
    with closing(sqlite3.connect(database.path, timeout=60, isolation_level=None)) as other:
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        start = time.monotonic()
        server.http.delete(f"/api/runs/{run_id}").raise_for_status()
        answered = time.monotonic() - start
        while database.path.stat().st_size > megabytes * 1e6 / 10 * 1.02 + 1e6:
            asked = time.monotonic()
            other.executescript("BEGIN IMMEDIATE; COMMIT")
            waits.append(time.monotonic() - asked)
            logged.append(log.stat().st_size)
            time.sleep(0.02)
    return answered, time.monotonic() - start, max(waits), max(logged) / 1e6, database.path.stat().st_size / 1e6


def main() -> None:
    rows = []
    for megabytes in (40, 400):
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder), ELUDE_CONCURRENCY=1) as server:
            rows.append((megabytes, *deleting(server, Database(f"sqlite:///{folder}/data/elude.db"), megabytes)))
    header = ("MB deleted", "answer, s", "space back, s", "longest wait of a writer, s", "largest log, MB", "MB left")
    print_table(header, rows)

    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), ELUDE_CONCURRENCY=1) as server:
        rows = [("SQLite", *checkpointing(server, Database(f"sqlite:///{folder}/data/elude.db"), server.process.pid))]
    with tempfile.TemporaryDirectory() as folder, Postgres("-c", "fsync=on") as postgres:
        url = postgres.new_database()
        with Server(Path(folder), ELUDE_CONCURRENCY=1, ELUDE_DATABASE_URL=url) as server:
            rows.append(("Postgres", *checkpointing(server, Database(url), postgres.process.pid)))
    print_table(("store", "checkpoint, MB", "every, s", "saving, %", "written, MB/s", "table, MB"), rows)


if __name__ == "__main__":
    main()
