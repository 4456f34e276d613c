import json
import re
import time

import pytest
from sqlalchemy import select

import elude
from elude.spec.sweeps.plan import Sweep
from elude.spec.sweeps.settings import Seeds
from elude_store import sweeps
from elude_store.database import Database
from elude_store.errors import Conflict
from elude_store.migrations import migrate
from elude_store.scheduling import leases
from elude_store.scheduling.abilities import Abilities
from elude_store.scheduling.queue import Queue
from elude_store.sweep_records import StoredSweep
from elude_store.tables import runs
from tests.cluster.harness import Cluster
from tests.serving import wait_for
from tests.specs import endless_world, small_world

SPEC = small_world() | {"name": "trial", "sweep": {"grid": {"learner.restart_every": [10, 3]}, "seeds": 4}}


def ended(server, sweep_id):
    path = f"/api/sweeps/{sweep_id}"
    wait_for(lambda: server.get(f"{path}/progress")["status"] not in {"queued", "running"} or time.sleep(0.2), 240)
    return server.get(path)


def digests(sweep):
    return [(member["cell"], member["seed"], member["digest"]) for member in sweep["members"]]


def test_a_stored_sweep_equals_a_local_one_also_after_seeds_are_added(server):
    first = server.post("/api/sweeps", SPEC | {"sweep": SPEC["sweep"] | {"seeds": 2}})
    path = f"/api/sweeps/{first['id']}"
    server.post(f"{path}/seeds", {"seeds": 1})
    server.post(f"{path}/seeds", {"seeds": [4]})
    stored, local = ended(server, first["id"]), elude.run(SPEC)

    assert stored["runs"][:4] == first["runs"]
    assert digests(stored) == digests(local.to_dict())
    for key in ("name", "status", "seeds", "counts", "progress", "table", "comparisons", "verdict", "measures"):
        assert stored[key] == local.to_dict()[key]
    assert server.get(f"{path}/curves", column="best", cells="1") == local.curves("best", [1])
    assert server.get(f"{path}/table", measure="final")["verdict"] == local.analysis("final")["verdict"]
    assert Sweep.parse(stored["spec"]).size == 8

    member = server.get(f"/api/runs/{stored['runs'][-1]}")
    assert (member["name"], member["sweep"]) == ("trial: restart_every=3, seed 4", first["id"])
    assert elude.run(member["spec"]).digest == member["digest"]

    for body in ({"seeds": [2]}, {"seeds": 10_000}, {"seeds": 0}):
        assert server.http.post(f"{path}/seeds", json=body).status_code == 422
    for query in ("table?measure=regert", "curves?column=bst", "curves?cells=2", "curves?cells=x"):
        assert server.http.get(f"{path}/{query}").status_code == 422
    assert server.http.delete(path).status_code == 204
    assert [server.http.get(gone).status_code for gone in (path, f"/api/runs/{member['id']}")] == [404, 404]


def test_one_bad_member_stores_nothing(server):
    spec = small_world() | {"tags": ["half-bad"], "sweep": {"grid": {"learner.particles": [32, 16, 4]}}}
    response = server.http.post("/api/sweeps", json=spec)
    assert (response.status_code, "particles=4" in response.json()["detail"]) == (422, True)
    assert server.get("/api/runs", tag="half-bad") == []


def test_pause_resume_and_cancel(server):
    path = "/api/sweeps/" + server.post("/api/sweeps", endless_world() | {"sweep": {"seeds": 5}})["id"]
    try:
        assert wait_for(lambda: server.get(f"{path}/progress")["seconds_left"]) > 0
        paused = server.post(f"{path}/pause")
        assert (paused["status"], paused["seconds_left"], paused["table"][0]["n"]) == ("paused", None, 0)
        assert max(server.get(f"{path}/curves", column="best")["curves"][0]["n"]) >= 1
        longer = server.post(f"{path}/seeds", {"seeds": 1})
        assert longer["counts"] == {"paused": 6}
        server.post(f"{path}/resume")
        wait_for(lambda: server.get(f"{path}/progress")["progress"] > paused["progress"])
    finally:
        assert server.post(f"{path}/cancel")["counts"] == {"cancelled": 6}
    assert [server.http.post(f"{path}/{act}").status_code for act in ("cancel", "resume", "retry")] == [200, 409, 409]


