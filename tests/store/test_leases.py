import signal
import subprocess
import sys

import pytest

from elude_store.errors import Conflict
from elude_store.scheduling import control, leases
from tests.store.queueing import add, claim, commit, lease_of, next_commit, stored

DIES_INSIDE_A_COMMIT = """
import os, sys
from elude_store.scheduling import progress
from elude_store.database import Database
from tests.store import queueing

database = Database(sys.argv[1])
arguments = queueing.next_commit(database, queueing.stored(database, sys.argv[2]).row)
with database.write(durable=False) as connection:
    progress.commit(connection, *arguments)
    os.kill(os.getpid(), 9)
"""


def expire(database):
    with database.write() as connection:
        return [run.status for run in leases.expire(connection, leases.OVERDUE, "the worker fell silent")]


def apply(database, action, run_id):
    with database.write() as connection:
        control.apply(connection, action, run_id)


TAKING_AWAY = {
    "lapse": lambda database, _: expire(database),
    "pause": lambda database, run_id: apply(database, "pause", run_id),
    "cancel": lambda database, run_id: apply(database, "cancel", run_id),
}


@pytest.mark.parametrize("way", TAKING_AWAY)
def test_a_former_holder_can_neither_commit_nor_renew_nor_fail(database, way):
    run_id = add(database)
    row = claim(database, seconds=-1)
    commit(database, next_commit(database, row))
    late = next_commit(database, row)
    TAKING_AWAY[way](database, run_id)
    claim(database, "b/0")
    before = stored(database, run_id).row
    with pytest.raises(leases.LeaseLost):
        commit(database, late)
    for attempt, argument in ((leases.renew, 60), (leases.fail, "no")):
        with pytest.raises(leases.LeaseLost), database.write() as connection:
            attempt(connection, lease_of(row), argument)
    assert stored(database, run_id).row == before
    assert stored(database, run_id).state["iteration"] == before.iteration == 1


def test_three_lapses_in_a_row_fail_a_run_but_progress_or_waiting_does_not(database):
    run_id = add(database)
    assert expire(database) == []
    for progress, expected in [(0, "queued"), (0, "queued"), (1, "queued"), (0, "queued"), (0, "failed")]:
        row = claim(database, seconds=-1)
        if progress:
            commit(database, next_commit(database, row))
        assert expire(database) == [expected]
    assert "the last time, the worker fell silent" in stored(database, run_id).row.error
    apply(database, "resume", run_id)
    assert claim(database).iteration == 1
    assert expire(database) == []


def test_a_run_that_lost_its_worker_goes_to_the_front(database):
    run_id = add(database, 1000)
    claim(database, seconds=-1)
    add(database, 10)
    assert expire(database) == ["queued"]
    assert claim(database).id == run_id


def test_a_kill_inside_a_commit_leaves_nothing_of_it(database, database_url, pytestconfig):
    run_id = add(database)
    row = claim(database)
    commit(database, next_commit(database, row))
    command = [sys.executable, "-c", DIES_INSIDE_A_COMMIT, database_url, run_id]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == -signal.SIGKILL
    assert stored(database, run_id).state["iteration"] == stored(database, run_id).row.iteration == 1
    commit(database, next_commit(database, row))
    assert stored(database, run_id).metrics["iteration"].tolist() == [1, 2]


def test_any_text_can_be_a_reason_for_failing(database):
    run_id = add(database)
    row = claim(database)
    with database.write() as connection:
        leases.fail(connection, lease_of(row), "a\0b \ud800 é 100% :run" + "x" * 10_000)
    assert stored(database, run_id).row.error.startswith("ab ? é 100% :runx")


def test_steering_can_be_repeated_but_not_contradicted(database):
    run_id = add(database)
    for action, status in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        apply(database, action, run_id)
        apply(database, action, run_id)
        assert stored(database, run_id).row.status == status
    assert claim(database) is None
    with pytest.raises(Conflict, match="it is cancelled"):
        apply(database, "resume", run_id)


def test_extending_or_deleting_takes_a_run_from_its_holder(database):
    extended, deleted = add(database, 10), add(database, 20)
    late = [next_commit(database, claim(database)) for _ in range(2)]
    with database.write() as connection:
        control.extend(connection, extended, 5, [])
        control.remove(connection, deleted)
    for arguments in late:
        with pytest.raises(leases.LeaseLost):
            commit(database, arguments)
    assert claim(database).iterations == 15
