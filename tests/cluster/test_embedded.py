"""Faults of the default set-up: one server on SQLite."""

import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.cluster.harness import PLUGIN, BrakedRun, assert_undisturbed, family_of, is_running, paced_spec, slots_of
from tests.serving import Server, wait_for
from tests.specs import small_world


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """With this lease, no run could carry on by its expiring."""
    with Server(tmp_path_factory.mktemp("embedded"), *PLUGIN, ELUDE_LEASE_SECONDS=3600, ELUDE_CONCURRENCY=2) as server:
        yield server


@pytest.fixture
def embedded(shared):
    return shared if shared.process.poll() is None else shared.start()


def test_32_runs_submitted_together_under_a_reading_dashboard(embedded):
    done = threading.Event()

    def read():
        while not done.is_set():
            for run in embedded.get("/api/runs", limit=3):
                embedded.get(f"/api/runs/{run['id']}/metrics")
            embedded.http.get("/").raise_for_status()

    with ThreadPoolExecutor(34) as threads:
        readers = [threads.submit(read) for _ in range(2)]
        try:
            submitted = list(threads.map(embedded.submit, (small_world(40, seed) for seed in range(32))))
            for run_id in submitted:
                embedded.wait(run_id)
        finally:
            done.set()
        for reader in readers:
            reader.result()
    for run_id in submitted:
        assert_undisturbed(embedded, run_id)
    assert "locked" not in embedded.log.read_text()


def test_a_full_disk_gives_a_clear_error_and_leaves_stored_runs_whole(embedded, tmp_path):
    def let_files_reach(size):
        for pid in (embedded.process.pid, *slots_of(embedded.process)):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    earlier, run = embedded.finish(paced_spec(100)), BrakedRun(embedded, tmp_path).moves()
    let_files_reach(0)
    try:
        held_up = embedded.wait(run.id, lambda run: run["waiting"])
        assert "the disk may be full" in held_up["waiting"]
        for path in ("/api/runs", "/api/bundles"):
            refusal = embedded.http.post(path, json=paced_spec())
            assert refusal.status_code == 503
            assert "disk" in refusal.json()["detail"]
        assert_undisturbed(embedded, earlier["id"])
    finally:
        let_files_reach(resource.RLIM_INFINITY)
    embedded.wait(run.moves(5).id, lambda run: not run["waiting"])
    run.finish()


def test_a_run_that_kills_the_whole_server_fails_and_the_others_carry_on_at_once(embedded, tmp_path):
    innocent = BrakedRun(embedded, tmp_path).moves()
    (tmp_path / "hold").touch()  # so it makes no progress, and is as much a suspect as the other
    wait_for((tmp_path / "held").exists)
    with suppress(httpx.TransportError):
        embedded.submit(paced_spec(kills="worker") | {"name": "culprit"})
    for deaths in (1, 2, 3):
        assert embedded.process.wait(120) == -signal.SIGKILL
        embedded.stop()
        if deaths == 2:
            (tmp_path / "hold").unlink()
        # It may die again before it answers.
        with suppress(httpx.TransportError):
            embedded.start()
    (culprit,) = embedded.get("/api/runs", search="culprit")
    assert culprit["status"] == "failed"
    assert "the whole worker died" in culprit["error"]
    innocent.finish()


def test_a_killed_server_leaves_no_process_behind(embedded, tmp_path):
    BrakedRun(embedded, tmp_path).moves()
    family = family_of(embedded.process.pid)
    assert len(family) > 2
    embedded.process.kill()
    embedded.process.wait()
    wait_for(lambda: not any(map(is_running, family)), what="the slots and their children to end")
