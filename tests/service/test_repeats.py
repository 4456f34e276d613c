"""Requests that are sent again, with an idempotency key."""

from uuid import uuid4

import httpx
import pytest

from elude_api import connection
from elude_api.client import Client, Unreachable
from tests.specs import small_world


def twice(server, method, path, body=None):
    headers = {"Idempotency-Key": str(uuid4())}
    first, second = (server.http.request(method, path, json=body, headers=headers) for _ in range(2))
    assert first.is_success and second.status_code == first.status_code, second.text
    return (first.json(), second.json()) if first.content else None


def test_every_change_acts_once(server):
    run, again = twice(server, "POST", "/api/runs", small_world(10))
    assert run["id"] == again["id"]
    assert twice(server, "POST", f"/api/runs/{run['id']}/extend", {"iterations": 5})[1]["iterations"] == 15
    sweep, again = twice(server, "POST", "/api/sweeps", small_world(4) | {"sweep": {"seeds": 1}})
    assert sweep["id"] == again["id"]
    for more, seeds in ((1, [1, 2]), ([7], [1, 2, 7])):
        assert twice(server, "POST", f"/api/sweeps/{sweep['id']}/seeds", {"seeds": more})[1]["seeds"] == seeds

    for kind, body in (("shares", {"run": run["id"]}), ("tokens", {"name": str(uuid4())})):
        made, again = twice(server, "POST", f"/api/{kind}", body)
        assert made == again
        stored = b"".join((server.folder / "data" / name).read_bytes() for name in ("elude.db-wal", "elude.db"))
        assert made["id"].encode() in stored and made["token"].encode() not in stored
        twice(server, "DELETE", f"/api/{kind}/{made['id']}")
    twice(server, "DELETE", f"/api/runs/{run['id']}")
    twice(server, "DELETE", f"/api/sweeps/{sweep['id']}")


def test_a_key_is_its_senders_and_fits_one_request(server):
    key = {"Idempotency-Key": str(uuid4())}
    assert server.http.post("/api/runs", json={"problem": "wordl"}, headers=key).status_code == 422  # leaves it unused
    mine = server.http.post("/api/runs", json=small_world(4), headers=key).json()
    other = server.http.post("/api/runs", json=small_world(6), headers=key)
    assert other.status_code == 422 and "another request" in other.text
    member = {"Authorization": f"Bearer {server.post('/api/tokens', {'name': str(uuid4())})['token']}"}
    assert server.http.post("/api/runs", json=small_world(4), headers=key | member).json()["id"] != mine["id"]


class Lossy(httpx.HTTPTransport):
    """Meets each request with the next of `mishaps`. One that is lost has arrived first."""

    mishaps = ()

    def handle_request(self, request):
        mishap, *self.mishaps = self.mishaps or [None]
        if mishap == "away":
            raise httpx.ConnectError("refused")
        response = super().handle_request(request)
        if mishap == "lost":
            response.close()
            raise httpx.ReadError("reset")
        return response


def test_the_client_repeats_a_change_whose_answer_is_lost(server, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_PAUSES", (0, 0, 0))
    run_id = server.submit(small_world(10))
    with Client(server.url, server.token) as client:
        client._http._transport = network = Lossy()
        network.mishaps = ["lost", "away", "lost"]
        client.extend(run_id, 5)
        network.mishaps = ["away"]
        with pytest.raises(Unreachable):
            client.extend(run_id, 100)
        client.extend(run_id, 5)
    assert server.wait(run_id)["iterations"] == 20
