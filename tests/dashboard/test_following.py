"""Open pages stay true: on Postgres and Redis, with two servers and a separate worker."""

import json

import pytest
from playwright.sync_api import expect

from elude.spec.sweeps.plan import Sweep
from elude_api.views.sweeps import table_of
from elude_store import runs, sweeps, tables
from elude_store.sweep_records import StoredSweep
from elude_worker.config import Config
from elude_worker.worker import open_database
from tests.browsing import Visit
from tests.cluster.harness import Cluster
from tests.servers import Redis
from tests.serving import Server
from tests.specs import small_world

PLUGIN = '''
from pathlib import Path

from elude.world.problem import WorldProblem


class Brittle(WorldProblem):
    """A world that fails from iteration 15 on, for as long as there is a file named `broken` beside this one."""

    kind = "brittle"

    def evaluate(self, batch):
        if batch.iteration >= 15 and Path(__file__).with_name("broken").exists():
            raise RuntimeError("it broke")
        return super().evaluate(batch)
'''
BRITTLE = small_world(20, learner={"kind": "pso"}, kind="brittle")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "brittle.py").write_text(PLUGIN)
    arguments = ("--plugin", folder / "brittle.py")
    with Redis() as redis, Cluster(folder, redis.url, postgres.new_database(), arguments) as running:
        yield running


@pytest.fixture(scope="module")
def window(browser, cluster):
    window = Visit(browser, cluster.server.url, base_url=cluster.server.url)
    window.context.clock.install()
    window.page.goto(cluster.server.link)
    yield window
    window.excuse("404", "net::ERR_INTERNET_DISCONNECTED")
    assert window.faults == []


def tab(window, path):
    page = window.context.new_page()
    page.goto(path)
    return page


def expect_soon(locator, text):
    """Pages look for news every few seconds, which the clock skips here."""
    for _ in range(240):
        if text in " ".join(locator.all_inner_texts()):
            return
        locator.page.clock.fast_forward(5000)
        locator.page.wait_for_timeout(500)
    expect(locator).to_contain_text(text, timeout=1)


def test_a_plug_ins_run_and_sweep_wait_fail_and_are_retried(cluster, window):
    server, broken = cluster.server, cluster.folder / "broken"
    broken.touch()
    cluster.scale(0)
    run_page = tab(window, "/new")
    run_page.locator("#text").fill(json.dumps(BRITTLE))
    expect(run_page.locator("[id='set-problem.kind']")).to_have_value("brittle")
    run_page.locator("#submit").click()
    expect(run_page.locator("#status")).to_have_text("waiting")
    run = run_page.url.rpartition("/")[2]
    sweep = server.post("/api/sweeps", BRITTLE | {"sweep": {"seeds": 1}})["id"]
    sweep_page, reason = tab(window, f"/sweeps/{sweep}"), server.get(f"/api/runs/{run}")["waiting"]
    for page in (run_page, sweep_page):
        expect(page.get_by_text(reason)).to_be_visible()
    for path in ("/", "/sweeps", "/workers", f"/views/compare?runs={run}"):
        assert reason.partition("'")[0] in server.http.get(path).text, path

    cluster.scale(1)
    for page in (run_page, sweep_page):
        expect_soon(page.locator(".notice.bad:visible"), "it broke")
    broken.unlink()
    for page in (run_page, sweep_page):
        page.get_by_role("button", name="Retry").click()
        expect_soon(page.locator("#status"), "finished")
        expect(page.locator(".notice.bad:visible")).to_have_count(0)
    expect(run_page.locator("#replay-caption")).to_contain_text("iteration 20 · hunting")
    for page in (run_page, sweep_page):
        page.close()


