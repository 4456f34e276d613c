"""Every way in which a token can end, and what must end with it."""

import asyncio
import hashlib
import time

import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import text

import elude_dashboard
from elude_api.app import create_app
from elude_api.service import Service
from elude_store import migrations, tokens
from elude_store.database import Database
from elude_store.errors import NotFound
from elude_worker.config import Config
from tests.specs import small_world


@pytest.fixture
def start(database_url, tmp_path):
    """Starts servers on one database, each with a client that holds its owner's token."""
    services = []

    def server(token=None):
        services.append(service := Service.open(Config(data=tmp_path, database_url=database_url, token=token)))
        elude_dashboard.install(app := create_app(service))
        return TestClient(app, headers=bearing(service.owner_token))

    yield server
    for service in services:
        service.database.engine.dispose()


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def post(server, path, body, by=None):
    return server.post(f"/api/{path}", json=body, headers=by and bearing(by["token"])).raise_for_status().json()


def link(server, by=None, **options):
    return post(server, "shares", {"run": post(server, "runs", small_world(), by)["id"]} | options, by)


def opens(server, share):
    """Whether it does as an address, as a bearer token, and by the list of links, which must agree."""
    (answer,) = {
        server.get(f"/{share['path']}").status_code == 200,
        server.get(f"/api/runs/{share['run']}", headers=bearing(share["token"])).status_code == 200,
        share["id"] in [each["id"] for each in server.get("/api/shares").json()],
    }
    return answer


@pytest.mark.parametrize("end", ["revoked", "expired"])
def test_all_that_a_token_made_ends_with_it_and_stays_ended_when_its_name_is_reused(start, end):
    server = start()
    head = post(server, "tokens", {"name": "head", "role": "owner", "expires_in": 1000})
    student = post(server, "tokens", {"name": "student"}, head)
    links = [link(server, head), link(server, student, expires_in=2000)]
    assert [each["expires"] for each in (student, *links)] == [head["expires"]] * 3
    assert link(server, head, expires_in=10)["expires"] < head["expires"]
    browser = TestClient(server.app)
    page = browser.get("/", params={"token": student["token"]}).url
    assert [browser.get(page).status_code, *(opens(server, each) for each in links)] == [200, True, True]

    if end == "revoked":
        server.delete(f"/api/tokens/{head['id']}").raise_for_status()
    else:
        with server.app.state.service.database.write() as connection:
            connection.execute(text("UPDATE tokens SET expires = expires - 1000"))
    for name in ("head", "student"):
        assert [browser.get(page).status_code, *(opens(server, each) for each in links)] == [401, False, False]
        assert server.get("/api/me", headers=bearing(student["token"])).status_code == 401
        post(server, "tokens", {"name": name})
    with pytest.raises(NotFound, match="revoked"), server.app.state.service.database.write() as connection:
        tokens.add(connection, "late", "viewer", None, made_with=head["id"])


@pytest.mark.parametrize("replacement", [None, "set in the environment"])
def test_the_owners_links_end_when_the_owners_token_is_replaced(start, tmp_path, replacement):
    before = start()
    owners, members = link(before), link(before, post(before, "tokens", {"name": "member"}))
    assert opens(start(), owners)
    if not replacement:
        (tmp_path / "token").unlink()
    after = start(replacement)
    assert [opens(after, each) for each in (owners, members, link(after))] == [False, True, True]
    assert opens(before, owners), "a server with another token takes nothing from one that is running"


def test_links_of_schema_0002_work_until_their_tokens_end(start, database_url):
    database, now = Database(database_url), time.time()
    rows = [
        *[("expired", "member", now - 1, None), ("lasting", "member", now + 1000, None)],
        *[("of-expired", "link", None, "expired"), ("of-lasting", "link", now + 2000, "lasting")],
        *[("brief", "link", now - 1, "lasting"), ("of-owner", "link", None, None)],
    ]
    with database.write() as connection:
        command.upgrade(migrations.configure(connection), "0002")
        for name, role, expires, maker in rows:
            values = {"id": name, "hash": hashlib.sha256(name.encode()).hexdigest(), "role": role}
            connection.execute(
                text("INSERT INTO tokens VALUES (:id, :hash, :role, :id, NULL, 0, :expires, :maker, NULL)"),
                values | {"expires": expires, "maker": maker},
            )

    def working(server):
        return [name for name, *_ in rows if server.get("/api/me", headers=bearing(name)).status_code != 401]

    assert working(start("first")) == ["lasting", "of-lasting", "of-owner"]
    assert working(start("second")) == ["lasting", "of-lasting"]
    with database.read() as connection:
        assert tokens.with_ids(connection, ["of-lasting"])[0].expires == now + 1000
    database.engine.dispose()


@pytest.mark.parametrize("made_by", ["this schema", "schema 0002"])
def test_a_shared_comparison_shows_the_runs_that_are_left(start, made_by):
    server = start()
    first, second, third, private = ids = [post(server, "runs", small_world(seed=seed))["id"] for seed in range(4)]
    token = post(server, "shares", {"runs": ids[:3]})["token"]
    if made_by == "schema 0002":
        with server.app.state.service.database.write() as connection:
            connection.execute(text("UPDATE tokens SET run_count = NULL"))

    def answers(*runs):
        paths = ("compare", "views/compare", "api/compare/bundle", "api/compare/report.html")
        return [server.get(f"/s/{token}/{path}", params={"runs": ",".join(runs), "compress": False}) for path in paths]

    server.delete(f"/api/runs/{third}")
    page, view, bundle, report = answers(first, second, third)
    assert "2 runs, without 1 deleted since" in view.json()["html"]
    for answer in (page, view, bundle, report):
        assert answer.status_code == 200
    for answer in (view, bundle):
        assert [run.encode() in answer.content for run in ids] == [True, True, False, False]
    assert not any(private.encode() in answer.content for answer in answers(first, private)[1:3])
    for run in (first, second):
        server.delete(f"/api/runs/{run}")
    assert [answer.status_code for answer in answers(first, second, third)] == [404] * 4


def test_a_stream_ends_with_the_token_that_made_its_link(server, account, holding):
    member = account(expires_in=3)
    run_id = member.http.post("/api/runs", json=small_world(10**6)).json()["id"]
    share = member.http.post("/api/shares", json={"run": run_id}).json()
    server.post(f"/api/runs/{run_id}/pause")
    assert holding(share["token"], timeout=10).get(f"/api/runs/{run_id}/stream").text.endswith('"revoked"}\n\n')
    server.http.delete(f"/api/runs/{run_id}")


@pytest.mark.parametrize("direction", ["download", "upload"])
def test_a_slow_transfer_ends_when_its_token_is_revoked_on_another_server(start, direction):
    server, other = start(), start()
    member, run_id = post(server, "tokens", {"name": "member"}), post(server, "runs", small_world())["id"]
    method, path = ("GET", f"/api/runs/{run_id}/bundle") if direction == "download" else ("POST", "/api/bundles")
    headers = [(b"authorization", f"Bearer {member['token']}".encode())]
    scope = {"type": "http", "method": method, "path": path, "headers": headers, "query_string": b"", "client": None}
    sent = []

    async def stall():
        await asyncio.to_thread(other.delete, f"/api/tokens/{member['id']}")
        await asyncio.Event().wait()

    async def send(message):
        sent.append(message)
        if message.get("more_body"):
            await stall()

    asyncio.run(asyncio.wait_for(server.app(scope, stall if direction == "upload" else asyncio.Event().wait, send), 20))
    expected = (200, True) if direction == "download" else (401, False)
    assert (sent[0]["status"], sent[-1].get("more_body", False)) == expected
