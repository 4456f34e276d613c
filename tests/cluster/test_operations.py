"""What an operator sees, on Redis with the default SQLite."""

import json
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families

from elude.core.version import ENGINE_VERSION
from elude_worker.config import Config
from tests.cluster.harness import QUICK, Cluster, assert_undisturbed, paced_spec
from tests.servers import Redis, free_port
from tests.serving import run_cli, wait_for
from tests.specs import endless_world, small_world
from tests.store.queueing import add, stored

TOKEN = "a-token-that-the-operator-chose"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Another application's broker, which Celery would prefer to ours.
    foreign = {"CELERY_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
    settings = QUICK | foreign | {"ELUDE_TOKEN": TOKEN}
    with Redis() as redis, Cluster(tmp_path_factory.mktemp("operations"), redis.url, **settings) as cluster:
        cluster.redis, cluster.database = redis, Config(data=cluster.server.settings["ELUDE_DATA"]).database()
        yield cluster


@pytest.fixture
def worker(cluster):
    """One slot, and no plug-in."""
    worker = cluster.workers[0] if cluster.workers else cluster.add_worker(arguments=())
    wait_for(worker.is_ready)
    return worker


def scraped(server):
    families = text_string_to_metric_families(server.http.get("/metrics").raise_for_status().text)
    return {" ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}


def test_a_run_with_no_worker_says_so_and_starts_when_one_comes(cluster):
    cluster.scale(0)
    server = cluster.server
    run = server.wait(server.submit(small_world() | {"fan_out": "on"}), lambda run: run["waiting"])
    assert (run["status"], run["waiting"][:20]) == ("queued", "No worker is running")
    with server.http.stream("GET", f"/api/runs/{run['id']}/stream") as stream:
        update = next(line for line in stream.iter_lines() if line.startswith("data: "))
    assert json.loads(update.removeprefix("data: "))["run"]["waiting"] == run["waiting"]
    assert f"1 cannot start. {run['waiting']}" in server.cli("workers").stdout
    assert scraped(server)["elude_queue_blocked"] == 1
    assert cluster.redis.client.llen("elude")

    cluster.add_worker(arguments=())
    assert_undisturbed(server, run["id"])  # and fan-out did not deadlock on the one slot
    assert server.get(f"/api/runs/{run['id']}")["waiting"] is None


def test_a_worker_leaves_what_it_cannot_run_and_says_why(cluster, worker):
    server, newer = cluster.server, ENGINE_VERSION + 1
    left = {
        add(cluster.database, engine_version=newer): f"of engine version {newer}",
        server.submit(paced_spec()): "that has the problem 'paced'",
    }
    server.finish(small_world())
    for run_id, reason in left.items():
        assert server.wait(run_id, lambda run, reason=reason: reason in run["waiting"])["status"] == "queued"
        said = f"run {run_id} and any like it are left to a worker {reason}"
        wait_for(lambda said=said: said in worker.log.read_text())
        server.post(f"/api/runs/{run_id}/cancel")


def test_load_is_listed_and_a_worker_that_is_told_to_stop_hands_its_run_back(cluster, worker):
    server = cluster.server
    run_id = server.wait(server.submit(endless_world()), lambda run: run["iteration"])["id"]
    now = server.get("/api/workers")
    assert (now["broker"], now["database"], now["slots"], now["busy"]) == ("redis", "sqlite", 1, 1)
    assert now["queue"] == {"waiting": 0, "running": 1, "paused": 0, "blocked": []}
    assert server.cli("workers").stdout.splitlines()[1].split()[1::3] == ["1/1", run_id]
    metrics = scraped(server)
    assert metrics["elude_runs running"] == metrics["elude_slots_busy"] == metrics["elude_broker_up"] == 1
    assert f"run {run_id} started" in worker.log.read_text()

    worker.signal_all(signal.SIGTERM)
    assert worker.process.wait(30) == 0
    assert "Traceback" not in worker.log.read_text()
    assert server.wait(run_id, lambda run: run["waiting"] and run["status"] == "queued")
    assert stored(cluster.database, run_id).row.iteration
    server.post(f"/api/runs/{run_id}/cancel")


def test_operations_need_the_token_and_the_log_does_not_hold_it(cluster):
    for path in ("/api/workers", "/metrics"):
        assert cluster.server.http.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert TOKEN not in cluster.logs()


def test_a_wrong_or_absent_broker_or_database_stops_the_start_with_one_line(cluster, tmp_path):
    good, closed = cluster.redis.url, f"elude:hunter2@127.0.0.1:{free_port()}"
    for command, settings, status, words in [
        ("worker", {}, 2, "set ELUDE_BROKER_URL"),
        ("worker", {"ELUDE_BROKER_URL": good.replace(cluster.redis.password, "hunter2")}, 1, "invalid"),
        ("worker", {"ELUDE_BROKER_URL": good, "ELUDE_DATABASE_URL": f"postgresql://{closed}/elude"}, 1, "refused"),
        ("serve --no-browser --port 0", {"ELUDE_BROKER_URL": f"redis://{closed}"}, 1, "cannot use Redis at 127.0.0.1"),
    ]:
        done = run_cli(*command.split(), ELUDE_DATA=tmp_path, **settings)
        assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
        assert words in done.stderr
        assert "hunter2" not in done.stderr