def test_an_archive_starts_from_a_stored_run_and_never_from_a_path(server, tmp_path):
    earlier, local = server.finish(small_world(40)), elude.run(small_world(40))

    def starting_from(run):
        return small_world(learner={"archive": {"from_runs": [{"run": run, "iteration": 20}]}})

    member = ended(server, server.post("/api/sweeps", starting_from(earlier["id"]) | {"sweep": {}})["id"])["runs"][0]
    for run in (server.get(f"/api/runs/{member}"), server.finish(starting_from(earlier["id"]))):
        assert run["spec"]["learner"]["archive"]["strategies"] == [local.strategies[20].tolist()]
    local.export(tmp_path / "result.zip")
    response = server.http.post("/api/runs", json=starting_from(str(tmp_path / "result.zip")))
    assert (response.status_code, "there is no run" in response.text) == (422, True)


def test_the_command_line_takes_sweeps(server, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(SPEC))
    sweep_id = json.loads(server.cli("submit", tmp_path / "s.json", "--watch", "--json").stdout)["id"]
    assert "10 finished" in server.cli("add-seeds", sweep_id, "--seed", 99, "--watch").stdout
    assert "phase 1 regret" in server.cli("table", sweep_id, "--measure", "phase_1_regret").stdout
    assert sweep_id in server.cli("sweeps").stdout
    refused = server.cli("retry", sweep_id)
    assert (refused.returncode, "none of its runs has failed" in refused.stderr) == (2, True)


def test_retry_takes_only_the_failed_and_resume_only_the_paused(database_url):
    database = Database(database_url)
    migrate(database)
    with database.write() as connection:
        sweep_id = sweeps.add(connection, Sweep.parse(small_world() | {"sweep": {"seeds": 2}}), "owner")
        first = Queue("w", Abilities({"world": 1}, {"elude": 1}), 60).claim(connection, "w/0")
        leases.fail(connection, leases.Lease(first.id, first.fence), "out of memory")

        def after(*actions):
            for action in actions:
                sweeps.apply(connection, action, sweep_id)
            return list(connection.scalars(select(runs.c.status).order_by(runs.c.position)))

        assert after("pause", "resume") == ["failed", "queued"]
        assert after("pause", "retry") == ["queued", "paused"]
        assert after("cancel") == ["cancelled", "cancelled"]
        with pytest.raises(Conflict):
            after("retry")
    with database.write() as connection:
        sweeps.plan_seeds(database, sweep_id, Seeds(seeds=1))(connection)
    assert StoredSweep.get(database, sweep_id).progress["counts"] == {"cancelled": 2, "queued": 1}
    database.engine.dispose()


def test_eight_slots_on_three_by_three_by_ten_make_exactly_ninety_runs(tmp_path, redis_server, postgres_url):
    grid = {"learner.restart_every": [2, 3, 5], "learner.inertia": [0.5, 0.8, 1]}
    spec = small_world(20) | {"sweep": {"grid": grid, "seeds": 10}}
    local = elude.run(spec).to_dict()
    with Cluster(tmp_path, redis_server.url, postgres_url, arguments=()) as cluster:
        sweep = cluster.server.post("/api/sweeps", spec)
        assert "worker" in sweep["waiting"]
        cluster.server.post(f"/api/sweeps/{sweep['id']}/pause")
        cluster.scale(2, slots=4)
        cluster.server.post(f"/api/sweeps/{sweep['id']}/resume")
        sweep = ended(cluster.server, sweep["id"])
        assert len(cluster.server.get("/api/runs", limit=1000)) == 90
        assert (sweep["counts"], digests(sweep), sweep["table"]) == ({"finished": 90}, digests(local), local["table"])
        assert cluster.server.get(f"/api/sweeps/{sweep['id']}/curves")["curves"][8]["n"] == [10, 10]
        wait_for(lambda: cluster.logs().count("finished after") >= 90)
        assert sorted(re.findall(r"run (\w+) finished after", cluster.logs())) == sorted(sweep["runs"])


def test_a_stored_sweep_ranks_only_cells_of_one_scale(server):
    grid = {"problem.max_moves": [5, 50], "problem.wrap": [True, False]}
    spec = {"problem": {"kind": "maze", "blocks": 4, "runs": 5}, "sweep": {"grid": grid, "seeds": 2}}
    stored = ended(server, server.post("/api/sweeps", spec)["id"])
    assert [{each["a"], each["b"]} for each in stored["comparisons"]] == [{0, 1}, {2, 3}]
    assert "maze (at most 5 moves) and maze (at most 50 moves)" in stored["verdict"]
    report = server.http.get("/api/compare/report.html", params={"runs": ",".join(stored["runs"])}).text
    assert "On maze (at most 50 moves): " in report
