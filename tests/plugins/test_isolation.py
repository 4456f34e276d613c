import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import elude
from elude import kinds
from elude.core.batch import Scores
from elude.core.errors import InputError, SpecError
from elude.core.evaluator import Evaluator
from elude.core.metrics import as_columns, digest_of
from elude.core.search.experiment import SearchExperiment
from elude.core.state import pack, unpack
from elude.plugins import PluginError, guarded_experiment, isolate, load_files
from elude.plugins.isolation import hosted
from elude.plugins.isolation.children import PluginChild, pool
from elude.running.job import drive
from tests.plugins.specs import FAULTY, guesser, line_of, shaky
from tests.serving import environment, wait_for


@pytest.fixture(autouse=True)
def isolated(untouched_registries):
    isolate()
    load_files([FAULTY])


class Sharing(Evaluator):
    """Scores a batch in shares, as fan-out does."""

    shares = 0

    def evaluate(self, problem, batch):
        shares = batch.split(2)
        self.shares += len(shares)
        return Scores.join([problem.score(share) for share in shares])


def run_in_slices(data, evaluator):
    spec, saved, rows = elude.Spec.parse(data), None, []
    while True:
        with guarded_experiment(spec) as experiment:
            if saved:
                experiment.restore(unpack(saved))
            if experiment.finished:
                return digest_of(as_columns(experiment.columns, rows))
            rows.append(experiment.advance(evaluator, 0).rows)
            saved = pack(experiment.save())


def test_a_guarded_run_equals_a_plain_one_in_slices_and_shares():
    data, sharing = shaky(learner="pso"), Sharing()
    digests = {run_in_slices(data, Evaluator()), run_in_slices(data, sharing)}
    isolate(False)
    assert digests == {elude.run(data).digest}
    assert sharing.shares >= 40


def test_built_in_kinds_stay_in_this_process():
    with guarded_experiment(elude.Spec.parse({"problem": "moving-peaks"})) as experiment:
        assert type(experiment) is SearchExperiment


def test_hooks_run_in_a_reused_child_and_give_plain_values():
    spec = elude.Spec.parse(shaky())
    result = drive(spec, Evaluator())
    assert (result.summary["rows"], result.summary["unknown"]) == (20, None)
    assert os.getpid() != result.summary["process"] == spec.problem.summarize(result)["process"]
    assert [chart.name for chart in spec.problem.charts(spec)][:2] == ["fitness", "counts"]
    assert spec.problem.measures(result.summary)[0].value == result.summary["final"]
    assert spec.extended(5).problem.iterations == 25


def test_a_child_that_died_while_idle_is_replaced():
    result = drive(elude.Spec.parse(shaky()), Evaluator())
    process = result.summary["process"]
    os.kill(process, signal.SIGKILL)
    os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
    assert result.spec.problem.summarize(result)["process"] != process


def test_a_child_whose_question_goes_unanswered_ends_quietly(capfd):
    def hang_up(_):
        child._connection.close()
        child._process.wait()

    child, recipe = PluginChild("a problem"), hosted.recipe_of(elude.Spec.parse(shaky()).problem)
    with pytest.raises(PluginError):
        child.call(hosted.problem_hook, recipe, "summarize", limit=120, answer=hang_up)
    assert "Traceback" not in capfd.readouterr().err


def test_settings_keep_their_messages_and_schema():
    with pytest.raises(SpecError, match=r"problem\.fault\.hov: unknown setting; did you mean 'how'"):
        elude.Spec.parse({"problem": {"kind": "shaky", "fault": {"hov": "hang"}}})
    with pytest.raises(SpecError, match="too many dimensions to guess"):
        elude.Spec.parse({"problem": {"kind": "moving-peaks", "dimensions": 60}, "learner": "guesser"})
    kind = kinds.problems.get("shaky")
    schema = kind.Settings.model_json_schema()
    assert "hang" in schema["properties"]["fault"]["properties"]["how"]["enum"]
    assert "$ref" not in json.dumps(schema)
    assert kind.__doc__ == "A bowl."


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (shaky("evaluate", "raise"), ["ZeroDivisionError: division by zero", line_of("raise")]),
        (shaky("evaluate", "crash"), ["crashed: Segmentation fault", line_of("crash")]),
        (shaky("evaluate", "wrong"), ["one fitness for each of its 8 candidates", "shape (2, 2, 2)"]),
        (guesser("ask", "wrong"), ["learner 'guesser': ask must return shape (at least 1, 5)"]),
    ],
)
def test_a_fault_names_its_cause(data, words):
    with pytest.raises(PluginError) as caught:
        run_in_slices(data, Evaluator())
    assert all(word in str(caught.value) for word in words), caught.value


def test_a_hang_in_a_share_is_stopped_at_its_line(monkeypatch):
    spec = elude.Spec.parse(shaky("evaluate", "hang"))
    with guarded_experiment(spec) as experiment, pytest.raises(PluginError) as caught:
        monkeypatch.setenv("ELUDE_PLUGIN_SECONDS", "1")
        experiment.advance(Sharing(), 60)
    assert f"problem 'shaky' was stopped at its time limit of 1 s ({line_of('hang')})" in str(caught.value)


