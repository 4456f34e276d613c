import csv
import io
import json
import re
import tracemalloc

import numpy as np
import pandas
import pytest
from sqlalchemy import update

from elude.core.metrics import in_parts
from elude.results.files.tabular import encode
from elude.spec.model import Spec
from elude_api.attachments import file_name
from elude_store import blocks, runs, tables
from elude_store.errors import NotFound
from elude_store.records import StoredRun
from elude_store.scheduling import control
from elude_store.transfer import exporting
from tests.browsing import Visit, chromium
from tests.bundling import new_store
from tests.specs import small_world


def frame(server, path, **query):
    content = io.BytesIO(server.http.get(path, params=query).raise_for_status().content)
    return pandas.read_csv(content) if ".csv" in path else pandas.read_parquet(content)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_metrics_and_events_are_exact(server, remote, local, form):
    metrics = frame(server, f"/api/runs/{remote.id}/metrics.{form}").set_index("iteration")
    pandas.testing.assert_frame_equal(metrics, local.to_pandas(), check_exact=True)
    chosen = frame(server, f"/api/runs/{remote.id}/metrics.{form}", columns="best", after=58)
    assert chosen.to_dict("list") == {"iteration": [59, 60], "best": local.metrics["best"][58:].tolist()}

    events = frame(server, f"/api/runs/{remote.id}/events.{form}")
    assert events["kind"].tolist() == [event["kind"] for event in local.events]
    weights = [json.loads(cell) if form == "csv" else list(cell) for cell in events["weights"].dropna()]
    assert weights == [event["weights"] for event in local.events if "weights" in event] != []


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_sweep_tables_are_exact(server, sweep_id, form):
    cells = server.get(f"/api/sweeps/{sweep_id}")["table"]
    table, members = (frame(server, f"/api/sweeps/{sweep_id}/{name}.{form}") for name in ("table", "runs"))
    assert table["regret_mean"].tolist() == [row["measures"]["regret"]["mean"] for row in cells]
    assert table["label"].tolist() == ["'=cmd()" if form == "csv" else "=cmd()", "<i>b</i>"]
    assert members["regret"].tolist() == [server.get(f"/api/runs/{run}")["summary"]["regret"] for run in members["id"]]


def test_strategies_are_exact(server, remote, local):
    path = f"/api/runs/{remote.id}/strategies"
    for found in (server.get(f"{path}.json"), np.load(io.BytesIO(server.http.get(f"{path}.npz").content))):
        assert list(found["iteration"]) == list(local.strategies) == [10, 20, 30, 40, 50, 60]
        assert np.array(found["strategies"]).tobytes() == np.array(list(local.strategies.values())).tobytes()


def test_a_problems_own_table(server, client):
    result = client.run({"seed": 1, "problem": {"kind": "maze", "blocks": 2, "runs": 5}})
    assert server.get(f"/api/runs/{result.id}/tables") == ["knowledge"]
    table = frame(server, f"/api/runs/{result.id}/tables/knowledge.parquet")
    pandas.testing.assert_frame_equal(table, result.to_pandas("knowledge"), check_exact=True)
    assert len(frame(server, f"/api/runs/{result.id}/tables/knowledge.csv")) == len(table) > 0
    assert "did you mean 'knowledge'" in server.http.get(f"/api/runs/{result.id}/tables/knowlege.csv").text
    assert server.get(f"/api/runs/{result.id}/strategies.json") == {"iteration": [], "strategies": []}


def test_a_name_stays_out_of_headers_and_paths(server, remote):
    headers = server.http.get(f"/api/runs/{remote.id}/metrics.csv").headers
    assert re.fullmatch(
        r"attachment; filename=\"\w[\w.-]+\.csv\"; filename\*=UTF-8''[\w%.-]+", headers["content-disposition"]
    )
    assert "x-evil" not in headers
    assert file_name("../Größe: 5", "a1", "metrics.csv") == "Größe-5-a1-metrics.csv"
    assert len(file_name("\U00020000" * 200, "a" * 12, "x" * 200 + ".parquet").encode()) <= 255


def test_export_from_the_shell(server, remote, local, tmp_path):
    for name in ("metrics.csv", "strategies.json"):
        assert server.cli("export", remote.id, "--out", tmp_path / name).returncode == 0
        assert (tmp_path / name).read_bytes() == local.export(tmp_path / f"local-{name}").read_bytes()
    assert server.cli("export", remote.id, "--table", "events", "--out", tmp_path).returncode == 0
    with (tmp_path / f"{remote.id}-events.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(local.events)
    before = set(tmp_path.iterdir())
    for item, name in ((remote.id, "x.xlsx"), ("a00000000000", "x.html"), (remote.id, "no/folder.csv")):
        refused = server.cli("export", item, "--out", tmp_path / name)
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert set(tmp_path.iterdir()) == before


def test_reports_stand_alone_and_show_text_as_text(client, remote, sweep_id, spec, tmp_path):
    other = client.run(small_world(20)).id
    with chromium() as browser:
        visit = Visit(browser, tmp_path.as_uri())
        for items in (remote.id, sweep_id, [remote.id, other]):
            visit.page.goto(client.export(items, tmp_path / "report.html").as_uri())
            visit.page.locator(".js-plotly-plot").first.wait_for()
            assert '</script><img src=x onerror="window.hit=1">' in visit.page.inner_text("main")
            assert (visit.page.evaluate("window.hit"), visit.page.locator("img, i").count()) == (None, 0)
        assert visit.faults == []


@pytest.fixture
def long_run(tmp_path):
    """500,000 iterations of eight columns: 32 MB."""
    database, rows = new_store(f"sqlite:///{tmp_path}/elude.db"), np.random.default_rng(0).random((500_000, 8))
    with database.write(durable=False) as connection:
        run_id = runs.add(connection, Spec.parse(small_world(len(rows))), "owner").id
        connection.execute(update(tables.runs).values(iteration=len(rows), column_names=list("abcdefgh")))
        blocks.append(connection, run_id, 1, rows)
    return StoredRun.get(database, run_id), rows


def test_a_long_run_is_exported_in_little_memory(long_run):
    run, rows = long_run
    tracemalloc.start()
    size = sum(map(len, exporting.bundle_of_runs(run.database, [run.row.id], compress=False)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes < size

    lines, largest = 0, 0
    for piece in encode(in_parts(run.metrics), "csv"):
        lines, largest = lines + piece.count(b"\n"), max(largest, len(piece))
    assert (lines, largest < rows.nbytes / 2) == (len(rows) + 1, True)
    assert [float(cell) for cell in piece.splitlines()[-1].split(b",")] == [len(rows), *rows[-1]]


def test_a_run_deleted_meanwhile_breaks_the_download_instead_of_thinning_it(long_run):
    run, _ = long_run
    parts = in_parts(run.metrics)
    next(parts)
    with run.database.write() as connection:
        control.remove(connection, run.row.id)
    with pytest.raises(NotFound):
        next(parts)
