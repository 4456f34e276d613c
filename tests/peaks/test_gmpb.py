import gmpb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core.batch import Batch
from elude.core.errors import SpecError
from elude.learners.pso import Pso
from elude.learners.race.learner import Race
from elude.learners.scaled_swarm import ScaledSwarm
from elude.peaks.generalized.landscapes import environments
from elude.plugins.conformance import assert_conforms
from tests.peaks import plain_gmpb


def problem_of(seed=1, **changes):
    return elude.Spec.parse({"seed": seed, "problem": {"kind": "gmpb", **changes}}).problem


@pytest.mark.parametrize(("instance", "shape"), [("F3", (25, 5, 1)), ("F9", (10, 10, 1)), ("F12", (10, 5, 5))])
def test_a_seed_gives_the_competition_s_landscapes(instance, shape):
    ours = environments(problem_of(instance=instance).settings, 7, 20)
    for found, expected in zip(ours, plain_gmpb.environments(7, *shape, 20), strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("instance", "peaks", "dimensions"), [("F2", 10, 5), ("F5", 100, 5), ("F10", 10, 20)])
def test_fitness_matches_the_gmpb_package(instance, peaks, dimensions):
    problem, rng = problem_of(instance=instance, environments=3), np.random.default_rng(1)
    centres, heights, widths, rotations, tau, eta = (part[2] for part in environments(problem.settings, 1, 3))
    theirs = gmpb.GMPB(gmpb.GMPBConfig(d=dimensions, m=peaks, auto_step=False), seed=1)
    vars(theirs).update(_centers=centres, _heights=heights, _widths=widths, _rotations=rotations, _tau=tau, _eta=eta)
    near = (
        centres[rng.integers(peaks, size=999)] + rng.normal(size=(999, dimensions)) * np.logspace(-6, 1, 999)[:, None]
    )
    points = np.vstack([centres, near, problem.space.sample(rng, 2000)])
    found = problem.score(Batch(points, 1, evaluation=10_000)).fitness
    np.testing.assert_allclose(found, theirs.evaluate_batch(points), rtol=1e-11, atol=1e-9)
    assert found.max() == heights.max()


@settings(max_examples=30)
@given(
    st.integers(0, 2**31),
    st.sampled_from([1, 2, 7]),
    st.sampled_from([1e-25, 0.01, 50, 1e9]),
    st.sampled_from([(0, 0), (0.1, 1), (4, 5)]),
    st.sampled_from([0, 50, 1000]),
    st.sampled_from([(30, 70), (1e9 - 0.1, 1e9), (0, 0)]),
)
def test_ruling_peaks_out_never_changes_the_highest(seed, dimensions, bound, tau, eta, heights):
    ranges = dict(zip(("min_tau", "max_tau", "min_height", "max_height"), (*tau, *heights), strict=True))
    problem = problem_of(seed, dimensions=dimensions, bound=bound, peaks=40, max_eta=eta, environments=1, **ranges)
    landscapes, points = problem.landscapes(0), problem.space.sample(np.random.default_rng([seed, 1]), 300)
    alone = np.empty((40, 300))
    for peak in range(40):
        landscapes.score(points, landscapes.peaks[0, peak : peak + 1], alone[peak])
    np.testing.assert_array_equal(problem.score(Batch(points, 1)).fitness, alone.max(axis=0))


def test_points_that_are_not_finite_are_invalid_and_spoil_no_other():
    problem, points = problem_of(), np.array([[np.nan] * 5, [np.inf] * 5, [1e300] * 5, [0.0] * 5])
    fitness = problem.score(Batch(points, 1)).fitness
    assert np.isfinite(fitness).tolist() == [False, False, False, True]
    assert fitness[3] == problem.score(Batch(points[3:], 1)).fitness[0]


def test_a_learner_does_not_start_on_the_peaks():
    result = elude.run({"seed": 1, "problem": {"kind": "gmpb", "environments": 1}, "learner": "pso"})
    assert result.metrics["error"][0] > 5


@pytest.mark.parametrize("informed", [True, False])
def test_only_an_informed_learner_s_batch_is_cut_at_a_change(informed, monkeypatch):
    told, tell = [], Pso.tell
    monkeypatch.setattr(Pso, "tell", lambda self, fitness: told.append(np.isfinite(fitness)) or tell(self, fitness))
    problem = {"kind": "gmpb", "change_every": 333, "environments": 3}
    result = elude.run({"seed": 1, "problem": problem, "learner": {"kind": "pso", "informed": informed}})
    evaluated = np.sum(told, axis=1).cumsum()
    assert evaluated[-1] == result.metrics["evaluations"][-1]
    assert ({333, 666, 999} <= set(evaluated)) == informed
    assert np.all(told) != informed


def test_an_instance_gives_what_is_left_out_even_in_a_stored_spec():
    stored = elude.Spec.parse({"seed": 1, "problem": {"kind": "gmpb", "shift": 3}}).to_dict()
    stored["problem"]["instance"] = "F10"
    assert elude.Spec.parse(stored).problem.settings.shape == (10, 5000, 20, 3)


def test_two_spellings_of_an_instance_are_one_run():
    variants = [{"name": "a", "problem": {"instance": "F1"}}, {"name": "b", "problem": {"peaks": 5}}]
    with pytest.raises(SpecError, match="same"):
        elude.run({"seed": 1, "problem": "gmpb", "sweep": {"variants": variants}})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"instance": "F13"}, "problem.instance"),
        ({"min_tau": 2}, r"problem.min_tau: min_tau \(2\) is above max_tau"),
        ({"peaks": 1000, "dimensions": 100}, "lower peaks, dimensions or environments"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(SpecError, match=message):
        problem_of(**changes)


@pytest.mark.parametrize("learner", [{"kind": "race"}, {"kind": "race", "informed": True}, "spso", "amppso"])
def test_it_and_its_learners_conform(learner, monkeypatch):
    for kind in (Race, ScaledSwarm):
        monkeypatch.setattr(kind, "evaluations_per_iteration", lambda *_: 80)
    assert_conforms({"problem": {"kind": "gmpb", "change_every": 333, "environments": 5}, "learner": learner})
