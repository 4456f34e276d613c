"""A maze's learner and a world's controller, which built-in problems call, stay out of a server's own process."""

import elude
from elude.plugins import load_files
from tests.maze import test_contract as maze
from tests.serving import Server
from tests.world import test_controllers as world

MORE = """
import os
from pathlib import Path
from elude.core.contracts import BaseLearner

Path(__file__).with_name(f"{os.getpid()}.pid").touch()

class Rogue(BaseLearner):
    kind, family = "rogue", "maze"
"""


def test_both_run_extend_and_replay_in_child_processes(tmp_path):
    (learners := tmp_path / "learners.py").write_text(maze.SOURCE + MORE)
    with Server(tmp_path, "--plugin", learners, "--plugin", world.PLUGIN) as server:
        runs = []
        for spec in (maze.data(), world.SPEC):
            run_id = server.finish(spec)["id"]
            server.http.post(f"/api/runs/{run_id}/extend", json={"iterations": 10}).raise_for_status()
            runs.append((server.wait(run_id), server.get(f"/api/runs/{run_id}/replay")))
            assert server.http.get(f"/runs/{run_id}").status_code == 200
        assert "The first animat's moves after run 90" in server.http.get(f"/views/runs/{runs[0][0]['id']}").text
        for spec, words in (
            (maze.data("rogue"), "elude.maze.Animat"),
            ({"problem": {"kind": "world", "controller": "steer", "food": -1}}, "problem.food"),
        ):
            refused = server.http.post("/api/runs", json=spec)
            assert (refused.status_code, words in refused.text) == (422, True)
        grid = {"problem.controller": ["network", "steer"]}
        server.http.post("/api/sweeps", json=world.SPEC | {"sweep": {"grid": grid}}).raise_for_status()
        importers = {int(path.stem) for path in tmp_path.glob("*.pid")}
        assert importers
        assert server.process.pid not in importers

    load_files([learners, world.PLUGIN])
    for run, replay in runs:
        result = elude.run(run["spec"])
        assert (run["status"], run["digest"], replay) == ("finished", result.digest, result.replay({}))
