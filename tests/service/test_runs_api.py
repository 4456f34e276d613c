import json

import httpx
import numpy as np
import pytest

import elude
from tests.specs import endless_world, small_world


@pytest.fixture(scope="module")
def finished(server):
    return server.finish(small_world(200)), elude.run(small_world(200))


def messages(response):
    """The (event, id, data) of each server-sent event."""
    fields = {}
    for line in response.iter_lines():
        if line:
            fields |= [line.split(": ", 1)]
        elif "data" in fields:
            yield fields["event"], fields.get("id"), json.loads(fields["data"])
            fields = {}


def test_the_service_gives_what_elude_run_gives(server, finished):
    run, local = finished
    assert {key: run[key] for key in local.to_dict()} == local.to_dict() | {"id": run["id"]}
    assert server.get(f"/api/runs/{run['id']}/events") == local.events
    metrics = server.get(f"/api/runs/{run['id']}/metrics")
    assert list(metrics) == list(local.metrics)
    assert metrics["held_out"][0] is None
    for name, values in local.metrics.items():
        np.testing.assert_array_equal(np.array(metrics[name], float), values)


@pytest.mark.parametrize("after", [0, 1, 137, 199, 200, 5000])
def test_cursors(server, finished, after):
    run, local = finished
    assert server.get(f"/api/runs/{run['id']}/metrics", after=after, columns="mean,best") == {
        name: local.metrics[name][after:].tolist() for name in ("iteration", "mean", "best")
    }
    assert server.get(f"/api/runs/{run['id']}/events", after=after) == local.events[after:]


def test_max_points_caps_the_rows_and_keeps_the_extremes(server, finished):
    run, local = finished
    fewer = server.get(f"/api/runs/{run['id']}/metrics", columns="mean", max_points=20)
    assert len(fewer["iteration"]) <= 20
    assert (min(fewer["mean"]), max(fewer["mean"])) == (
        local.metrics["mean"].min(),
        local.metrics["mean"].max(),
    )


@pytest.mark.parametrize(
    ("path", "words"), [("metrics?columns=bets", "'best'"), ("metrics?after=-1", "after"), ("stream?columns=x", "'x'")]
)
def test_a_bad_query_is_explained(server, finished, path, words):
    response = server.http.get(f"/api/runs/{finished[0]['id']}/{path}")
    assert response.status_code == 422
    assert words in response.json()["detail"]


def test_a_dropped_stream_resumes_with_no_gap_or_duplicate(server):
    run_id = server.submit(endless_world())
    iterations, events, last_id = [], [], "0"
    for leg in range(4):
        if leg == 3:
            server.post(f"/api/runs/{run_id}/cancel")
        with server.http.stream("GET", f"/api/runs/{run_id}/stream", headers={"Last-Event-ID": last_id}) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            for kind, message_id, data in messages(response):
                if kind == "update":
                    iterations += data["metrics"]["iteration"]
                    events += data["events"]
                    last_id = message_id
                    if leg < 3 and data["metrics"]["iteration"]:
                        break
    assert (kind, data["status"]) == ("end", "cancelled")
    assert iterations == list(range(1, data["iteration"] + 1))
    assert events == server.get(f"/api/runs/{run_id}/events")


def test_a_yaml_body_needs_no_content_type(server):
    body = "name: typed\r\nproblem: {kind: world, steps: 5, phases: [{tasks: grazing, iterations: 3}]}"
    response = server.http.post(
        "/api/runs", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert response.status_code == 201
    assert server.wait(response.json()["id"])["iteration"] == 3


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("problem: {kind: world, agnets: 3}", "problem.agnets"),
        ("problem: {kind: world, food: -1}", "problem.food"),
        ('{"problem": {"kind": "world", "speed": NaN}}', "problem.speed"),
        ('{"problem": "world", "name": "\\ud800"}', "name"),
        ("problem: world\nlearner: {particles: 4, sub_swarms: 8}", "learner.sub_swarms"),
    ],
)
def test_a_bad_spec_gets_422_and_stores_nothing(server, body, field):
    before = server.http.get("/api/runs").headers["X-Total-Count"]
    response = server.http.post("/api/runs", content=body)
    assert response.status_code == 422
    assert [error["field"] for error in response.json()["errors"]] == [field]
    assert server.http.get("/api/runs").headers["X-Total-Count"] == before


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_only_the_health_check_needs_no_token(server, headers):
    assert httpx.get(f"{server.url}/healthz", headers=headers).status_code == 200
    assert httpx.get(f"{server.url}/api/runs", headers=headers).status_code == 401
    assert httpx.post(f"{server.url}/api/runs", headers=headers, json=small_world()).status_code == 401


def test_cancel_keeps_results_and_delete_removes_them(server):
    run_id = server.submit(endless_world())
    server.wait(run_id, lambda run: run["iteration"] >= 10)
    cancelled = server.post(f"/api/runs/{run_id}/cancel")
    assert cancelled["status"] == "cancelled"
    assert cancelled["summary"]["regret"] is not None
    server.finish(small_world())
    assert len(server.get(f"/api/runs/{run_id}/metrics")["best"]) == cancelled["iteration"]
    assert server.http.post(f"/api/runs/{run_id}/resume").status_code == 409
    assert server.http.delete(f"/api/runs/{run_id}").status_code == 204
    assert server.http.get(f"/api/runs/{run_id}/metrics").status_code == 404


def test_labels_can_be_changed_and_searched_as_text(server):
    first = server.finish(small_world(2) | {"name": "Übung 100%_'"})["id"]
    second = server.finish(small_world(2) | {"name": "übung 1000", "tags": ["k9-long"]})["id"]
    assert server.http.patch(f"/api/runs/{first}", json={"tags": ["k9"]}).json()["name"] == "Übung 100%_'"

    def found(**query):
        return [run["id"] for run in server.get("/api/runs", **query)]

    assert found(search="ÜBUNG") == [second, first]
    assert found(search="übung 100%_'") == found(tag="k9") == found(search="übung", limit=1, offset=1) == [first]
