"""Faults on real Redis and Postgres. The tests share one cluster, and each begins by bringing it back to strength."""

import os
import signal

import psycopg
import pytest

from elude_worker.broker import HELP, TAKE_TURNS
from elude_worker.redis_broker import RedisBroker
from tests.cluster.harness import QUICK, BrakedRun, Cluster, assert_undisturbed, is_running, paced_spec, slots_of
from tests.servers import Postgres, Redis, free_port
from tests.serving import wait_for
from tests.specs import small_world


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Postgres() as postgres, Redis() as redis:
        url = postgres.new_database() + "?options=-c%20idle_in_transaction_session_timeout%3D2s"  # like the lease
        redis.url += "?protocol=2&db=3&health_check_interval=30"  # as providers write it
        redis.client = redis.client.from_url(redis.url)
        with Cluster(tmp_path_factory.mktemp("cluster"), redis.url, url, **QUICK) as cluster:
            cluster.postgres, cluster.redis, cluster.database_url = postgres, redis, url
            yield cluster


@pytest.fixture
def cluster(shared):
    shared.scale(2)
    yield shared
    print(shared.logs()[-6000:])
    for status in ("queued", "running"):
        for run in shared.server.get("/api/runs", status=status):
            shared.server.http.post(f"/api/runs/{run['id']}/cancel")


@pytest.fixture
def run(cluster, tmp_path):
    return BrakedRun(cluster.server, tmp_path).moves()


def ask(cluster, query, *parameters):
    with psycopg.connect(cluster.database_url) as connection:
        return connection.execute(query, parameters).fetchone()[0]


def caught_inside_a_commit(cluster):
    """A connection that holds the next commit up after its metrics and before its checkpoint, until it is closed."""
    blocker = psycopg.connect(cluster.database_url)
    blocker.execute("LOCK TABLE checkpoints IN EXCLUSIVE MODE")
    stuck = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE %s"
    wait_for(lambda: ask(cluster, stuck, "UPDATE checkpoints%"), what="a commit")
    return blocker


def test_a_killed_worker_takes_its_slots_with_it_and_another_carries_on(cluster, run):
    worker = cluster.holder_of(run.id)
    slots = slots_of(worker.process)
    worker.process.kill()
    worker.process.wait()
    wait_for(lambda: not any(map(is_running, slots)), what="the slots to end")
    assert cluster.holder_of(run.id) is not worker
    run.finish()


def test_a_slot_killed_inside_a_commit(cluster, run):
    worker = cluster.holder_of(run.id)
    (slot,) = slots_of(worker.process)
    with caught_inside_a_commit(cluster):
        os.kill(slot, signal.SIGKILL)
    wait_for(lambda: f"run {run.id} lost its worker and is now queued" in cluster.logs())
    run.finish()
    assert worker.alive


@pytest.mark.parametrize("inside_a_commit", [False, True])
def test_a_worker_frozen_past_its_lease_and_then_woken(cluster, run, inside_a_commit):
    frozen = cluster.holder_of(run.id)
    blocker = inside_a_commit and caught_inside_a_commit(cluster)
    frozen.signal_all(signal.SIGSTOP)
    try:
        if blocker:
            blocker.close()
        cluster.worker_that(lambda entry: entry["runs"] and entry["pid"] != frozen.process.pid)
        run.moves()
    finally:
        frozen.signal_all(signal.SIGCONT)
    stood_down = (f"run {run.id} is no longer this worker's", f"run {run.id} goes back to its last checkpoint")
    wait_for(lambda: any(words in frozen.log.read_text() for words in stood_down))
    run.finish()


def test_a_killed_api(cluster, run):
    cluster.server.stop(signal.SIGKILL)
    try:
        stored = lambda: ask(cluster, "SELECT iteration FROM runs WHERE id = %s", run.id)  # noqa: E731
        before = stored()
        wait_for(lambda: stored() > before, what="progress with no API")
    finally:
        cluster.server.start()
    run.finish()


