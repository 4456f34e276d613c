import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import pytest
from sqlalchemy import update

from elude.core.version import ENGINE_VERSION, PLATFORM
from elude_store import sweeps
from elude_store.scheduling import leases
from elude_store.scheduling.queue import Queue
from elude_store.tables import runs
from tests.store.queueing import ABLE, add, add_sweep, claim, commit, lease_of, next_commit, put, stored


def take_a_turn(database):
    row = claim(database)
    with database.write() as connection:
        leases.release(connection, lease_of(row))
    return row.sweep_id or row.id


def test_new_and_short_submissions_go_first_and_then_all_take_turns(database):
    long, sweep, short = add(database, 1000), add_sweep(database, 50), add(database, 10)
    first = [take_a_turn(database) for _ in range(3)]
    assert first == [short, long, sweep]
    newcomer = add(database, 5000)
    assert [take_a_turn(database) for _ in range(5)] == [newcomer, *first, newcomer]


def test_all_still_take_turns_after_the_clock_is_set_back(database):
    ahead, behind, sweep = add(database, turn=time.time() + 3600), add(database, 10), add_sweep(database, 50)
    assert [take_a_turn(database) for _ in range(7)] == [behind, sweep, ahead] * 2 + [behind]


def test_a_slot_stays_with_a_sweep_of_short_runs_unless_a_newcomer_waits(database):
    long, sweep = add(database, 1000), add_sweep(database, 50)
    assert [take_a_turn(database) for _ in range(2)] == [long, sweep]
    assert claim(database, staying=sweep).sweep_id == sweep
    newcomer = add(database, 5000)
    assert claim(database, staying=sweep).id == newcomer
    assert claim(database).id == long


def test_a_sibling_is_claimed_only_when_nothing_should_go_before_it(database):
    def sibling():
        with database.write() as connection:
            return Queue("a", ABLE, 600).claim_sibling(connection, "a/0", sweep)

    sweep = add_sweep(database, 5)
    assert take_a_turn(database) == sweep
    assert [sibling().position for _ in range(2)] == [0, 1]
    for newcomer in (lambda: add(database), lambda: add_sweep(database, 1)):
        ahead = newcomer()
        assert sibling() is None
        assert take_a_turn(database) == ahead
        assert sibling().sweep_id == sweep
    add(database, expiries=leases.MOST_EXPIRIES - 1, turn=time.time())
    assert sibling() is None


def test_slots_that_claim_together_get_each_run_once_while_a_sweep_is_steered(database):
    sweep, _ = add_sweep(database, 40), [add(database) for _ in range(10)]
    queue, claimed = Queue("a", ABLE, 600), []

    def drain(number):
        while len(claimed) < 50:
            with database.write() as connection:
                if number:
                    claimed.extend(filter(None, [queue.claim(connection, f"a/{number}")]))
                else:
                    # It locks the sweep and then members, as pause and cancel do, but changes nothing.
                    sweeps.get(connection, sweep, lock=True)
                    connection.execute(update(runs).where(runs.c.sweep_id == sweep).values(name=runs.c.name))
            time.sleep(0.001)

    with ThreadPoolExecutor(5) as threads:
        list(threads.map(drain, range(5)))
    assert len({row.id for row in claimed}) == len(claimed) == 50
    with database.read() as connection:
        assert queue.outlook(connection) == (False, 50)


def test_the_queue_and_the_explanation_agree_on_what_a_worker_can_take(database):
    run_id, queue = add(database), Queue("a", ABLE, 600)
    needs = {
        "engine_version": [ENGINE_VERSION, ENGINE_VERSION + 1],
        "problem": ["world", "other"],
        "problem_version": [1, 2],
        "learner": ["elude", "other"],
        "platform": [None, PLATFORM, "other"],
        "portable": [None, False, True],
    }
    takes = 0
    for values in product(*needs.values()):
        put(database, run_id, **dict(zip(needs, values, strict=True)))
        with database.read() as connection:
            count = queue.count(connection, 5)
        assert count == (ABLE.objection(stored(database, run_id).row) is None), values
        takes += count
    assert takes == 7


@pytest.mark.parametrize(
    ("began", "worker", "version", "takes"),
    [("", "-avx512", 1, True), ("", "-avx512", 2, False), ("-avx512", "", 1, False), ("", "-nofma", 1, False)],
)
def test_a_run_from_before_avx512_was_named_carries_on_there(database, began, worker, version, takes):
    run_id, able = add(database), replace(ABLE, problems={"world": version}, platform=f"linux-x86_64{worker}")
    put(database, run_id, platform=f"linux-x86_64{began}", portable=False, problem_version=version)
    assert (able.objection(stored(database, run_id).row) is None) == takes
    assert (claim(database, abilities=able) is not None) == takes


def test_only_a_portable_run_carries_on_on_another_platform(database):
    run_id, elsewhere = add(database), replace(ABLE, platform="plan9-mips")
    row = claim(database)
    commit(database, next_commit(database, row))
    with database.write() as connection:
        leases.release(connection, lease_of(row))
    assert stored(database, run_id).row.portable

    put(database, run_id, portable=False)
    assert claim(database, abilities=elsewhere) is None
    assert f"on {PLATFORM}, where it began" in elsewhere.objection(stored(database, run_id).row)
    put(database, run_id, portable=True)
    assert claim(database, abilities=elsewhere).id == run_id


def test_a_last_try_has_its_worker_to_itself_until_it_makes_progress(database):
    add(database)
    earlier = claim(database, "a/0")
    suspect, other = add(database, 1000, expiries=leases.MOST_EXPIRIES - 1), add(database, 10)
    assert claim(database, "a/1") is None
    with database.write() as connection:
        leases.release(connection, lease_of(earlier))
    alone = claim(database, "a/1")
    assert alone.id == suspect
    assert claim(database, "a/0") is None
    assert claim(database, "b/0").id == other
    commit(database, next_commit(database, alone))
    assert claim(database, "a/0").id == earlier.id
