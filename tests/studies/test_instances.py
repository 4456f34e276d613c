from dataclasses import replace

import pytest

import elude
from elude.core.charts import Measure
from elude.core.errors import SpecError
from elude.spec.description import Run
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep
from elude.statistics.instances import places_in_sweep
from tests.studies.cells import STUDY


def places(**block):
    sweep = Sweep.parse({"problem": "world", "sweep": block})
    cells = sweep.cells
    return places_in_sweep(sweep.to_dict(), [cell.settings for cell in cells], lambda at: cells[at].stored(0))


def test_the_problems_axes_make_an_instance():
    found = places(grid={"problem.food": [3, 9], "learner": ["pso", "elude"]})
    assert found == [("food=3", "pso"), ("food=3", "elude"), ("food=9", "pso"), ("food=9", "elude")]


def test_with_one_learner_problems_are_compared():
    assert places(grid={"problem.food": [3, 9], "learner": ["pso"]}) == [("world", "food=3"), ("world", "food=9")]


@pytest.mark.parametrize(
    ("instance", "last"),
    [
        ("problem.food", ("food=9", "hidden=4")),
        ([], ("world", "food=9, hidden=4")),
        (None, ("world", "food=9, hidden=4")),
    ],
)
def test_a_spec_says_which_axes_make_an_instance(instance, last):
    assert places(grid={"problem.food": [3, 9], "problem.hidden": [2, 4]}, instance=instance)[-1] == last


@pytest.mark.parametrize(
    ("path", "words"), [("problem.fod", "did you mean 'problem.food'"), ("learner.kind", "within")]
)
def test_an_instance_names_axes(path, words):
    with pytest.raises(SpecError, match=f"instance item 1.*{words}"):
        places(grid={"problem.food": [3, 9], "learner": ["pso", "elude"]}, instance=[path])


def test_variants_are_instances_or_learners_by_what_they_change():
    worlds = [{"name": "poor", "problem.food": 3}, {"name": "rich"}]
    assert places(variants=worlds, grid={"learner": ["pso", "elude"]})[:2] == [("poor", "pso"), ("poor", "elude")]
    learners = [{"name": "plain", "learner": "pso", "problem.food": 30}, {"name": "ours"}]  # 30 is the default
    assert places(variants=learners, grid={"problem.steps": [5, 9]})[:2] == [("steps=5", "plain"), ("steps=9", "plain")]
    both = [{"problem.food": food, "learner": kind} for food in (3, 9) for kind in ("pso", "elude")]
    assert places(variants=both) == places(grid={"problem.food": [3, 9], "learner": ["pso", "elude"]})


@pytest.fixture(scope="module")
def study():
    return elude.run(STUDY, threads=1)


def test_any_runs_are_compared_as_their_sweep_is(study):
    def ranks(result):
        return {(row["instance"], row["learner"]): row["rank"] for row in result.table}

    compared = elude.compare(study.runs)
    assert ranks(compared) == ranks(study)
    assert [each["pairs"] for each in compared.comparisons] == [2, 2]
    assert len(elude.compare(study.runs, instance=[]).comparisons) == 6


def imported(like, instance, name="cma"):
    blocks = {"problem": {"kind": "imported", "instance": instance}, "learner": {"kind": "imported", "name": name}}
    about = replace(like.description, scale="unknown", measures=[Measure("offline_error", "x", 0.0, "higher")])
    spec, versions = Spec.stored(like.spec.to_dict() | blocks), {"problem": 1, "learner": 1}
    return Run(spec, like.metrics, [], versions=versions, stored_summary={}, stored_description=about)


@pytest.mark.parametrize("instance", ["shift=3", "3", "Shift = 3, peaks=10"])
def test_another_tools_runs_join_the_instance_that_they_name(study, instance):
    runs = list(study.runs)
    row = elude.compare([*runs, imported(runs[0], instance, "pso")]).table[-1]
    assert (row["instance"], row["learner"], row["rank"]) == ("shift=3", "pso (imported)", 1)


def test_an_instance_that_could_be_several_of_ours_joins_none(study):
    runs = list(study.runs)
    row = elude.compare([*runs, imported(runs[0], "peaks=10")]).table[-1]
    assert (row["instance"], row["rank"]) == ("peaks=10", None)


def test_stated_instances_stay_apart_even_with_one_learner(study):
    found = elude.compare([imported(run, name) for name in ("F1", "F2") for run in study.runs_of(0)])
    assert ([row["instance"] for row in found.table], found.comparisons) == (["F1", "F2"], [])
