import numpy as np
import pytest

import elude
from elude.core.search.learner import Space
from elude.core.state import pack
from elude.learners.race.learner import Race, RaceSettings
from elude.peaks.problem import ChangingPeaks


def run(problem, seed=1, **learner):
    return elude.run({"seed": seed, "problem": problem, "learner": {"kind": "race", **learner}}, threads=1)


def mean_error(problem, seeds, **learner):
    return np.mean([run(problem, seed, **learner).summary["offline_error"] for seed in range(1001, 1001 + seeds)])


@pytest.mark.parametrize("kind", ["gmpb", "moving-peaks"])
@pytest.mark.parametrize("informed", [True, False])
@pytest.mark.parametrize("change_every", [3, 777])
def test_compiled_rounds_give_the_same_run_as_plain_ones(kind, informed, change_every, monkeypatch):
    problem, taken, take = {"kind": kind, "change_every": change_every, "environments": 9}, [], Race.take_rounds
    monkeypatch.setattr(Race, "take_rounds", lambda *given: taken.append(take(*given)) or taken[-1])
    compiled = run(problem, informed=informed)
    assert change_every < 10 or sum(len(fitness) for _, fitness in taken) > 0.9 * 9 * change_every
    monkeypatch.setattr(ChangingPeaks, "compiled_fitness", lambda *_: None)
    plain = run(problem, informed=informed)
    assert (plain.digest, plain.events, pack(plain.state)) == (compiled.digest, compiled.events, pack(compiled.state))


def test_the_size_of_an_iteration_does_not_change_the_search():
    problem = {"kind": "gmpb", "instance": "F8", "environments": 6}
    small, large = (run(problem, evaluations_per_iteration=size).summary["offline_error"] for size in (1, 999))
    assert small == large


def test_it_has_under_half_of_the_best_entry_s_error_on_its_hardest_instance_even_blind():
    problem = {"kind": "gmpb", "instance": "F8"}
    assert max(mean_error(problem, 8, informed=True), mean_error(problem, 8)) < 0.5 * 5.612


def test_it_has_under_half_of_the_best_published_error_on_scenario_2():
    assert mean_error("moving-peaks", 3) < 0.37


def drive(learner, fitness, evaluations):
    """The points that it asks for. `fitness` takes them and their numbers."""
    asked, done = [], 0
    while done < evaluations:
        asked.append(points := learner.ask().copy())
        learner.tell(fitness(points, done + np.arange(len(points))))
        done += len(points)
    return np.vstack(asked)


def wandering(epochs):
    return lambda points, numbers: -np.linalg.norm(points - 0.3 - 0.01 * epochs(numbers)[:, None], axis=1)


def unit_learner(low=0.0, width=1.0, **settings):
    return Race(RaceSettings(**settings), Space(np.full(3, low), np.full(3, low + width)), np.random.default_rng(1))


@pytest.mark.parametrize(("low", "width", "offset", "scale"), [(-7e3, 1e4, 0, 1), (0, 1, 50, 1e3), (2, 0.1, 0, 1e-40)])
def test_shifting_or_scaling_bounds_or_fitness_changes_nothing(low, width, offset, scale):
    fitness = wandering(lambda numbers: numbers // 400)
    usual = drive(unit_learner(), fitness, 1500)
    moved = drive(
        unit_learner(low, width), lambda x, numbers: offset + scale * fitness((x - low) / width, numbers), 1500
    )
    np.testing.assert_allclose((moved - low) / width, usual, atol=1e-6)


@pytest.mark.parametrize("changes", [np.arange(1, 12) * 700, np.cumsum([700, 700, 700, 300, 1500, 90, 800, 2000]), []])
def test_blind_it_notices_each_change_once_whether_regular_or_not(changes):
    learner = unit_learner()
    drive(learner, wandering(lambda numbers: np.searchsorted(changes, numbers, "right")), 8300)
    assert learner.search["changes"] == len(changes)
    np.testing.assert_allclose(learner.recommend(), 0.3 + 0.01 * len(changes), atol=1e-3)


def test_blind_it_comes_to_meet_regular_changes_at_their_first_evaluation():
    learner = unit_learner()
    asked = drive(learner, wandering(lambda numbers: numbers // 700), 7100)
    for change in range(2800, 7001, 700):
        np.testing.assert_allclose(asked[change], 0.29 + 0.01 * change / 700, atol=2e-3)
        assert (asked[change] == asked[change - 1]).all()
