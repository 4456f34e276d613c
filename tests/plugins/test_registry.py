import json
import sys

import numpy as np
import pytest

import elude
from elude import kinds
from elude.core.errors import EludeError, InputError, SpecError
from elude.core.registry import MissingKind, Registry
from elude.plugins import load_files
from tests.plugins.specs import FAULTY, line_of, shaky
from tests.serving import run_cli

BOWL = """import elude
class Bowl(elude.Problem):
    kind = "bowl"
    class Settings(elude.Settings):
        iterations: int = 3
    def bounds(self): return [0], [1]
    def evaluate(self, batch): return batch.candidates[:, 0]
"""


def plugin(folder, text, name="mine.py"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("kind", ["this", "this:s", "elude.peaks.problem:MovingPeaks", str(FAULTY)])
def test_a_spec_causes_no_import(kind):
    before = set(sys.modules)
    with pytest.raises(MissingKind, match="is installed here"):
        elude.Spec.parse({"problem": kind})
    assert not {name for name in set(sys.modules) - before if name.startswith(("this", "elude_plugin"))}


def test_a_file_may_use_its_neighbours_and_build_on_installed_kinds(tmp_path):
    plugin(tmp_path, BOWL, "neighbouring_bowl.py")
    text = "from neighbouring_bowl import Bowl\nfrom elude.learners.pso import Pso\nclass Mine(Pso):\n  kind = 'mine'"
    load_files([path := plugin(tmp_path, text), path])
    assert elude.run({"problem": "bowl", "learner": "mine"}).iteration == 3
    assert (kinds.learners.origin("mine"), kinds.learners.origin("pso")) == (str(path), "built in")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (\n", r"SyntaxError: .*mine.py, line 1"),
        ("\nimport not_there", r"No module named 'not_there' \(.*mine.py, line 2"),
        (BOWL + "elude.run({'problem': 'bowl'})", "put that under `if __name__"),
        (BOWL.replace('"bowl"', '"world"'), r"already a problem 'world' \(built in\)"),
        (BOWL.replace('"bowl"', '"My Bowl"'), "needs a name of lower-case letters"),
        (BOWL.replace("kind =", "name ="), "needs a name"),
        (BOWL.replace("def bounds", "def limits"), "Bowl must define bounds"),
        (BOWL.replace("iterations", "steps"), "Bowl needs a length"),
        (BOWL.replace("(elude.Settings)", ""), "must be a subclass of elude.Settings"),
    ],
)
def test_a_faulty_file_is_explained_and_leaves_nothing_behind(tmp_path, text, message):
    names = kinds.problems.names()
    with pytest.raises(InputError, match=message):
        load_files([plugin(tmp_path, text)])
    assert kinds.problems.names() == names


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py does not exist"):
        load_files([tmp_path / "absent.py"])


def test_packages_cannot_shadow_or_break_other_kinds(tmp_path):
    entries = {
        "one": "moving-peaks = json:loads\ntwice = json:loads\nbroken = not_there:X",
        "two": "twice = json:dumps",
    }
    for name, lines in entries.items():
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[elude.problems]\n{lines}\n")
    sys.path.insert(0, str(tmp_path))
    registry = Registry("problem", elude.Problem)
    assert registry.get("moving-peaks") is kinds.problems.get("moving-peaks")
    with pytest.raises(SpecError, match=r"both \w+ and \w+ offer it"):
        registry.get("twice")
    with pytest.raises(SpecError, match="No module named 'not_there'"):
        registry.get("broken")
    assert {"twice", "broken"} <= set(registry.names()) - set(registry.usable())


@pytest.mark.parametrize("learner", ["elude", "pso", "mqso", "recall"])
def test_invalid_fitness_is_counted_and_never_best(learner):
    load_files([FAULTY])
    result = elude.run(shaky(how="nan", learner=learner))
    assert result.summary["invalid"] == result.metrics["invalid"].sum() > 0
    assert (result.metrics["best"] <= 0).all()
    assert -0.5 <= result.strategies[20][0] <= 2
    json.dumps(result.events, allow_nan=False)


def test_a_plain_function_is_enough():
    result = elude.maximize(lambda x: -1e6 - ((x - [1, 250]) ** 2).sum(), [(-5, 5), (200, 300)], seed=1)
    assert result.strategies[200] == pytest.approx([1, 250], abs=0.2)


def test_a_function_gets_what_it_asks_for_and_can_be_swept():
    @elude.fitness([(0, 1)])
    def moving_target(x, iteration, rng):
        x -= iteration / 20
        return -abs(x[0]) + rng.normal(0, 0.001)

    spec = {"seed": 1, "problem": {"kind": "moving-target", "iterations": 20}, "learner": "mqso"}
    result = elude.run(spec)
    assert result.strategies[20] > 0.9
    assert elude.run(spec | {"sweep": {"seeds": 2}}).runs[0].digest == result.digest
    assert moving_target(np.zeros(1), 0, np.random.default_rng(0)) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("bounds", [(-5, 5), [(1, 0)], [(0, np.inf)], [], [(0, 1), (0,)], "wide"])
def test_bad_bounds_are_explained(bounds):
    with pytest.raises(InputError, match=r"\(low, high\) pair"):
        elude.maximize(sum, bounds)


@pytest.mark.parametrize("answer", [None, "1", [1.0, 2.0]])
def test_a_function_must_return_a_number(answer):
    with pytest.raises(EludeError, match="must return one number"):
        elude.maximize(lambda _: answer, [(0, 1)])


def test_the_command_line_points_at_the_line(tmp_path):
    spec = plugin(tmp_path, json.dumps(shaky("evaluate")), "spec.json")
    done = run_cli("run", spec, "--plugin", FAULTY)
    message = f"elude: ZeroDivisionError: division by zero ({line_of('raise')})"
    assert (done.returncode, done.stderr.splitlines()) == (1, ["a plug-in may print", message])


CHATTY = """
import os
import pydantic
import elude

print("loading")

class Tilt(pydantic.BaseModel):
    angle: float = 1

class Chatty(elude.Problem):
    kind = "chatty"

    class Settings(pydantic.BaseModel):
        iterations: int = 2
        tilt: Tilt = Tilt()

    def bounds(self):
        return [0], [1]

    def evaluate(self, batch):
        os.write(1, b"as compiled code prints")
        return batch.candidates[:, 0] * self.settings.tilt.angle
"""


def test_a_plain_pydantic_model_refuses_misspelt_settings_too(tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY)
    load_files([tmp_path / "chatty.py"])
    for axis, meant in (("problem.iteratoins", "iterations"), ("problem.tilt.angel", "angle")):
        with pytest.raises(SpecError, match=f"did you mean '{meant}'"):
            elude.run({"problem": "chatty", "sweep": {"grid": {axis: [1, 2]}}})
    spec = elude.Spec.parse({"problem": {"kind": "chatty", "tilt": {"angle": 2}}})
    assert elude.Spec.parse(spec.to_dict()).problem.settings.tilt.angle == 2


def test_what_a_plug_in_prints_stays_out_of_a_commands_json(tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY)
    (tmp_path / "spec.yaml").write_text("{problem: chatty, learner: guesser}")
    for command in (["run", tmp_path / "spec.yaml"], ["kinds"]):
        done = run_cli(*command, "--json", "--plugin", tmp_path / "chatty.py", "--plugin", FAULTY)
        assert (bool(json.loads(done.stdout)), "loading" in done.stderr) == (True, True)
