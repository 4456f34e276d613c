import csv
import gc
import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import elude
from elude import kinds
from elude.errors import InputError, SpecError
from elude.files.saved import load_result, save_result
from elude.learners.pso import Pso
from elude.runs.running import FailedMembersWarning, prepare
from tests.serving import ELUDE, environment, run_cli, wait_for
from tests.specs import endless_world, small_world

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


def test_files_last_as_long_as_any_part_of_the_result():
    runs = elude.run(small_world(2) | {"sweep": {"seeds": 2}}).runs
    gc.collect()
    folder = runs.owner.folder
    assert runs[-1].spec.seed == 2
    del runs
    gc.collect()
    assert not folder.exists()


def test_a_failing_member_leaves_the_others_to_finish(monkeypatch):
    class Fragile(Pso):
        kind = "fragile"

        def ask(self):
            assert self.settings.inertia < 1, "too fast"
            return super().ask()

    monkeypatch.setitem(kinds.learners._added, "fragile", Fragile)
    spec = small_world(learner={"kind": "fragile"}) | {"sweep": {"grid": {"learner.inertia": [1, 0.5]}, "seeds": 2}}
    with pytest.warns(FailedMembersWarning, match="2 of 4 runs failed.*too fast"):
        result = elude.run(spec, threads=2)
    assert (result.status, len(result.runs)) == ("failed", 2)
    assert [(row["n"], row["failed"]) for row in result.table] == [(0, 2), (2, 0)]


def test_the_command_prints_and_saves_a_sweep(swept, tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps(SPEC))
    done = run_cli("run", tmp_path / "sweep.json", "--out", tmp_path / "out")
    assert (done.returncode, swept.verdict in done.stdout) == (0, True), done.stderr
    saved = json.loads((tmp_path / "out/sweep.json").read_text())
    assert saved == json.loads(json.dumps(swept.to_dict()))
    assert load_result(tmp_path / f"out/runs/{saved['runs'][0]}.npz").digest == saved["members"][0]["digest"]
    with pytest.raises(InputError, match="holds a sweep"):
        load_result(tmp_path / "out")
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
    save_result(earlier, tmp_path / "second.npz")
    grid = {"learner.archive.from_runs": [[], "first", ["second.npz", {"run": "first", "phase": 1}]]}
    (tmp_path / "s.json").write_text(json.dumps(small_world() | {"sweep": {"grid": grid}}))
    archives = [cell.spec.learner_settings.archive.strategies for cell in prepare(tmp_path / "s.json").cells]
    assert (list(map(len, archives)), archives[1][0]) == ([0, 1, 2], archives[2][0])
    again = load_result(tmp_path / "first")
    assert (again.digest, again.events, again.summary) == (earlier.digest, earlier.events, earlier.summary)


def test_a_bad_reference_is_explained(earlier):
    for reference, words in (
        ("no-such-folder", "cannot read"),
        (__file__, "not a saved result"),
        ({"run": earlier, "phase": 3}, "up to phase 2"),
        ({"run": earlier, "iteration": 61}, "only 60 iterations"),
        (elude.run(small_world(4)), "no strategy"),
    ):
        with pytest.raises(SpecError, match=f"learner.archive.from_runs.0: .*{words}"):
            prepare(archive_from([reference]))
