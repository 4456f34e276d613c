import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import elude
from elude.core.contracts import Block
from elude.core.state import pack
from elude.results.reading import NO_ROWS
from elude.spec.model import Spec
from elude_store import runs
from elude_store.scheduling import control
from elude_store.transfer import transaction
from tests.bundling import new_store, rows_in
from tests.specs import small_world
from tests.store.queueing import add, stored


@pytest.fixture(scope="module")
def result():
    return elude.run(small_world(60))


@pytest.fixture
def run(result, monkeypatch):
    """What `add_run` takes, for a run that needs several steps."""
    monkeypatch.setattr(transaction, "BYTES_PER_STEP", 5000)
    names = [name for name in result.metrics if name != "iteration"]
    row = runs.new_row(Spec.parse(small_world(60)).to_dict(), 60, "owner")
    row |= {"created": 1.0, "iteration": 60, "column_names": names}
    rows = np.column_stack([result.metrics[name] for name in names])
    parts = [Block(first + 1, rows[first : first + 10]) for first in range(0, 60, 10)]
    return row, pack(result.state), [*parts, Block(1, NO_ROWS, result.events, dict(result.strategies))]


def assert_whole(database, run_id, result):
    found = stored(database, run_id)
    np.testing.assert_equal([dict(found.metrics), dict(found.strategies)], [result.metrics, dict(result.strategies)])
    assert ([*found.events], found.state["iteration"]) == (result.events, 60)


def test_other_writers_carry_on_and_see_nothing_until_all_has_arrived(database, run, result):
    with transaction.importing(database) as incoming:
        incoming.add_run(*run)
        if database.is_sqlite:
            with closing(sqlite3.connect(database.place, timeout=0)) as other:
                other.execute("BEGIN IMMEDIATE")
                assert other.execute("SELECT count(*) FROM blocks").fetchone()[0] > 3
        meanwhile = add(database)
        with database.read() as connection:
            assert [row.id for row in runs.find(connection, runs.Filter())] == [meanwhile]
    assert_whole(database, run[0]["id"], result)

    with database.write() as connection:
        for run_id in (meanwhile, run[0]["id"]):
            control.remove(connection, run_id)
    assert rows_in(database) == 0


def test_an_import_that_fails_leaves_nothing(database, run):
    with pytest.raises(ZeroDivisionError), transaction.importing(database) as incoming:
        incoming.add_run(*run)
        raise ZeroDivisionError
    assert rows_in(database) == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_import_that_was_killed_can_be_repeated(run, result, tmp_path):
    url = f"sqlite:///{tmp_path}/elude.db"
    if not (child := os.fork()):
        try:
            with transaction.importing(new_store(url)) as incoming:
                incoming.add_run(*run)
                os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    database = new_store(url)
    assert rows_in(database)
    with transaction.importing(database) as incoming:
        incoming.add_run(*run)
    assert_whole(database, run[0]["id"], result)
