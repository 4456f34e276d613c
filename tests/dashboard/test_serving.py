import asyncio
import json
import re
import sqlite3
import threading
import time
from itertools import islice

import httpx
import pytest
from sqlalchemy.exc import OperationalError

import elude_dashboard
from elude.spec.sweeps.plan import parse
from elude_api.app import create_app
from elude_api.service import Service
from elude_dashboard.cache import Cache
from elude_dashboard.pages.new import presets
from elude_worker.config import Config
from tests.specs import endless_world, small_world

HTML = {"Accept": "text/html"}


def test_assets_are_open_compressed_and_kept(server, finished):
    page = server.http.get(f"/runs/{finished['id']}").text
    assert '<base href="../">' in page
    assert not re.search(r'(href|src)="(/|https?:)|<script>|\son\w+=|\sstyle=', page)
    plotly = re.search(r"assets/\w+/plotly.min.js", page)[0]
    answer = httpx.get(f"{server.url}/{plotly}")
    assert answer.headers["content-encoding"] == "gzip"
    assert "immutable" in answer.headers["cache-control"]
    assert answer.text.startswith("/**\n* plotly.js")
    assert httpx.get(f"{server.url}/{plotly.replace('plotly.min.js', 'nothing.js')}").status_code == 404


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/runs/nothing", 404, "There is no run"),
        ("/sweeps/nothing", 404, "There is no sweep"),
        ("/compare", 422, "runs to compare"),
        ("/?sort=colour", 422, "Sort: "),
        ("/new?preset=mase", 422, "did you mean"),
        ("/?token=wrong", 401, "not valid here"),
    ],
)
def test_a_refusal_is_a_page_that_says_what_to_do(server, path, status, words):
    answer = server.http.get(path, headers=HTML)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert words in answer.text


def test_the_list_pages(server):
    spec = small_world(2) | {"sweep": {"seeds": 35}}
    sweep = server.post("/api/sweeps", spec)["id"]
    server.http.post(f"/api/sweeps/{sweep}/cancel")
    pages = [server.http.get("/", params={"sweep": sweep, "page": number}).text for number in (1, 2, 9)]
    first, second, beyond = (re.findall(r'id="run-(\w+)"', page) for page in pages)
    assert (len(first), len({*first, *second}), beyond) == (30, 35, second)
    assert sweep not in server.http.get("/?alone=1").text
    assert sweep in server.http.get("/sweeps").text


def test_compared_runs_go_by_their_names_if_those_tell_them_apart(server, finished):
    other = server.finish(small_world(120, food=3) | {"name": "hungry"})
    query = {"runs": f"{finished['id']},{other['id']}", "mode": "bands"}
    lines = server.get("/views/compare", **query)["figures"][0]["figure"]["data"]
    assert [line["name"] for line in lines if "name" in line] == ["hungry", finished["name"]]
    server.http.patch(f"/api/runs/{other['id']}", json={"name": finished["name"]})
    assert "food=30" in server.get("/views/compare", **query)["html"]


def test_a_stream_counts_its_viewers(server):
    run = server.submit(endless_world())

    def counts(response):
        return (json.loads(line[5:])["viewers"] for line in response.iter_lines() if line.startswith("data:"))

    with server.http.stream("GET", f"/api/runs/{run}/stream?columns=best") as first:
        told = counts(first)
        assert next(told) == 1
        with server.http.stream("GET", f"/api/runs/{run}/stream?columns=best"):
            assert 2 in islice(told, 200)
        assert 1 in islice(told, 200)
    server.post(f"/api/runs/{run}/cancel")


@pytest.mark.parametrize("name", presets())
def test_a_preset_is_a_valid_spec(name):
    assert parse(presets()[name]).name


def test_a_draft_with_values_that_json_lacks_is_explained(server):
    answer = server.http.post("/views/spec", content="problem: {kind: world, speed: .nan}").json()
    assert answer["spec"]["problem"]["speed"] == "NaN"
    assert [(fault["field"], fault["line"]) for fault in answer["faults"]] == [("problem.speed", 1)]


def test_viewers_share_one_build_until_it_has_rested():
    memo, builds = Cache(size=2, rest_seconds=3600), []

    def build():
        time.sleep(0.01)
        builds.append(1)
        return len(builds)

    viewers = [threading.Thread(target=memo.get, args=("run", progress, build)) for progress in range(8)]
    for viewer in viewers:
        viewer.start()
    for viewer in viewers:
        viewer.join()
    assert len(builds) == 1
    assert [memo.get(key, 0, build) for key in ("second", "third", "run")] == [2, 3, 4]


def test_pages_offer_nothing_that_would_be_refused(server, finished):
    member = server.post("/api/tokens", {"name": "owns no run"})["token"]
    comparison = f"/compare?runs={finished['id']}"
    assert "Share this" in server.http.get(comparison).text
    assert "Share this" not in server.http.get(comparison, headers={"Authorization": f"Bearer {member}"}).text
    link = server.post("/api/shares", {"run": finished["id"]})["token"]
    assert "Go to the runs" in server.http.get("/runs/nothing", headers=HTML).text
    assert "Go to the runs" not in server.http.get(f"/s/{link}/runs/nothing", headers=HTML).text


def test_a_page_says_when_the_database_is_away(tmp_path, monkeypatch):
    def away(*_):
        raise OperationalError("SELECT", {}, sqlite3.OperationalError("disk I/O error"))

    service = Service.open(Config(data=tmp_path))
    elude_dashboard.install(app := create_app(service))
    monkeypatch.setattr(type(service.database), "read", away)
    http = httpx.AsyncClient(transport=httpx.ASGITransport(app), headers=HTML)
    asking = http.get("http://elude/", headers={"Authorization": f"Bearer {service.owner_token}"})
    answer = asyncio.run(asking)
    assert (answer.status_code, "reload this page" in answer.text) == (503, True)