def test_finished_pages_follow_growth_a_lost_connection_and_deletion(cluster, window):
    server, spec = cluster.server, small_world(4, learner={"kind": "pso"})
    cluster.scale(1)
    made = server.post("/api/sweeps", spec | {"sweep": {"seeds": 1}})
    server.wait(*made["runs"])
    sweep, run = made["id"], server.finish(spec)["id"]
    run_page, sweep_page = tab(window, f"/runs/{run}"), tab(window, f"/sweeps/{sweep}")
    for page in (run_page, sweep_page):
        expect(page.locator(".js-plotly-plot").first).to_be_visible()

    server.post(f"/api/runs/{run}/extend", {"phases": [{"tasks": "survival", "iterations": 2}]})
    server.http.patch(f"/api/runs/{run}", json={"name": "renamed elsewhere"})
    expect_soon(run_page.locator("#facts"), server.wait(run)["digest"])
    expect(run_page.locator("#spec-text")).to_contain_text("survival")
    expect(run_page.locator("h1")).to_have_text("renamed elsewhere")
    seeds = sweep_page.locator("#spec-text").text_content()
    server.post(f"/api/sweeps/{sweep}/seeds", {"seeds": 1})
    expect_soon(sweep_page.locator("#ranking"), "2 of 2")
    expect(sweep_page.locator("#spec-text")).not_to_have_text(seeds)

    window.context.set_offline(True)
    expect_soon(run_page.locator("#trouble"), "cannot be reached")
    window.context.set_offline(False)
    run_page.clock.fast_forward(5000)
    expect(run_page.locator("#trouble")).to_be_hidden()
    run_page.locator("#downloads summary").click()
    with run_page.expect_download() as download:
        run_page.get_by_label("Metrics, every point as csv").click()
    assert download.value.path().read_bytes() == server.http.get(f"/api/runs/{run}/metrics.csv").content

    for page, kind, item in ((run_page, "run", run), (sweep_page, "sweep", sweep)):
        server.http.delete(f"/api/{kind}s/{item}")
        expect_soon(page.locator("#trouble"), f"This {kind} has been deleted")
        page.clock.fast_forward(60_000)
        expect(page.locator("#trouble")).to_be_visible()
        expect(page.locator("#status:visible, .actions:visible")).to_have_count(0)
        page.close()


def test_a_run_that_loses_its_worker_and_then_its_link_on_another_server(cluster, window, open_window, tmp_path):
    server = cluster.server
    cluster.scale(1)
    run = server.submit(small_world(1_000_000, learner={"kind": "pso"}, steps=3000))
    server.wait(run, lambda run: run["seconds_left"])
    cluster.scale(0)
    with Server(tmp_path, **server.settings) as other:
        guest = open_window(other.url)
        share = server.post("/api/shares", {"run": run})
        guest.page.goto(f"{other.url}/{share['path']}")
        expect(guest.page.locator("#status")).to_have_text("waiting")
        expect(guest.page.locator("#stats")).not_to_contain_text("time left")

        page = tab(window, "/workers")
        page.get_by_role("link", name="All waiting runs").click()
        expect(page.locator(f"tr:has(#run-{run}) .status")).to_have_text("waiting")

        server.http.delete(f"/api/shares/{share['id']}").raise_for_status()
        expect(guest.page.locator("#trouble")).to_contain_text("revoked")
        expect(guest.page.locator("#status:visible, .actions:visible")).to_have_count(0)
        for each in (page, guest.page):
            each.close()
    guest.excuse("404")
    server.post(f"/api/runs/{run}/cancel")


def test_a_tab_follows_a_sign_in_in_another(cluster, open_window):
    window = open_window(cluster.server.url, base_url=cluster.server.url)
    first = tab(window, cluster.server.link)
    expect(first.locator("#account summary")).to_have_text("owner")
    token = cluster.server.post("/api/tokens", {"name": "second", "role": "viewer"})["token"]
    tab(window, f"/workers?token={token}")
    expect(first.locator("#account summary")).to_have_text("second")


def test_counts_and_the_waiting_list_hold_between_two_reads_or_slices(tmp_path):
    database = open_database(Config(data=tmp_path))
    with database.write() as connection:
        sweep_id = sweeps.add(connection, Sweep.parse(small_world() | {"sweep": {"seeds": 2}}), "owner")
    sweep = StoredSweep.get(database, sweep_id)
    assert sweep.progress["counts"] == {"queued": 2}
    with database.write() as connection:
        connection.execute(tables.runs.update().values(status="running"))
        assert runs.count(connection, runs.Filter(waiting=True)) == 2
        sweeps.apply(connection, "cancel", sweep_id)
        assert runs.count(connection, runs.Filter(waiting=True)) == 0
    assert table_of(sweep)["counts"] == {"cancelled": 2}
