"""The limits on costly requests, with a real server in this process so that they can be shrunk."""

import os
import socket
import threading
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import httpx
import orjson
import pytest
import uvicorn

import elude_dashboard
from elude.core.errors import EludeError
from elude_api import connection
from elude_api.app import create_app
from elude_api.client import Client
from elude_api.jobs import admission, streaming
from elude_api.service import Service
from elude_worker.config import Config
from tests.cluster.harness import children_of, is_running
from tests.cluster.test_freeing_slots import ENDLESS
from tests.load import large
from tests.load.crowding import SLOW_REPLAYS, ask
from tests.serving import wait_for


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    service = Service.open(Config(data=tmp_path_factory.mktemp("admission")))
    elude_dashboard.install(app := create_app(service))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**16)  # so that an unread download soon stands still
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        port, token = listener.getsockname()[1], service.owner_token
        url = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60) as http:
            slow, long = large.add_run(service.database, 1000, **SLOW_REPLAYS), large.add_run(service.database, 20_000)
            links = [http.post("/api/shares", json={"runs": [slow, long]}).json()["token"] for _ in range(2)]
            yield SimpleNamespace(**locals())
        server.should_exit = True
        thread.join()


def present(site, limits):
    return site.app.state.rooms[limits].present.total()


def shrink(site, monkeypatch, limits, **changes):
    monkeypatch.setitem(site.app.state.rooms, limits, admission.Room(replace(limits, **changes)))


def children():
    return {pid for pid in children_of(os.getpid()) if is_running(pid)}


def test_a_crowd_holds_nobody_up_and_its_work_ends_when_it_leaves(site, monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 600)  # the replay below may have to compile its kernel
    before = children()
    with ExitStack() as stack:
        for number in range(60):
            spec = ENDLESS | {"learner": {"kind": "pso", "particles": 9000 + number}}
            stack.enter_context(ask(site, site.token, "/views/estimate", orjson.dumps(spec)))
        wait_for(lambda: present(site, admission.COMPUTATIONS) == 60 and len(children() - before) == 2, 30)
        working = children() - before
        for path in ("/healthz", "/api/runs", "/", f"/s/{site.links[0]}/views/runs/{site.long}/replay"):
            assert site.http.get(path).status_code == 200
        assert present(site, admission.COMPUTATIONS) == 60
    wait_for(lambda: not present(site, admission.COMPUTATIONS) and not working & children(), 20)


def test_work_ends_at_its_time_limit_and_when_the_server_stops(site, monkeypatch):
    shrink(site, monkeypatch, admission.COMPUTATIONS, seconds=0.3)
    late = site.http.get(f"/views/runs/{site.slow}/replay")
    assert (late.status_code, late.headers["Retry-After"]) == (503, "60")
    assert "limit of 0.3 s" in late.json()["detail"]

    shrink(site, monkeypatch, admission.COMPUTATIONS)
    monkeypatch.setattr(site.service, "stopping", threading.Event())
    with ask(site, site.token, "/views/estimate", orjson.dumps(ENDLESS)) as waiting:
        wait_for(lambda: present(site, admission.COMPUTATIONS))
        site.service.stopping.set()
        waiting.settimeout(20)
        assert waiting.recv(100).startswith(b"HTTP/1.1 503")


def test_beyond_the_limits_callers_are_told_to_wait_and_the_client_does(site, monkeypatch):
    shrink(site, monkeypatch, admission.DOWNLOADS, places=2, places_per_caller=1)
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0.2)
    path = f"/api/runs/{site.long}/metrics.csv"

    def refusal(token):
        answer = site.http.get(path, headers={"Authorization": f"Bearer {token}"})
        return answer.status_code, answer.headers.get("Retry-After")

    with ask(site, site.links[0], path) as first:
        first.recv(1)
        assert (refusal(site.links[0]), refusal(site.token)) == ((429, "2"), (200, None))
        with ask(site, site.links[1], path) as second, Client(site.url, site.token) as client:
            second.recv(1)
            assert refusal(site.token) == (503, "2")
            with monkeypatch.context() as impatient, pytest.raises(EludeError, match="busy with other downloads"):
                impatient.setattr(connection, "BUSY_SECONDS", 1)
                client.result(site.long)
            monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=lambda _: second.close(), monotonic=float))
            assert client.result(site.long).iteration == 20_000


def test_a_download_that_nobody_reads_is_broken_off(site, monkeypatch):
    monkeypatch.setattr(streaming, "STALL_SECONDS", 0.2)
    # On a new connection, since the buffer of one that has been read from may have grown to hold all of it.
    address = f"{site.url}/s/{site.links[0]}/api/runs/{site.long}/metrics"
    with httpx.stream("GET", address, timeout=60, trust_env=False) as response:
        wait_for(lambda: not present(site, admission.DOWNLOADS), 20)
        with pytest.raises(httpx.RemoteProtocolError):
            response.read()


def test_a_spec_is_counted_with_the_weights_that_it_names(site):
    def submit(references, given=0):
        archive = {"from_runs": [{"run": site.long, "iteration": 10}] * references, "strategies": [[0] * 77] * given}
        return site.http.post("/api/runs", json={"problem": "world", "learner": {"kind": "elude", "archive": archive}})

    assert submit(2).status_code == 201
    assert "250,000 values" in submit(1000, 2400).json()["detail"]
