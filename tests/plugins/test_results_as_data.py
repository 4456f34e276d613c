"""A server shows what a plug-in made after that plug-in has changed or gone, and never mixes two versions of a kind."""

import pytest
from sqlalchemy import update

from elude_api.client import Client
from elude_store import tables
from elude_store.database import Database
from tests.serving import Server, wait_for
from tests.specs import small_world

BOWL = """
import elude

class Bowl(elude.Problem):
    kind = "bowl"
    fitness_range = (-3, 0)

    class Settings(elude.Settings):
        iterations: int = 20
        depth: float = 1

    def bounds(self):
        return [-1, -1], [1, 1]

    def evaluate(self, batch):
        return -self.settings.depth * (batch.candidates**2).sum(axis=1)

    def measures(self, summary):
        return [elude.Measure("own", "own measure", summary["final"], "higher")]

    def pictures(self, record):
        return {"sketch": {"data": [{"x": [1], "y": [2]}], "layout": {"title": {"text": "A sketch"}}}}

    def tables(self, record):
        return {"corners": {"x": [-1, 1]}}
"""
SPEC = {"problem": {"kind": "bowl"}, "learner": "pso"}


def shown(server, runs, sweep):
    ids = {"runs": ",".join(runs)}
    views = server.get(f"/views/runs/{runs[0]}"), server.get("/views/compare", **ids)
    pages = [f"/runs/{runs[0]}", "/", f"/sweeps/{sweep}", f"/api/runs/{runs[0]}/report.html"]
    assert [server.http.get(page).status_code for page in pages] == [200] * len(pages)
    return {
        "summary": server.get(f"/api/runs/{runs[0]}")["summary"],
        "figures": [view["figures"] for view in views],
        "ranked by": "own measure" in views[1]["html"],
        "table": server.http.get(f"/api/runs/{runs[0]}/tables/corners.csv").text,
        "verdict": server.get(f"/api/sweeps/{sweep}")["verdict"],
        "curves": server.get(f"/api/sweeps/{sweep}/curves"),
    }


def test_results_outlive_their_plug_in(tmp_path):
    (plugin := tmp_path / "bowl.py").write_text(BOWL)
    author, colleague = Server(tmp_path, "--plugin", plugin), Server(tmp_path / "colleague")
    with author, Client(author.url, author.token) as client:
        runs = [author.finish(SPEC | {"seed": seed})["id"] for seed in (1, 2)]
        sweep = client.submit(SPEC | {"sweep": {"grid": {"problem.depth": [0.5, 1]}, "seeds": 2}})
        wait_for(lambda: author.get(f"/api/sweeps/{sweep}")["status"] == "finished")
        before = shown(author, runs, sweep)
        assert (before["ranked by"], before["table"]) == (True, "x\n-1\n1\n")
        assert "sketch" in [figure["name"] for figure in before["figures"][0]]

    plugin.write_text(BOWL.replace("depth", "steepness"))
    with author, Client(author.url, author.token) as client:
        assert shown(author, runs, sweep) == before
        assert "has changed" in author.http.post(f"/api/runs/{runs[0]}/extend", json={"iterations": 5}).text
        client.export(runs, tmp_path / "runs.zip")

    colleague.folder.mkdir()
    with colleague, Client(colleague.url, colleague.token) as client:
        client.import_bundle(tmp_path / "runs.zip")
        assert colleague.get(f"/views/runs/{runs[0]}")["figures"] == before["figures"][0]
        assert client.result(runs[0]).to_pandas("corners")["x"].tolist() == [-1, 1]
        assert "no problem 'bowl'" in colleague.http.post(f"/api/runs/{runs[0]}/extend", json={"iterations": 5}).text


@pytest.mark.parametrize("role", ["problem", "learner"])
def test_another_version_of_one_kind_stops_only_its_own_runs(server, role):
    earlier, present = (server.finish(small_world(10, seed))["id"] for seed in (1, 2))
    database = Database(f"sqlite:///{server.folder / 'data' / 'elude.db'}")
    with database.write() as connection:
        connection.execute(update(tables.runs).where(tables.runs.c.id == earlier).values({f"{role}_version": 0}))

    assert server.get(f"/api/runs/{earlier}")["versions"] == {"problem": 1, "learner": 1, role: 0}
    refused = server.http.post(f"/api/runs/{earlier}/extend", json={"iterations": 5})
    assert (refused.status_code, f"version 0 of the {role}" in refused.text) == (409, True)
    assert "kind_version" in server.get("/views/compare", runs=f"{earlier},{present}")["html"]
    server.post(f"/api/runs/{present}/extend", {"iterations": 5})
    assert server.wait(present)["iteration"] == 15
