"""Every route with each kind of token. A new route is held to the strictest rule until it is listed here."""

import re

import pytest
from fastapi.routing import iter_route_contexts

import elude_dashboard
from elude_api.app import create_app
from elude_api.service import Service
from elude_worker.config import Config
from tests.specs import small_world

OPEN = {"/healthz", "/openapi.json", "/assets/{edition}/{name:path}", "/sign-out"}
OWNERS_ONLY = {"/api/tokens", "/api/tokens/{token_id}"}
NOT_FOR_VIEWERS = {"/new", "/api/shares"}
"""Besides everything that is not a GET."""
HARMLESS_POSTS = {"/sign-in"}
COMPARISONS = re.compile(r"/compare\b")
REFUSED = {401, 403}


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    app = create_app(Service.open(Config(data=tmp_path_factory.mktemp("routes"))))
    elude_dashboard.install(app)
    found = [(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods]
    assert {("GET", "/"), ("GET", "/runs/{run_id}"), ("DELETE", "/api/shares/{share_id}")} <= set(found)
    assert {path for _, path in found} >= OPEN | OWNERS_ONLY | NOT_FOR_VIEWERS | HARMLESS_POSTS
    # What destroys comes last.
    return sorted(((m, path) for m, path in found if path not in OPEN), key=lambda route: route[0] == "DELETE")


def call(http, method, path, run="x", sweep="x", runs="x"):
    form = "json" if "strategies" in path else "svg" if "figures" in path else "csv"
    values = {"run_id": run, "sweep_id": sweep, "form": form, "name": "events"}
    address = re.sub(r"{(\w+)[^}]*}", lambda found: values.get(found[1], "x"), path)
    if path == "/sign-in":  # which needs a key, and as a link has its token in the query
        token = http.headers.get("authorization", "").removeprefix("Bearer ")
        return http.request(method, f"/b/{'0' * 32}/sign-in", params={"token": token}, follow_redirects=True)
    return http.request(method, address, params={"runs": runs} if COMPARISONS.search(path) else None)


def wrong(routes, http, expected, **ids):
    """The routes whose status `expected(method, path, status)` does not accept."""
    statuses = {route: call(http, *route, **ids).status_code for route in routes}
    return {route: status for route, status in statuses.items() if status >= 500 or not expected(*route, status)}


@pytest.fixture
def ids(items):
    return {"run": items.runs[0], "sweep": items.sweeps[0]["id"], "runs": ",".join(items.runs[:2])}


def test_strangers_get_nothing(server, routes, holding, account, ids):
    revoked = account("owner")
    server.http.delete(f"/api/tokens/{revoked.id}").raise_for_status()
    for http in (holding(), holding("guessed"), holding(server.token[:-1]), revoked.http):
        assert wrong(routes, http, lambda _, __, status: status == 401, **ids) == {}


@pytest.mark.parametrize("role", ["viewer", "member"])
def test_accounts_read_everything_and_change_nothing_of_others(routes, account, ids, role):
    def expected(method, path, status):
        if path in OWNERS_ONLY or (role == "viewer" and path in NOT_FOR_VIEWERS):
            return status == 403
        if method == "GET" or path in HARMLESS_POSTS:
            return status < 300
        if role == "viewer" or "{run_id}" in path or "{sweep_id}" in path:
            return status == 403
        return status not in REFUSED

    assert wrong(routes, account(role).http, expected, **ids) == {}


@pytest.mark.parametrize("changer", ["its submitter", "a named owner", "the owner"])
def test_submitters_and_owners_can_change_things(server, routes, account, changer):
    member = account()
    run = member.http.post("/api/runs", json=small_world(10)).json()
    sweep = member.http.post("/api/sweeps", json=small_world(10) | {"sweep": {"seeds": 1}}).json()
    assert run["owner"] == sweep["owner"] == server.get(f"/api/runs/{sweep['runs'][0]}")["owner"] == member.name
    http = {"its submitter": member.http, "a named owner": account("owner").http, "the owner": server.http}[changer]

    def expected(_, path, status):
        return (status in REFUSED) == (path in OWNERS_ONLY and changer == "its submitter")

    changing = [(method, path) for method, path in routes if method != "GET" or path in OWNERS_ONLY]
    assert wrong(changing, http, expected, run=run["id"], sweep=sweep["id"]) == {}
    assert server.http.get(f"/api/runs/{run['id']}").status_code == 404


@pytest.mark.parametrize("kind", ["run", "sweep", "runs"])
def test_a_link_opens_what_was_shared_and_nothing_else(server, routes, holding, items, kind):
    (first, second, third), (sweep, other_sweep) = items.runs, items.sweeps
    shared = {"run": first, "sweep": sweep["id"], "runs": [first, second]}[kind]
    token = server.post("/api/shares", {kind: shared})["token"]
    runs = {"run": [first], "sweep": sweep["runs"], "runs": [first, second]}[kind]

    def inside(method, path, status):
        named = "{run_id}" in path or COMPARISONS.search(path) or (kind == "sweep" and "{sweep_id}" in path)
        return status == 200 if named and method == "GET" else status in {403, 404}

    by_path = holding(base_url=f"{server.url}/s/{token}")
    assert wrong(routes, by_path, inside, run=runs[-1], sweep=sweep["id"], runs=",".join(runs)) == {}
    for http, outsider in ((by_path, third), (holding(token), other_sweep["runs"][0])):
        ids = {"run": outsider, "sweep": other_sweep["id"], "runs": f"{runs[0]},{outsider}"}
        assert wrong(routes, http, lambda _, __, status: status in {403, 404}, **ids) == {}
