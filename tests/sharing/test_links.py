import json
from datetime import datetime, timedelta

import pytest

from elude.core.errors import EludeError
from elude_api.client import Client
from tests.serving import wait_for
from tests.specs import small_world


def test_a_link_needs_no_account_and_sets_no_cookie(server, holding, items):
    share = server.post("/api/shares", {"run": items.runs[0]})
    page = holding().get(share["url"])
    assert share["url"] == f"{server.url}/{share['path']}"
    assert (page.status_code, page.cookies) == (200, {})
    assert "private name 0" in page.text
    assert "private name 1" not in page.text


def test_an_unshared_run_looks_like_one_that_does_not_exist(server, holding, items):
    http = holding(server.post("/api/shares", {"run": items.runs[0]})["token"])
    hidden, absent = (http.get(f"/api/runs/{run_id}") for run_id in (items.runs[1], "a00000000000"))
    assert hidden.status_code == absent.status_code == 404
    assert hidden.text.replace(items.runs[1], "a00000000000") == absent.text


def test_sharing_a_member_does_not_open_its_sweep(server, holding, items):
    sweep = items.sweeps[0]
    http = holding(server.post("/api/shares", {"run": sweep["runs"][0]})["token"])
    assert [http.get(f"/api/runs/{run_id}").status_code for run_id in sweep["runs"]] == [200, 404]
    assert http.get(f"/api/sweeps/{sweep['id']}").status_code == 404


def test_an_accounts_token_does_not_work_in_a_links_place(server, holding, account, items):
    for token in (server.token, account("viewer").token):
        assert holding().get(f"/s/{token}/api/runs/{items.runs[0]}").status_code == 404


@pytest.mark.parametrize("kind", ["link", "named"])
@pytest.mark.parametrize("end", ["revoked", "expired"])
def test_an_open_stream_ends_with_its_token(server, holding, account, held_run, kind, end):
    lifetime = {"expires_in": 2.5} if end == "expired" else {}
    made = server.post("/api/shares", {"run": held_run} | lifetime) if kind == "link" else vars(account(**lifetime))
    http = holding(made["token"], timeout=10)
    with http.stream("GET", f"/api/runs/{held_run}/stream") as stream:
        assert stream.status_code == 200
        lines = stream.iter_lines()
        next(lines)
        if end == "revoked":
            assert (
                server.http.delete(f"/api/{'shares' if kind == 'link' else 'tokens'}/{made['id']}").status_code == 204
            )
        assert [line for line in lines if line][-2:] == ["event: end", 'data: {"status":"revoked"}']
    assert http.get(f"/api/runs/{held_run}").status_code == 401


def test_a_link_stays_live_while_another_is_revoked(server, holding, held_run):
    kept, dropped = (server.post("/api/shares", {"run": held_run}) for _ in range(2))
    path = f"/api/runs/{held_run}/stream"
    with holding(kept["token"]).stream("GET", path) as live, holding(dropped["token"]).stream("GET", path) as doomed:
        server.http.delete(f"/api/shares/{dropped['id']}")
        doomed.read()
        before = server.post(f"/api/runs/{held_run}/resume")["iteration"]
        updates = (json.loads(line[6:]) for line in live.iter_lines() if line.startswith("data: "))
        assert any(update["run"]["iteration"] > before for update in updates)
    assert "expired or was revoked" in holding().get(dropped["url"], headers={"Accept": "text/html"}).text


def test_members_share_and_revoke_only_their_own(server, account, items):
    first, second = account(), account()
    own = first.http.post("/api/runs", json=small_world(10)).json()["id"]
    for others in ({"run": items.runs[0]}, {"runs": [own, items.runs[0]]}, {"sweep": items.sweeps[0]["id"]}):
        assert first.http.post("/api/shares", json=others).status_code == 403
    share = first.http.post("/api/shares", json={"run": own}).json()
    listed = {name: share[name] for name in share.keys() - {"token", "url", "path"}}
    assert first.http.get("/api/shares").json() == server.get("/api/shares", run=own) == [listed]
    assert second.http.get("/api/shares").json() == []
    assert second.http.delete(f"/api/shares/{share['id']}").status_code == 404
    assert first.http.delete(f"/api/shares/{share['id']}").status_code == 204


def test_links_fall_with_the_token_that_made_them(server, holding, account):
    member = account()
    run_id = member.http.post("/api/runs", json=small_world(10)).json()["id"]
    url = member.http.post("/api/shares", json={"run": run_id}).json()["url"]
    server.http.delete(f"/api/tokens/{member.id}")
    assert holding().get(url).status_code == 404
    assert server.get(f"/api/runs/{run_id}")["owner"] == member.name


def test_a_deleted_runs_link_does_not_come_back_with_an_import(server, holding):
    run_id = server.finish(small_world(10))["id"]
    url, bundle = server.post("/api/shares", {"run": run_id})["url"], server.http.get(f"/api/runs/{run_id}/bundle")
    server.http.delete(f"/api/runs/{run_id}")
    assert server.http.post("/api/bundles", content=bundle.content).status_code == 201
    assert holding().get(url).status_code == 404
    assert server.get("/api/shares", run=run_id) == []


@pytest.mark.parametrize(
    "body", [{}, {"run": "a", "sweep": "s"}, {"runs": []}, {"run": "a", "expires_in": 0}, {"run": "a", "expires": 5}]
)
def test_an_unclear_request_is_refused(server, body):
    assert server.http.post("/api/shares", json=body).status_code == 422


def test_sharing_from_the_shell_and_reading_from_python(server, items):
    url = server.cli("share", *items.runs[:2], "--expires", "2h").stdout.strip()
    assert url.endswith(f"/compare?runs={items.runs[0]},{items.runs[1]}")
    share = server.get("/api/shares")[0]
    assert share["id"] in server.cli("shares").stdout
    lifetime = datetime.fromisoformat(share["expires"]) - datetime.fromisoformat(share["created"])
    assert abs(lifetime - timedelta(hours=2)) < timedelta(seconds=1)
    with Client(url) as visitor:
        assert visitor.result(items.runs[1]).digest == server.get(f"/api/runs/{items.runs[1]}")["digest"]
        assert server.cli("unshare", share["id"]).returncode == 0
        with pytest.raises(EludeError, match="revoked"):
            visitor.result(items.runs[1])
    refused = server.cli("share", items.runs[0], "--expires", "7")
    assert (refused.returncode, "unit" in refused.stderr) == (2, True)


def test_an_expired_name_can_be_used_again(server, account):
    brief = account(expires_in=0.01)
    wait_for(lambda: brief.http.get("/api/me").status_code == 401)
    assert server.post("/api/tokens", {"name": brief.name})["role"] == "member"