def test_postgres_restarted(cluster, run):
    cluster.postgres.stop()
    try:
        wait_for(lambda: f"run {run.id} goes back to its last checkpoint" in cluster.logs())
        for path in ("/healthz", "/api/runs"):
            answer = cluster.server.http.get(path)
            assert answer.status_code == 503
            assert cluster.postgres.password not in answer.text
    finally:
        cluster.postgres.start()
    run.finish()
    assert cluster.postgres.password not in cluster.logs()


def test_a_generation_longer_than_the_lease_is_not_taken_away(cluster, run):
    (run.folder / "hold").touch()
    wait_for((run.folder / "held").exists)
    lease = lambda column: ask(cluster, f"SELECT {column} FROM runs WHERE id = %s", run.id)  # noqa: E731
    fence, until = lease("fence"), lease("lease_until")
    wait_for(lambda: lease("lease_until") > until + QUICK["ELUDE_LEASE_SECONDS"])
    assert lease("fence") == fence
    (run.folder / "hold").unlink()
    run.finish()


def test_a_run_that_always_crashes_fails_with_its_reason_and_harms_no_other(cluster, run):
    doomed = cluster.server.wait(cluster.server.submit(paced_spec(kills="slot")))
    assert doomed["status"] == "failed"
    assert "3 times in a row" in doomed["error"]
    assert "its process was killed" in doomed["error"]
    run.finish()


def helped_run(cluster, folder, fan_out="on"):
    """A run, and the worker that helps it, once that has evaluated some of its particles."""
    run = BrakedRun(cluster.server, folder, fan_out=fan_out)
    helper = cluster.worker_that(lambda entry: run.id in entry["helping"])
    wait_for(lambda: len(run.slots()) > 1)
    (slot,) = slots_of(helper.process)
    wait_for(lambda: (folder / f"slot-{slot}").read_text() not in {"", "1"})  # 1 is its warm-up
    return run, helper


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lost_helper(cluster, tmp_path, how):
    run, helper = helped_run(cluster, tmp_path)
    (slot,) = slots_of(helper.process)
    os.kill(slot, how)
    try:
        run.moves(5)
    finally:
        if how == signal.SIGSTOP:
            os.kill(slot, signal.SIGCONT)
    run.finish()


def test_costly_generations_fan_out_by_themselves_and_helpers_give_way_to_whole_runs(cluster, tmp_path):
    run, _ = helped_run(cluster, tmp_path, fan_out="auto")
    assert_undisturbed(cluster.server, cluster.server.submit(paced_spec(100)))
    run.finish()


def test_cheap_generations_and_runs_that_decline_stay_local(cluster, run):
    run.moves(10).finish()
    cheap = cluster.server.finish(paced_spec(fan_out="auto"))
    for run_id in (run.id, cheap["id"]):
        assert f"run {run_id} asks" not in cluster.logs()
    assert len(run.slots()) == 1
    assert_undisturbed(cluster.server, cheap["id"])


def test_a_world_fanned_out_and_extended_twice_gives_the_bits_of_one_run(cluster):
    server = cluster.server
    run_id = server.finish(small_world(10) | {"fan_out": "on"})["id"]
    server.post(f"/api/runs/{run_id}/extend", {"iterations": 10})
    server.wait(run_id)
    assert server.cli("extend", run_id, 10).returncode == 0
    assert server.wait(run_id)["iteration"] == 30
    assert f"run {run_id} asks 1 idle slot(s) to help" in cluster.logs()
    assert_undisturbed(server, run_id)


def test_duplicate_and_stale_messages(cluster, tmp_path):
    run, _ = helped_run(cluster, tmp_path)
    fence, app = (
        ask(cluster, "SELECT fence FROM runs WHERE id = %s", run.id),
        RedisBroker(cluster.redis.url).app,
    )
    for round_number in range(1, 11):
        for task, arguments in [(TAKE_TURNS, ()), (HELP, (run.id, fence, round_number)), (HELP, ("gone", 1, 1))] * 2:
            app.send_task(task, arguments)
    other = cluster.server.submit(paced_spec(100))
    run.finish()
    assert_undisturbed(cluster.server, other)
    wait_for(lambda: not cluster.redis.client.llen("elude"), what="the messages to be taken")


