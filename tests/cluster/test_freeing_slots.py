"""A slot is freed however long its generation is. These would each take hours."""

from tests.cluster.harness import Cluster, is_running
from tests.serving import wait_for

ENDLESS = {
    "problem": {"kind": "world", "steps": 1_000_000, "worlds": 3},
    "learner": {"kind": "pso", "particles": 10_000},
}
TINY = {"problem": {"kind": "maze", "blocks": 1, "runs": 2}}
NAPPING = """
import os, time
from pathlib import Path
from elude import Problem, Settings

class Nap(Problem):
    kind = "nap"

    class Settings(Settings):
        folder: str
        iterations: int = 5

    def bounds(self):
        return [0], [1]

    def evaluate(self, batch):
        if batch.candidates.tolist() != [[0.5]]:  # with which a helper warms up
            Path(self.settings.folder, str(os.getpid())).touch()
            time.sleep(3600)
        return batch.candidates[:, 0]
"""


def test_slots_are_freed_from_kernels_from_plug_ins_and_from_helping(tmp_path, redis_server):
    (plugin := tmp_path / "nap.py").write_text(NAPPING)
    (naps := tmp_path / "naps").mkdir()

    def sleepers():
        return [path.name for path in naps.iterdir() if is_running(path.name)]

    with Cluster(tmp_path, redis_server.url, arguments=("--plugin", plugin)) as cluster:
        cluster.scale(1, slots=2)
        server = cluster.server
        paused, deleted = (server.submit(ENDLESS | {"fan_out": "off"}) for _ in range(2))
        wait_for(lambda: server.get("/api/workers")["busy"] == 2)
        server.post(f"/api/runs/{paused}/pause")
        server.http.delete(f"/api/runs/{deleted}").raise_for_status()

        helped = server.submit({"problem": {"kind": "nap", "folder": str(naps)}, "learner": "pso", "fan_out": "on"})
        wait_for(lambda: len(sleepers()) == 2, what="a run and its helper")
        server.post(f"/api/runs/{helped}/cancel")
        wait_for(lambda: not sleepers() and server.get("/api/workers")["busy"] == 0, 20)
        server.finish(TINY)
        assert server.get(f"/api/runs/{paused}")["status"] == "paused"
        assert "lost" not in cluster.logs()
