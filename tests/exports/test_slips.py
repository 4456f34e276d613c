"""What people really paste and type when they reach for a server."""

import json
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from elude.core.errors import EludeError
from elude_api.client import Client, Unfinished
from elude_store.folder import DataFolder
from tests.serving import ELUDE, environment, run_cli


@pytest.fixture
def other():
    """Another program on this machine. It gives its `answers` in turn, and notes the `tokens` that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            proxy.tokens.append(self.headers["Authorization"])
            status, body = proxy.answers.pop(0)
            self.send_response(status)
            self.send_header("Location", "https://lab.example/elude")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.url, proxy.tokens = f"http://127.0.0.1:{proxy.server_port}", []
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture(autouse=True)
def no_token_is_set(monkeypatch, tmp_path):
    monkeypatch.delenv("ELUDE_TOKEN", raising=False)
    monkeypatch.setenv("ELUDE_DATA", str(tmp_path))


def test_the_token_on_disk_goes_to_its_own_server_only(server, other, monkeypatch):
    monkeypatch.setenv("ELUDE_DATA", str(server.settings["ELUDE_DATA"]))
    other.answers = [(401, "")]
    with Client(other.url) as stranger, pytest.raises(EludeError, match="needs a token"):
        stranger.runs()
    assert other.tokens == [None]
    with Client(f"localhost:{server.port}") as own:
        assert own.call("GET", "/api/me")["role"] == "owner"


def test_a_server_that_has_stopped_gets_no_token_and_hides_no_other(server, other, monkeypatch):
    monkeypatch.setenv("ELUDE_DATA", str(server.settings["ELUDE_DATA"]))
    other.answers = [(200, "[]"), (401, "")]
    with DataFolder().announce(other.url):
        (second := Client()).runs()
    with second, pytest.raises(EludeError, match="needs a token"):
        second.runs()
    assert other.tokens == [f"Bearer {server.token}", None]
    with Client() as first:
        assert (first.url, first.call("GET", "/api/me")["role"]) == (server.url, "owner")


def test_a_server_that_is_announced_while_a_request_waits_gets_the_token(other):
    class Starting(list):
        def pop(self, index):
            if len(self) == 2:
                stack.enter_context(folder.announce(other.url))
            return super().pop(index)

    folder, other.answers = DataFolder(), Starting([(401, ""), (200, "[]")])
    token = folder.token()
    with ExitStack() as stack, Client(other.url) as client:
        assert client.runs() == []
    assert other.tokens == [None, f"Bearer {token}"]


def test_a_pages_address_serves_as_an_id(server, remote):
    assert json.loads(server.cli("show", f"{server.url}/runs/{remote.id}?log=1", "--json").stdout)["id"] == remote.id


def test_a_mistyped_filter_selects_nothing(server):
    with Client(server.link) as client, pytest.raises(EludeError, match="stauts"):
        client.runs(stauts="failed")


def test_a_pasted_address_finds_its_server(server, remote):
    page = f"{server.url}/runs/{remote.id}"
    for address, token in ((server.link, None), (f"{page}?token={server.token}", None), (f"{page}#top", server.token)):
        with Client(address, token) as client:
            assert (client.url, client.call("GET", "/api/me")["role"]) == (server.url, "owner")


@pytest.mark.parametrize("answer", [(200, "<html>"), (404, "<html>"), (404, '{"detail": "Not Found"}'), (301, "")])
def test_a_wrong_address_is_named_as_the_cause(other, answer):
    other.answers = [answer]
    with Client(other.url) as client, pytest.raises(EludeError, match="set ELUDE_URL"):
        client.runs()


def test_waiting_outlasts_a_restart_of_the_database_or_behind_a_proxy(other):
    running, cancelled = ((200, json.dumps({"status": status})) for status in ("running", "cancelled"))
    other.answers = [running, (503, '{"detail": "the database is not available"}'), (502, "<html>"), cancelled]
    with Client(other.url) as client, pytest.raises(Unfinished):
        client.wait("a" * 12)


def test_a_share_link_is_enough_to_export_and_verify(client, remote, sweep_id, tmp_path):
    link = client.share(remote.id).url
    assert run_cli("export", link, "--bundle", cwd=tmp_path, ELUDE_DATA=tmp_path).returncode == 0
    assert (tmp_path / f"{remote.id}-bundle.zip").exists()
    both = client.share(remote.id, client.runs(sweep=sweep_id)[0]["id"]).url
    assert run_cli("verify", both, ELUDE_DATA=tmp_path).stdout.count("digests match") == 2
    refused = run_cli("unshare", link, ELUDE_DATA=tmp_path)
    assert (refused.returncode, "'elude shares'" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("media_type", "body", "advice"),
    [
        ("application/x-www-form-urlencoded", "seed: 1problem:  kind: world", "--data-binary @FILE"),
        ("application/x-www-form-urlencoded", "spec.yaml", "--data-binary @FILE"),
        ("multipart/form-data; boundary=x", "--x\r\nContent-Disposition: form-data\r\n", "--data-binary @FILE"),
        ("application/x-www-form-urlencoded", 'seed = 1\n[problem]\nkind = "maze"\n', "application/toml"),
    ],
)
def test_a_body_that_was_sent_the_wrong_way_gets_advice(server, media_type, body, advice):
    answer = server.http.post("/api/runs", content=body, headers={"Content-Type": media_type})
    assert (answer.status_code, advice in answer.json()["detail"]) == (422, True)


def test_a_missing_body_is_not_called_a_spec(server, remote):
    answer = server.http.post(f"/api/runs/{remote.id}/extend")
    assert (answer.status_code, "iterations" in answer.json()["detail"]) == (422, True)


def test_a_token_that_no_server_knows_yet_says_so(tmp_path):
    first, second = (run_cli("token", ELUDE_DATA=tmp_path) for _ in range(2))
    assert (first.stdout, "is new" in first.stderr, second.stderr) == (second.stdout, True, "")


def test_a_worker_that_lacks_the_servers_database_says_so(redis_server, tmp_path):
    settings = environment(ELUDE_DATA=tmp_path, ELUDE_BROKER_URL=redis_server.url, ELUDE_CONCURRENCY=1)
    with subprocess.Popen([*ELUDE, "worker"], env=settings, stderr=subprocess.PIPE, text=True) as worker:
        first_line = worker.stderr.readline()
        worker.terminate()
    assert "set ELUDE_DATABASE_URL" in first_line
