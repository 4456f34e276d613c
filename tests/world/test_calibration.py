import json

import numpy as np
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

import elude
from elude.core.errors import InputError
from elude.world.calibration import calibrate
from elude_cli.main import build

RICH = {"size": 20, "agents": 4, "food": 60, "steps": 50}


def command(*arguments):
    return CliRunner().invoke(build(), ["calibrate", *map(str, arguments)], catch_exceptions=False).stdout


def grazing(**settings):
    problem = {"kind": "world", "phases": [{"tasks": "grazing", "iterations": 40}]} | settings
    return elude.run({"seed": 0, "problem": problem})


@pytest.fixture
def spec(tmp_path):
    phases = [{"tasks": "grazing"}, {"tasks": "grazing", "world": {"food": 0}}]
    (path := tmp_path / "spec.json").write_text(json.dumps({"problem": {"kind": "world", "phases": phases} | RICH}))
    return path


def test_pasting_the_output_gives_a_saturated_world_a_scale(spec):
    assert "elude calibrate" in grazing(**RICH).summary["warnings"][0]
    pasted = YAML(typ="safe").load(command(spec, "--iterations", 40))
    assert pasted["normalisers"].keys() == {"food", "collisions", "deaths", "credits", "travel"}
    result = grazing(**RICH, **pasted)
    assert not result.summary["warnings"]
    assert result.metrics["mean"][0] < 0.4
    assert result.summary["final"] > 0.6


def test_the_table_shows_trained_strategies_and_is_repeatable():
    found = calibrate(elude.World(**RICH), "grazing + survival", iterations=40, threads=1)
    food, deaths = found.table
    assert 2 * food["random"] < food["minimum"] <= food["median"] <= food["maximum"]
    assert found.normalisers["food"] == pytest.approx(food["median"], rel=0.005)
    assert deaths["mean"] < deaths["random"] < found.normalisers["deaths"]
    assert found == calibrate(elude.World(**RICH), "grazing + survival", iterations=np.int64(40), threads=2)


def test_the_papers_world_keeps_the_papers_limit_on_deaths():
    assert calibrate(tasks="survival", iterations=10).normalisers == {"deaths": 300}


def test_a_phase_in_which_nothing_can_be_scored_says_so(spec):
    found = json.loads(command(spec, "--phase", 2, "--tasks", "grazing", "--iterations", 10, "--json"))
    assert found["normalisers"] == {}
    assert "No strategy had any food" in found["warnings"][0]


def test_bad_input_is_explained(spec):
    with pytest.raises(InputError, match="the spec lists 2"):
        command(spec, "--phase", 3)
    spec.write_text("problem: moving-peaks")
    with pytest.raises(InputError, match="only a 'world' problem"):
        command(spec)
