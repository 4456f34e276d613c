"""The paper's central claims, in its own world, over a few seeds."""

from functools import cache

import numpy as np
import pytest

import elude
from elude.figures.archive import archive_entries
from tests.specs import small_world

SEEDS = (0, 1, 2)


def run(learner, seed, *phases):
    problem = {"kind": "world", "phases": [{"tasks": [task], "iterations": length} for task, length in phases]}
    return elude.run({"seed": seed, "problem": problem, "learner": learner}, threads=1)


@cache
def grazing_then_hunting(kind):
    return [run({"kind": kind}, seed, ("grazing", 200), ("hunting", 400)) for seed in SEEDS]


def level(results, last):
    return np.median([result.metrics["best"][last - 30 : last].mean() for result in results])


def test_plain_pso_fails_after_a_change_and_elude_recovers_untold():
    plain, ours = grazing_then_hunting("pso"), grazing_then_hunting("elude")
    assert min(level(plain, 200), level(ours, 200)) > 0.8
    assert level(plain, 600) < 0.4
    assert level(ours, 600) > 0.7


def test_the_archive_recovers_a_known_phase_faster():
    hunter = max(grazing_then_hunting("elude"), key=lambda result: result.metrics["held_out"][-1]).strategies[600]

    def recovery(archive):
        results = [run({"archive": archive}, seed, ("grazing", 50), ("hunting", 30)) for seed in SEEDS]
        return [result.summary["phases"][1]["recovery"] for result in results]

    knowing = recovery({"strategies": [hunter.tolist()]})
    assert None not in knowing
    assert max(knowing) <= 20
    assert all(time is None or time > max(knowing) for time in recovery({"slots": 0}))


def test_an_entry_stored_after_a_change_belongs_to_the_task_that_it_was_learned_on():
    result = run("elude", 1, ("grazing", 298), ("hunting", 50))
    (entry,) = archive_entries(result.events, result.spec.problem.spans, 348)
    assert (entry.stored, entry.origin) == (300, "grazing")
    replay = result.spec.problem.replay(result, {"entry": "1"})
    assert (replay["label"], replay["fitness"] > 0.7) == ("grazing", True)
    assert result.metrics["best"][replay["iteration"] - 1] == entry.fitness


@pytest.mark.parametrize("learner", [{"kind": "elude"}, {"kind": "pso"}, {"kind": "pso", "informed": True}])
@pytest.mark.parametrize(
    ("world", "particles"), [({"agents": 1}, 32), ({"food": 0}, 17), ({"agents": 1, "food": 0, "carnivores": 0}, 9)]
)
def test_edge_cases_run_properly(learner, world, particles):
    result = elude.run(small_world(40, learner=learner | {"particles": particles}, **world))
    assert result.iteration == 40
    assert all(np.isfinite(values).all() for name, values in result.metrics.items() if name != "held_out")
    assert 0 <= result.summary["regret"] <= 1


def test_fitness_that_is_all_zero_is_pointed_out():
    result = elude.run(small_world(40, food=0, carnivores=0))
    assert not result.metrics["best"].any()
    assert (result.metrics["speed_limit_1"] == 1).all()
    assert result.summary["regret"] == 1
    assert "calibrate" in " ".join(result.summary["warnings"])