@pytest.mark.parametrize("data", [shaky("settings", "crash"), guesser("check", "crash")])
def test_a_fault_while_a_spec_is_read_refuses_that_spec(data):
    with pytest.raises(SpecError, match="Segmentation fault") as caught:
        elude.Spec.parse(data)
    assert line_of("crash") in str(caught.value)


def test_a_hook_with_a_wrong_answer_is_refused():
    spec = elude.Spec.parse(shaky("charts", "wrong"))
    with pytest.raises(PluginError, match="charts returned something that it should not"):
        spec.problem.charts(spec)


def test_a_hook_that_hung_is_not_waited_for_again(monkeypatch):
    spec = elude.Spec.parse(shaky("charts", "sleep"))
    for seconds in ("2", "25"):
        monkeypatch.setenv("ELUDE_PLUGIN_SECONDS", seconds)
        with pytest.raises(PluginError, match="time limit of 2 s"):
            spec.problem.charts(spec)


OTHER_SHAPES = """
import numpy as np
import elude
from elude.core.contracts import BaseLearner, BaseProblem, Block, Experiment

@elude.fitness([(0, 1)])
def ramp(x, rng):
    return x[0] + rng.random()

class Counting(Experiment):
    columns = ("count",)
    def advance(self, evaluator, seconds):
        self.iteration += 1
        return Block(self.iteration, np.full((1, 1), 2.0 * self.iteration))

class Idle(BaseLearner):
    kind = family = "idle"

class Count(BaseProblem):
    kind, family, default_learner = "count", "idle", "idle"
    class Settings(elude.Settings):
        iterations: int = 3
    def experiment(self, spec): return Counting(spec)
    def summarize(self, record): return {"total": record.metrics["count"].sum(), "seed": record.spec.seed}
    def measures(self, summary): return []
    def charts(self, spec): return []
"""


def test_functions_and_experiments_of_their_own_work_too(tmp_path):
    (path := tmp_path / "shapes.py").write_text(OTHER_SHAPES)
    load_files([path])
    assert elude.run({"seed": 5, "problem": "count"}).summary == {"total": 12, "seed": 5}
    ramp = {"seed": 5, "problem": {"kind": "ramp", "iterations": 12}, "learner": "guesser"}
    guarded = elude.run(ramp).digest
    isolate(False)
    assert elude.run(ramp).digest == guarded


def test_a_file_that_crashes_on_import_is_refused(tmp_path):
    (path := tmp_path / "bad.py").write_text("import os\nos._exit(3)\n")
    with pytest.raises(InputError, match="exited with status 3"):
        load_files([path])
    assert os.environ["ELUDE_PLUGINS"] == str(FAULTY)


@pytest.mark.parametrize("variable", ["ELUDE_PLUGIN_SECONDS", "ELUDE_PLUGIN_GIGABYTES"])
@pytest.mark.parametrize("text", ["0", "-1", "soon", "nan", "1,5"])
def test_a_bad_limit_is_refused(monkeypatch, variable, text):
    monkeypatch.setenv(variable, text)
    with pytest.raises(InputError, match=f"{variable} must be a number"):
        isolate()


def test_a_plug_in_is_stopped_at_its_memory_limit(monkeypatch):
    monkeypatch.setenv("ELUDE_PLUGIN_GIGABYTES", "2.5")
    monkeypatch.setattr(pool, "_idle", [])
    with pytest.raises(SpecError, match=r"MemoryError.* limited to 2\.5 GB") as caught:
        elude.Spec.parse(shaky("bounds", "hoard"))
    assert line_of("hoard") in str(caught.value)


SERVER = """
import os, sys, elude, elude.plugins
elude.plugins.isolate()
elude.Spec.parse({"problem": "gym"})
result = elude.run({"problem": "shaky", "learner": "guesser"})
assert not [name for name in sys.modules if name.startswith(("elude_plugin_", "gymnasium"))]
print("child", result.summary["process"], flush=True)
os._exit(0)
"""


def test_outside_code_is_never_imported_and_children_end_with_their_parent():
    done = subprocess.run([sys.executable, "-c", SERVER], env=environment(ELUDE_PLUGINS=FAULTY), capture_output=True)
    assert done.returncode == 0, done.stderr
    status = Path(f"/proc/{int(done.stdout.split()[-1])}/cmdline")
    wait_for(lambda: not status.exists() or not status.read_bytes(), what="the child to end")


WITNESS = """
import sys
import elude

@elude.fitness([(0, 1)])
def witness(x):
    return float("elude.learners.kernels.ring" in sys.modules)
"""


def test_our_own_kernels_are_loaded_before_a_plug_ins_clock_starts(tmp_path):
    (path := tmp_path / "witness.py").write_text(WITNESS)
    load_files([path])
    with guarded_experiment(elude.Spec.parse({"problem": "witness", "learner": "elude"})) as experiment:
        assert experiment.advance(Evaluator(), 0).rows[0, experiment.columns.index("best")] == 1
