import csv
import json
import re
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import elude
from elude.core.errors import EludeError, InputError, SpecError
from elude.core.parallel import forking
from elude.learners.pso import Pso
from elude.results import saving
from elude.results.loading import load_result
from elude.running.local import FailedMembersWarning, prepare
from tests.serving import ELUDE, environment, run_cli, wait_for
from tests.specs import endless_world, small_world
from tests.toys import Target, register

SPEC = small_world() | {"sweep": {"grid": {"learner": ["pso", {"inertia": 0.5}]}, "seeds": 3}}


@pytest.fixture(scope="module")
def swept():
    return elude.run(SPEC, threads=2)


@pytest.fixture(scope="module")
def earlier():
    return elude.run(small_world(60))


def test_each_member_replays_alone_whatever_the_cores(swept):
    digests = [member.digest for member in swept.members]
    assert len(set(digests)) == 6
    assert [run.digest for run in swept.runs] == digests
    assert [elude.run(run.spec.to_dict()).digest for run in swept.runs] == digests
    assert [member.digest for member in elude.run(SPEC, threads=1).members] == digests


def test_the_table_and_curves_come_from_the_runs(swept):
    runs = swept.runs_of("learner=pso")
    assert [(run.spec.learner.kind, run.spec.seed) for run in runs] == [("pso", 1), ("pso", 2), ("pso", 3)]
    assert swept.to_pandas()["regret_mean"][0] == pytest.approx(np.mean([run.summary["regret"] for run in runs]))
    assert swept.curves("best")["curves"][0]["mean"] == pytest.approx(np.mean([r.metrics["best"] for r in runs], 0))
    assert {"learner=pso", "learner=(inertia=0.5)"} <= {trace.name for trace in swept.plot().data}
    assert json.loads(json.dumps(swept.to_dict(), allow_nan=False))["status"] == "finished"


def test_cells_are_chosen_singly_or_by_any_collection(swept):
    for cells in (0, "learner=pso", ["learner=pso"], np.array([0, 0])[:1]):
        assert json.dumps([curve["cell"] for curve in swept.curves(cells=cells)["curves"]]) == "[0]"
    assert len(swept.curves(cells=np.arange(2))["curves"]) == 2


@pytest.mark.parametrize("threads", [1, 2])
def test_a_failing_member_leaves_the_others_to_finish(monkeypatch, tmp_path, threads):
    class Fragile(Pso):
        kind = "fragile"

        def ask(self):
            assert self.settings.inertia < 1, "too fast"
            return super().ask()

    register(monkeypatch, Fragile)
    spec = small_world(learner={"kind": "fragile"}) | {"sweep": {"grid": {"learner.inertia": [1, 0.5]}, "seeds": 2}}
    with pytest.warns(FailedMembersWarning, match="2 of 4 runs failed.*too fast"):
        result = elude.run(spec, threads=threads, out=tmp_path)
    assert (result.status, len(result.runs)) == ("failed", 2)
    assert [(row["n"], row["failed"]) for row in result.table] == [(0, 2), (2, 0)]
    assert load_result(tmp_path).to_dict() == result.to_dict()
    bundled = load_result(result.export(tmp_path / "sweep.zip"))
    assert (bundled.table, bundled.members[0].error) == (result.table, result.members[0].error)


