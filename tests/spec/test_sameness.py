"""Stored runs whose settings differ only by dust or by spelling are runs of the same settings."""

import elude
from elude.spec.labels import differing_settings
from elude.statistics.grouping import group_runs
from tests.specs import small_world


def test_dust_makes_no_group_of_its_own():
    learners = [{"inertia": 0.3}, {"inertia": 0.1 + 0.2, "social": 1.0}, {"inertia": 0.4}]
    groups = group_runs(elude.run(small_world(2, seed=seed, learner=each)) for seed, each in enumerate(learners))
    assert [(group.label, len(group.members)) for group in groups] == [("inertia=0.3", 2), ("inertia=0.4", 1)]


def test_a_map_is_the_same_however_it_was_saved():
    maps = [".F\n..", ".F\r\n..\r\n", "0,9\n0,0", ".F\n.O"]
    problems = [{"kind": "maze", "map": text, "blocks": 1, "runs": 2} for text in maps]
    runs = [elude.run({"seed": seed, "problem": problem}) for seed, problem in enumerate(problems)]
    assert sorted(len(group.members) for group in group_runs(runs)) == [1, 3]
    assert differing_settings([run.spec.to_dict() for run in runs[:2]]) == [{}, {}]
