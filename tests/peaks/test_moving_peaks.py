import numpy as np
import pytest
from deap.benchmarks import movingpeaks
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core.batch import Batch
from elude.core.errors import SpecError
from elude.peaks.cones import random_draws


def problem_of(seed=1, **changes):
    return elude.Spec.parse({"seed": seed, "problem": {"kind": "moving-peaks", **changes}}).problem


class SameDraws:
    """Hands DEAP the random numbers that our landscape is made from, in the order in which it asks."""

    def __init__(self, problem):
        draws, moves = random_draws(problem.settings, problem.seed, len(problem.landscapes(0).peaks))
        start = [*draws[0, :-2].T.ravel(), *draws[0, -1], *(moves.T.ravel() + 0.5)]
        draws[1:, :-2] += 0.5
        self.numbers = iter([*start, *draws[1:].transpose(0, 2, 1).ravel()])

    def random(self, *_):
        return next(self.numbers)

    uniform = gauss = random


def deap_twin(problem):
    ours = problem.settings
    changes = {"lambda_": ours.correlation, "move_severity": ours.shift, "period": ours.change_every}
    return movingpeaks.MovingPeaks(5, SameDraws(problem), **movingpeaks.SCENARIO_2 | changes)


def test_the_defaults_are_scenario_2():
    ours = problem_of().settings
    assert (ours.dimensions, ours.shift, ours.correlation, ours.change_every, ours.environments) == (5, 1, 0, 5000, 100)


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.sampled_from([0, 0.5, 1]), st.sampled_from([1, 30]), st.integers(1, 90))
def test_fitness_and_errors_match_deap_for_any_batch_size(seed, correlation, shift, size):
    problem = problem_of(seed, correlation=correlation, shift=shift, change_every=17, environments=60)
    twin, state, finals, events = deap_twin(problem), {}, [], []
    candidates = problem.space.sample(np.random.default_rng(seed), 1020)
    for start in range(0, len(candidates), size):
        batch = Batch(candidates[start : start + size], 1, evaluation=start)
        expected = []
        for candidate in batch.candidates.tolist():
            expected += twin(candidate)
            finals += [twin.currentError()] if twin.nevals % 17 == 0 else []
        scores = problem.score(batch)
        report = problem.fold(state, batch, scores)
        events += report.events
        np.testing.assert_allclose(scores.fitness, expected, rtol=1e-9, atol=1e-7)
        assert report.metrics["offline_error"] == pytest.approx(twin.offlineError())
    assert [event["error"] for event in events] == pytest.approx(finals)
    assert report.metrics["best_error_before_change"] == pytest.approx(np.mean(finals))


def test_peaks_stay_in_range_under_any_severity():
    peaks = problem_of(shift=1000, height_severity=500, width_severity=90).landscapes(0).peaks
    for values, low, high in ((peaks[:, :5], 0, 100), (peaks[:, 5], 30, 70), (peaks[:, 6], 1, 12)):
        assert low <= values.min() < values.max() <= high


def test_held_out_trials_all_meet_one_environment():
    problem, candidates = problem_of(change_every=2), np.full((5, 5), 50.0)
    counted = problem.score(Batch(candidates, 1, evaluation=1)).fitness
    assert len(set(counted)) == 3
    assert set(problem.score(Batch(candidates, 1, evaluation=1, held_out=True)).fitness) == {counted[0]}


@pytest.mark.parametrize("change_every", [7, 333])
def test_errors_are_exact_at_the_budget_and_extending_keeps_the_past(change_every, monkeypatch):
    asked, problem = [], {"kind": "moving-peaks", "change_every": change_every, "environments": 20}
    spec = elude.Spec.parse({"seed": 3, "problem": problem})
    evaluate = spec.problem.evaluate
    monkeypatch.setattr(spec.problem, "evaluate", lambda batch: asked.append(batch) or evaluate(batch))
    result, twin = elude.run(spec), deap_twin(spec.problem)
    for candidate in np.vstack([batch.candidates for batch in asked if not batch.held_out])[: spec.problem.budget]:
        twin(candidate.tolist())
    assert result.metrics["evaluations"][-1] > result.summary["evaluations"] == 20 * change_every
    assert result.summary["offline_error"] == pytest.approx(twin.offlineError(), rel=1e-9)

    longer = elude.run(spec.extended(30))
    assert longer.iteration > result.iteration + 20
    assert longer.events[: len(result.events)] == result.events
    for column, values in result.metrics.items():
        np.testing.assert_array_equal(longer.metrics[column][: result.iteration], values)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_height": 40}, r"problem.max_height: initial_height \(50\) is above max_height"),
        ({"iterations": 5}, "lasts for 'environments' times 'change_every'"),
        ({"lambda": 0.5}, "called 'correlation'"),
        ({"min_width": 20}, "problem.min_width: .* is above max_width"),
        ({"environments": 100_000}, "past the limit of 100,000,000"),
        ({"peaks": 10_000, "dimensions": 1000}, "lower peaks, dimensions or environments"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(SpecError, match=message):
        problem_of(**changes)


def test_threads_share_a_large_landscape_and_leave_the_digest_as_it_is():
    problem = {"kind": "moving-peaks", "peaks": 300, "dimensions": 50, "environments": 3, "change_every": 777}
    one, many = (elude.run({"seed": 1, "problem": problem}, threads=threads) for threads in (1, 3))
    assert (one.digest, one.spec.problem.releases_gil) == (many.digest, True)
