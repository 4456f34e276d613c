"""A server reuses what it has computed, and knows the code behind each run."""

import pytest
from sqlalchemy import update

import elude
from elude.core.version import PLATFORM
from elude_api.client import Client
from elude_store import runs, tables
from elude_store.database import Database
from elude_store.migrations import migrate
from elude_store.records import StoredRun
from elude_store.scheduling import leases, reuse
from tests.bundling import take_up
from tests.formats.local_samples import describe
from tests.resuming.test_merging import CSV
from tests.serving import Server, wait_for
from tests.specs import small_world


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as client:
        yield client


def finished(server, spec):
    return server.wait(server.post("/api/runs", spec, afresh=False)["id"])


def test_an_equal_run_gets_a_copy_that_outlives_the_original(server, client):
    spec = small_world(20, seed=7001)
    original, copy = (finished(server, spec | {"name": name}) for name in ("private", "again"))
    assert [(run["reused"], run["digest"]) for run in (original, copy)] == [
        (False, copy["digest"]),
        (True, original["digest"]),
    ]
    texts = [server.http.get(path).text for path in (f"/runs/{copy['id']}", f"/api/runs/{copy['id']}")]
    assert "These results were reused" in texts[0]
    assert not any(word in text for word in (original["id"], "private") for text in texts)

    client.delete(original["id"])
    assert describe(client.result(copy["id"])) == describe(elude.run(spec | {"name": "again"}))
    assert "from an equal run" in server.cli("show", copy["id"]).stdout
    assert not server.get(f"/api/runs/{client.run(spec, afresh=True).id}")["reused"]

    client.extend(copy["id"], 10)
    longer = client.wait(copy["id"])
    assert longer.verify()
    assert finished(server, longer.spec.to_dict())["reused"]
    assert finished(server, spec)["digest"] == original["digest"]


def test_a_larger_sweep_computes_only_its_new_members(server, client):
    spec = small_world(10, seed=7100)
    client.run(spec | {"sweep": {"grid": {"learner.inertia": [0.5]}, "seeds": 2}})
    larger = spec | {"sweep": {"grid": {"learner.inertia": [0.5, 0.6]}, "seeds": 3}}
    for afresh, reused in ((False, 2), (True, 0)):
        assert client.wait(sweep := client.submit(larger, afresh)).table == elude.run(larger, threads=1).table
        assert server.get(f"/api/sweeps/{sweep}")["reused"] == reused


def test_an_imported_run_is_not_trusted(server, client):
    client.import_bundle(elude.run(spec := small_world(10, seed=7200)).encoded("bundle"))
    assert not finished(server, spec)["reused"]


@pytest.mark.parametrize(
    ("platform", "portable", "copied"), [(PLATFORM, False, True), ("x", True, True), ("x", False, False)]
)
def test_the_store_copies_from_another_platform_only_what_is_portable(database_url, platform, portable, copied):
    migrate(database := Database(database_url))
    take_up(database, b"".join((result := elude.run(small_world(20))).encoded("bundle")))
    with database.write() as connection:
        connection.execute(update(tables.runs).values(identity="same", platform=platform, portable=portable))
        row = runs.add(connection, result.spec, "someone")
        assert reuse.copy(connection, leases.Lease(row.id, row.fence), {"identity": "same"}, row.seed) == copied
    run = StoredRun.get(database, row.id)
    assert (list(run.events) == result.events, len(run.strategies), bool(run.state)) == (copied, 2 * copied, copied)
    database.engine.dispose()


def test_other_tools_runs_join_a_comparison(server, tmp_path):
    (tmp_path / "others.csv").write_text(CSV.replace("offline_error", "regret").replace("peaks=5", "world"))
    ids = server.cli("import", tmp_path / "others.csv").stdout.split()
    assert [server.get(f"/api/runs/{each}")["tags"] for each in ids] == [["imported"]] * 3
    assert "another tool" in server.http.get(f"/runs/{ids[0]}").text
    compared = ",".join([server.finish(small_world(20))["id"], *ids])
    assert "CMA-ES" in server.get("/views/compare", runs=compared)["html"]


PLUGIN = """
import elude, helper

@elude.fitness([(0, 1)])
def slope(x):
    return helper.SIGN * (1 + x[0])
"""


def test_an_edit_is_picked_up_and_never_pooled_with_what_went_before(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    (helper := tmp_path / "helper.py").write_text("SIGN = 1")
    spec = {"seed": 1, "problem": {"kind": "slope", "iterations": 10}, "learner": "pso"}
    with (
        Server(tmp_path, "--plugin", plugin, ELUDE_CONCURRENCY=1) as server,
        Client(server.url, server.token) as client,
    ):
        client.wait(sweep := client.submit(spec | {"sweep": {"seeds": 1}}))
        before = finished(server, spec)
        client.extend(waiting := finished(server, spec)["id"], 10**6)
        client.pause(waiting)

        helper.write_text("SIGN = -1")
        after = finished(server, spec)
        assert [(run["reused"], run["summary"]["final"] > 0) for run in (before, after)] == [
            (True, True),
            (False, False),
        ]
        for path, body in ((f"sweeps/{sweep}/seeds", {"seeds": 1}), (f"runs/{before['id']}/extend", {"iterations": 1})):
            assert "code of the problem 'slope' has changed" in server.http.post(f"/api/{path}", json=body).text
        client.resume(waiting)
        assert "has changed since it was submitted" in server.wait(waiting)["error"]

        helper.write_text("SIGN = (")
        # The server looks for edits at most every few milliseconds.
        wait_for(lambda: "SyntaxError" in server.http.post("/api/runs", json=spec).text, seconds=5)
        server.finish(small_world(10))
