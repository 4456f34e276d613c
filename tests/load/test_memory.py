"""Memory follows what is shown. The sizes of parts are shrunk with the runs; `benchmarks.memory` has them in full."""

import asyncio
import io
import tracemalloc

import numpy as np
import orjson
import pyarrow.parquet
import pytest
from fastapi.testclient import TestClient

import elude_dashboard
from elude.core import metrics as core_metrics
from elude.figures import View, archive, curves
from elude.results.files import tabular
from elude.statistics.curves import curve, curve_by_evaluations
from elude_api.app import create_app
from elude_api.jobs import streaming, work
from elude_api.service import Service
from elude_api.views import metrics as metric_views
from elude_store import records
from elude_store.records import StoredRun
from elude_worker.child import slices
from elude_worker.config import Config
from tests.load import large

ITERATIONS = 60_000
EVENTS = 400


@pytest.fixture(scope="module", autouse=True)
def small_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(core_metrics, "VALUES_PER_PART", 2**15)
        patch.setattr(curves, "MOST_VALUES_AT_ONCE", 2**15)
        patch.setattr(metric_views, "MOST_VALUES_HELD", 2**17)
        patch.setattr(records, "BYTES_PER_PAGE", 2**16)
        patch.setattr(streaming, "SMALL_BYTES", 2**16)
        yield


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return Service.open(Config(data=tmp_path_factory.mktemp("memory")))


@pytest.fixture(scope="module")
def http(service):
    elude_dashboard.install(app := create_app(service))
    with TestClient(app, headers={"Authorization": f"Bearer {service.owner_token}"}) as client:
        yield client


@pytest.fixture(scope="module")
def long(service):
    """13 MB of metrics."""
    return StoredRun.get(service.database, large.add_run(service.database, ITERATIONS))


@pytest.fixture(scope="module")
def eventful(service):
    """4 MB of events, which are 7 MB once parsed."""
    events = large.archive_events(EVENTS, 1000, 1000)
    return StoredRun.get(service.database, large.add_run(service.database, 1000, events))