CRASHING = """
import ctypes, os, sys
from elude.learners.pso import Pso

class Crashing(Pso):
    kind = "crashing"

    def ask(self):
        if self.settings.social == 2:
            ctypes.string_at(0)
        {3: lambda: os._exit(0), 4: lambda: os.kill(os.getpid(), 9), 5: sys.exit}.get(self.settings.social, int)()
        return super().ask()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="members run in processes only on Linux")
@pytest.mark.parametrize("threads", [1, 2])
def test_a_crash_fails_its_own_run_alone(tmp_path, threads):
    (tmp_path / "crashing.py").write_text(CRASHING)
    spec = small_world(learner={"kind": "crashing"}) | {"sweep": {"grid": {"learner.social": [2, 3, 1, 4, 5]}}}
    (tmp_path / "s.json").write_text(json.dumps(spec))
    done = run_cli("run", "s.json", "--plugin", "crashing.py", "--json", "--threads", threads, cwd=tmp_path)
    fault, left, sound, killed, exited = json.loads(done.stdout)["members"]
    assert (done.returncode, sound["digest"]) == (1, elude.run(small_world(learner={"kind": "pso"})).digest)
    assert re.search(r"crashed: Segmentation fault.*crashing.py, line 10", fault["error"])
    for member, words in ((left, "exited with status 0"), (killed, "was killed"), (exited, "SystemExit")):
        assert words in member["error"]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_full_disk_ends_a_sweep_and_is_not_called_bad_input(monkeypatch, threads):
    monkeypatch.setattr(forking, "is_safe", lambda **_: True)  # so that the children are patched too
    monkeypatch.setattr(saving, "_write", lambda *_: Path("/dev/full").write_bytes(b"x"))
    with pytest.raises(EludeError, match="No space left") as caught:
        elude.run(SPEC, threads=threads)
    assert not isinstance(caught.value, InputError)


def test_fitness_near_the_largest_float_gives_a_table_and_no_warning(monkeypatch):
    class Vast(Target):
        kind, fitness_range = "vast", None

        def evaluate(self, batch):
            return np.full(len(batch), 1.5e308)

    register(monkeypatch, Vast)
    phases = [{"target": 0, "iterations": 200}]
    with warnings.catch_warnings(action="error"):
        spec = {"problem": {"kind": "vast", "phases": phases}, "learner": "pso", "sweep": {"seeds": 2}}
        result = elude.run(spec, threads=1)
        assert result.table[0]["measures"]["final"]["mean"] == result.curves()["curves"][0]["mean"][0] == 1.5e308


def test_the_command_prints_and_saves_a_sweep(swept, tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps(SPEC))
    done = run_cli("run", tmp_path / "sweep.json", "--out", tmp_path / "out")
    assert (done.returncode, swept.verdict in done.stdout) == (0, True), done.stderr
    saved = json.loads((tmp_path / "out/sweep.json").read_text())
    assert saved == json.loads(json.dumps(swept.to_dict()))
    assert load_result(tmp_path / f"out/runs/{saved['runs'][0]}.npz").digest == saved["members"][0]["digest"]
    with (tmp_path / "out/table.csv").open() as file:
        assert [float(row["regret_mean"]) for row in csv.DictReader(file)] == list(swept.to_pandas()["regret_mean"])


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="members run in processes only on Linux")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_stopped_sweep(tmp_path, how):
    (tmp_path / "s.json").write_text(json.dumps(endless_world() | {"sweep": {"seeds": 9}}))
    command = [*ELUDE, "run", tmp_path / "s.json", "--threads", "2"]
    with subprocess.Popen(command, env=environment(TMPDIR=tmp_path), stderr=subprocess.PIPE, text=True) as process:
        try:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            wait_for(lambda: len(children.read_text().split()) == 2)
            process.send_signal(how)
            # The pipe closes only when the children, which share it, are gone too.
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def archive_from(runs):
    return small_world(learner={"archive": {"from_runs": runs}})


def test_an_archive_starts_from_chosen_moments_of_earlier_runs(earlier):
    spec = prepare(archive_from([earlier, {"run": earlier, "phase": 1}, {"run": earlier, "iteration": 22}]))
    held_out = earlier.metrics["held_out"]
    moments = [max(options, key=lambda n: (held_out[n - 1], n)) for options in ((40, 50, 60), (10, 20, 30), (20,))]
    archive = spec.to_dict()["learner"]["archive"]
    assert archive["strategies"] == [earlier.strategies[moment].tolist() for moment in moments]
    assert "from_runs" not in archive


def test_saved_results_are_found_beside_the_spec_and_can_be_an_axis(earlier, tmp_path):
    elude.run(earlier.spec, out=tmp_path / "first")
    earlier.export(tmp_path / "second.zip")
    grid = {"learner.archive.from_runs": [[], "first", ["second.zip", {"run": "first", "phase": 1}]]}
    (tmp_path / "s.json").write_text(json.dumps(small_world() | {"sweep": {"grid": grid}}))
    archives = [cell.spec.learner_settings.archive.strategies for cell in prepare(tmp_path / "s.json").cells]
    assert (list(map(len, archives)), archives[1][0]) == ([0, 1, 2], archives[2][0])
    again = load_result(tmp_path / "first")
    assert (again.digest, again.events, again.summary) == (earlier.digest, earlier.events, earlier.summary)


def test_a_bad_reference_is_explained(earlier):
    for reference, words in (
        ("no-such-folder", "cannot read"),
        (__file__, "not a bundle"),
        ({"run": earlier, "phase": 3}, "up to phase 2"),
        ({"run": earlier, "iteration": 61}, "only 60 iterations"),
        (elude.run(small_world(4)), "no strategy"),
    ):
        with pytest.raises(SpecError, match=f"learner.archive, from_runs item 1: .*{words}"):
            prepare(archive_from([reference]))