def test_pause_resume_and_cancel_free_their_slots(cluster, run, tmp_path):
    server, other = cluster.server, BrakedRun(cluster.server, tmp_path / "other").moves()
    assert server.cli("pause", run.id).stdout == f"{run.id} paused\n"
    assert server.post(f"/api/runs/{other.id}/cancel")["status"] == "cancelled"
    stopped_at = [run.now()["iteration"], other.now()["iteration"]]
    wait_for(lambda: all(f"run {each.id} is no longer this worker's" in cluster.logs() for each in (run, other)))
    assert [run.now()["iteration"], other.now()["iteration"]] == stopped_at
    server.post(f"/api/runs/{run.id}/resume")
    run.finish()


def test_a_short_run_gets_ahead_of_a_long_queue(cluster):
    server, long = cluster.server, paced_spec(10**6, seconds=0.001)
    sweep = server.post("/api/sweeps", long | {"sweep": {"seeds": 200}})["id"]
    try:
        for _ in range(10):
            server.submit(long)
        wait_for(lambda: server.get("/api/workers")["busy"] == 2)
        short = server.finish(paced_spec(10))
    finally:
        server.post(f"/api/sweeps/{sweep}/cancel")
    others = "SELECT count(*) FROM runs other, runs short WHERE short.id = %s AND other.started"
    assert ask(cluster, f"{others} > short.created AND other.started < short.started", short["id"]) <= 4
    assert ask(cluster, f"{others} IS NULL AND other.sweep_id = %s", short["id"], sweep) > 190


def test_redis_wiped(cluster, tmp_path):
    run, _ = helped_run(cluster, tmp_path)
    queued = [cluster.server.submit(paced_spec(100, seed)) for seed in range(3)]
    cluster.redis.client.flushall()
    for run_id in queued:
        assert_undisturbed(cluster.server, run_id)
    cluster.worker_that(lambda entry: run.id in entry["helping"])
    cluster.redis.client.flushall()
    run.finish()


def test_workers_say_that_redis_refuses_them_and_help_again_afterwards(cluster, tmp_path):
    def errors():
        return [worker["broker_error"] for worker in cluster.server.get("/api/workers")["workers"]]

    for cause, fault, cure in [
        ("read only replica", f"REPLICAOF 127.0.0.1 {free_port()}", "REPLICAOF NO ONE"),
        ("maxmemory", "CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"),
        ("brpop", "ACL SETUSER default -brpop", "ACL SETUSER default +brpop"),  # which the server's check cannot see
    ]:
        cluster.redis.client.execute_command(*fault.split())
        try:
            wait_for(lambda cause=cause: all(cause in (error or "") for error in errors()), 30, cause)
            assert "elude_broker_up 0" in cluster.server.http.get("/metrics").text
        finally:
            cluster.redis.client.execute_command(*cure.split())
    wait_for(lambda: errors() == [None, None], 30, "the workers to recover")
    helped_run(cluster, tmp_path)[0].finish()


@pytest.mark.parametrize("state", ["frozen", "down"])
def test_redis_away_at_submit_and_under_a_run_that_fans_out(cluster, tmp_path, state):
    run, _ = helped_run(cluster, tmp_path)
    if state == "down":
        cluster.redis.stop()
    else:
        cluster.redis.process.send_signal(signal.SIGSTOP)
    try:
        submitted = cluster.server.submit(paced_spec(100))
        assert "cannot use Redis" in cluster.server.get("/api/workers")["broker_error"]
        assert_undisturbed(cluster.server, submitted)
        run.finish()
    finally:
        if state == "down":
            cluster.redis.start()
        else:
            cluster.redis.process.send_signal(signal.SIGCONT)
    assert cluster.redis.password not in cluster.logs()
    app = RedisBroker(cluster.redis.url).app
    for _ in range(150):  # more than workers would take in time if they looked only once a second
        app.send_task(TAKE_TURNS)
    wait_for(lambda: not cluster.redis.client.llen("elude"), 60, what="the messages to be taken")
    helped_run(cluster, tmp_path / "afterwards")
