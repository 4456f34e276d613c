"""Deleting gives space back, in short steps."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from sqlalchemy import event, insert, update

from elude_store import deleting, sweeps, tables
from elude_store.deleting import Reclaimer
from elude_store.errors import NotFound
from elude_store.scheduling import control
from tests.bundling import new_store, rows_in
from tests.store.queueing import add, add_sweep, claim, commit, next_commit, stored

MEGABYTE = 2**20


def add_large(database, megabytes):
    run_id = add(database)
    with database.write(durable=False) as connection:
        connection.execute(insert(tables.checkpoints), {"run_id": run_id, "data": os.urandom(MEGABYTE)})
        rows = [{"run_id": run_id, "iteration": row, "data": bytes(4096)} for row in range((megabytes - 1) * 256)]
        connection.execute(insert(tables.strategies), rows)
    return run_id


def remove(database, run_id):
    database.free(lambda connection: control.remove(connection, run_id))


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


@pytest.mark.parametrize("earlier", [False, True])
def test_deleting_gives_the_space_back_and_logs_little_at_a_time(tmp_path, earlier):
    if earlier:
        shutil.copy(Path(__file__).parents[1] / "formats/v1/elude.db", tmp_path)
    database = new_store(f"sqlite:///{tmp_path}/elude.db")
    doomed, kept, reclaim = add_large(database, 24), add_large(database, 2), Reclaimer(database)
    reclaim()
    assert size_of(tmp_path) > 26 * MEGABYTE
    checkpoint, logged = stored(database, kept).checkpoint, []
    event.listen(database.engine, "checkin", lambda *_: logged.append((tmp_path / "elude.db-wal").stat().st_size))
    remove(database, doomed)
    reclaim.wanted = True
    reclaim()
    assert max(logged) < 12 * MEGABYTE
    assert size_of(tmp_path) < 9 * MEGABYTE
    assert stored(database, kept).checkpoint == checkpoint
    with closing(sqlite3.connect(database.place)) as other:
        assert other.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert other.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_sweep_takes_its_runs_their_results_and_their_links_with_it(database):
    sweep = add_sweep(database, 40)
    for _ in range(20):
        commit(database, next_commit(database, row := claim(database)))
    with database.write() as connection:
        link = {"id": "a", "hash": "a", "role": "link", "name": "", "created": 0, "sweep_id": sweep}
        connection.execute(insert(tables.tokens), link)
        connection.execute(insert(tables.shared_runs), {"token_id": "a", "run_id": row.id, "position": 0})
    sweeps.halt(database, sweep)
    database.free(lambda connection: sweeps.remove(connection, sweep))
    Reclaimer(database)()
    assert rows_in(database) == 0


def test_a_reader_never_gets_part_of_a_run_that_is_being_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(deleting, "ROWS_PER_BATCH", 3)
    monkeypatch.setattr(deleting, "BATCHES_PER_STEP", 1)
    database = new_store(f"sqlite:///{tmp_path}/elude.db")
    run_id, row = add(database, 40), claim(database)
    for _ in range(40):
        commit(database, next_commit(database, row))
    run = stored(database, run_id)
    reads = [lambda: run.read_metrics()["best"].tolist(), lambda: list(run.strategies.between(1, 40))]
    whole = [read() for read in reads]
    remove(database, run_id)
    while not database.free(lambda connection: deleting._step(connection, [run_id])):
        for read, expected in zip(reads, whole, strict=True):
            with suppress(NotFound):
                assert read() == expected


def test_postgres_uses_the_room_of_replaced_checkpoints_again(postgres_url, monkeypatch):
    monkeypatch.setattr(deleting, "SECONDS_BETWEEN_VACUUMS", 0)
    database = new_store(postgres_url)
    add_large(database, 2)
    reclaim = Reclaimer(database)
    for _ in range(10):
        with database.write() as connection:
            connection.execute(update(tables.checkpoints), {"data": os.urandom(MEGABYTE)})
        reclaim()
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT pg_total_relation_size('checkpoints')").scalar() < 5 * MEGABYTE