def peak_of(work):
    """In MB."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def discard(http, address):
    """Gets it as a client that keeps none of it would, unlike `TestClient`."""
    path, _, query = address.partition("?")
    headers = [(b"authorization", http.headers["authorization"].encode())]
    scope = {"type": "http", "method": "GET", "path": path, "query_string": query.encode(), "headers": headers}
    arriving, last = [{"type": "http.request"}], {}

    async def receive():
        return arriving.pop() if arriving else await asyncio.Future()

    async def send(message):
        assert message.get("status", 200) == 200
        last.update(message)

    http.portal.call(http.app, scope, receive, send)
    assert not last.get("more_body")


@pytest.mark.parametrize("path", ["/api/runs/ID/metrics", "/api/runs/ID/metrics?max_points=500", "/views/runs/ID"])
def test_metrics_are_never_held_whole(http, long, eventful, path):
    discard(http, path.replace("ID", eventful.id))  # imports and templates
    assert peak_of(lambda: discard(http, path.replace("ID", long.id))) < 7


@pytest.mark.parametrize("path", ["events", "events.csv", "events.parquet", "bundle"])
def test_events_are_never_held_whole(http, eventful, path):
    pyarrow.array([1.0], from_pandas=True)  # which imports pandas
    assert peak_of(lambda: discard(http, f"/api/runs/{eventful.id}/{path}")) < 3


def test_a_report_and_a_slots_last_step_hold_neither_whole(long, eventful, monkeypatch):
    monkeypatch.setattr("elude.figures.report.Report.html", lambda _: "")  # Plotly's script alone is 5 MB
    slices._outcome(StoredRun.get(long.database, eventful.id))
    for run, most in ((long, 7), (eventful, 3)):
        assert peak_of(lambda run=run: work.run_report(run.database, run.id, View())) < most
        assert peak_of(lambda run=run: slices._outcome(StoredRun.get(run.database, run.id))) < most


def test_a_list_holds_few_specs_at_a_time(http, service):
    large.add_large_specs(service.database, 200, 2000)
    assert peak_of(lambda: discard(http, "/api/runs?limit=200")) < 5
    assert len({run["id"] for run in http.get("/api/runs?limit=200").json()}) == 200


def test_what_comes_in_parts_is_all_there(http, long, eventful):
    whole = long.read_metrics(after=5, until=50_000)
    answer = http.get(f"/api/runs/{long.id}/metrics?after=5&until=50000").json()
    assert list(answer) == list(whole)
    for name, values in whole.items():
        np.testing.assert_array_equal(np.array(answer[name], float), values)

    few = http.get(f"/api/runs/{long.id}/metrics?columns=best,mean,held_out&max_points=7000").json()
    assert len(few["iteration"]) <= 7000
    assert sum(value is not None for value in few["held_out"]) == ITERATIONS // 10
    assert (min(few["mean"]), max(few["best"])) == (whole["mean"].min(), whole["best"].max())

    events = list(large.archive_events(EVENTS, 1000, 1000))
    assert http.get(f"/api/runs/{eventful.id}/events?after=7").json() == events[7:]


def test_a_stream_sends_large_events_a_few_at_a_time(http, service):
    events = list(large.archive_events(100, 1000, 1000))
    run_id = large.add_run(service.database, 1000, events)
    http.post(f"/api/runs/{run_id}/cancel").raise_for_status()
    lines = http.get(f"/api/runs/{run_id}/stream?columns=best").content.splitlines()
    *updates, _ = (orjson.loads(line[6:]) for line in lines if line.startswith(b"data: "))
    assert max(map(len, lines)) < 300_000
    assert [event for update in updates for event in update["events"]] == events
    assert [row for update in updates for row in update["metrics"]["iteration"]] == list(range(1, 1001))


def test_charts_of_parts_show_what_charts_of_the_whole_do(long, monkeypatch):
    whole, view = long.read_metrics(), View(1234, 55_555, 300)
    for chart in long.description.charts:
        in_parts = curves.chart_figure(chart, long.metrics, view=view)
        with monkeypatch.context() as patch:
            patch.setattr(core_metrics, "VALUES_PER_PART", 2**30)
            patch.setattr(curves, "MOST_VALUES_AT_ONCE", 2**30)
            at_once = curves.chart_figure(chart, whole, view=view)
        for ours, theirs in zip(in_parts["data"], at_once["data"], strict=True):
            if chart.style == "heatmap":
                np.testing.assert_allclose(ours["z"], theirs["z"])
            else:
                assert (min(ours["y"]), max(ours["y"])) == (min(theirs["y"]), max(theirs["y"]))
                assert len(ours["x"]) >= len(theirs["x"]) * 0.8


def test_an_archive_of_very_many_entries_keeps_those_that_are_drawn(monkeypatch):
    view, events = View(2000, 7000), list(large.archive_events(10_000, 10_000, 1))
    everything = archive.archive_entries(events, [], 10_000, view)
    monkeypatch.setattr(archive, "MOST_ENTRIES_KEPT", 100)
    some = archive.archive_entries(events, [], 10_000, view)
    assert len(some) < 600 < len(everything)
    assert archive.archive_figure(some, [], view) == archive.archive_figure(everything, [], view)


@pytest.mark.parametrize("later", [2.5, "text", True, [1.5], 2**63, None])
def test_a_column_of_events_has_one_type_however_late_a_value_comes(later):
    pages = [[{"id": 1, "iteration": 1, "kind": "a", "x": -1}], [{"id": 2, "iteration": 1, "kind": "a", "x": later}]]
    pages[1][0]["y"] = later
    at_once = tabular.encode([tabular.as_table(pages[0] + pages[1])], "parquet")
    tables = (
        pyarrow.parquet.read_table(io.BytesIO(b"".join(pieces)))
        for pieces in (tabular.encode_events(lambda: pages, "parquet"), at_once)
    )
    assert next(tables) == next(tables)


@pytest.mark.parametrize("step", [1, 32])
def test_a_zoomed_band_is_listed_only_where_it_is_shown(step):
    values = np.random.default_rng(1).random(100_000)
    within = (5000 * step, 5100 * step)
    if step == 1:
        found = curve([values], 1000, within)
    else:
        found = curve_by_evaluations([(np.arange(1.0, 100_001) * step, values)], 1000, within)
    assert found["iteration"] == [*range(4999, 5102), 100_000]
    assert found["mean"] == values[np.array(found["iteration"]) - 1].tolist()
