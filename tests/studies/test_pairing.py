import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.significance import SHAPES, false_positives, power
from elude.statistics import paired
from elude.statistics.differences import differences
from elude.statistics.table import Member, analyse
from tests.studies.cells import cell

INF = math.inf


def by_seed(first, second, family=1):
    return differences([(dict(enumerate(map(float, first))), dict(enumerate(map(float, second))))], family)[0]


@pytest.mark.parametrize("seed", range(12))
def test_ties_and_infinities_get_the_p_of_scipys_permutation_test(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.choice([-INF, INF, *rng.normal(size=rng.choice([0, 1, 3, 50]))], (2, 12))
    ranks = np.split(stats.rankdata([*first, *second]), 2)
    expected = stats.permutation_test(
        ranks, lambda a, _, axis: a.sum(axis), permutation_type="samples", n_resamples=INF, vectorized=True
    )
    there, back = by_seed(first, second), by_seed(second, first)
    assert there.p == back.p == pytest.approx(expected.pvalue)
    assert (there.pairs, there.effect) == (12, -back.effect)


def test_rounding_the_gains_of_many_seeds_changes_little(monkeypatch):
    gains = np.random.default_rng(0).integers(-700, 900, 400).tolist()
    rounded = paired.swap_tail(gains)
    monkeypatch.setattr(paired, "MOST_WORK", 2**40)
    assert stats.norm.isf(rounded) == pytest.approx(stats.norm.isf(paired.swap_tail(gains)), abs=0.15)
    monkeypatch.undo()
    assert by_seed([0] * 10_000, [INF] * 10_000).p < 1e-300


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("seeds", "correlation"), [(5, 0), (5, 0.9), (10, 0.5), (16, 0.9)])
def test_false_positives_stay_within_five_percent(shape, seeds, correlation):
    studies = 200
    rate = false_positives(np.random.default_rng(seeds), (1, 3), seeds, correlation, shape, studies)
    assert rate * studies <= stats.binom.ppf(0.99, studies, 0.05)


@pytest.mark.parametrize("seeds", [5, 10, 31])
@pytest.mark.parametrize(("layout", "studies"), [((1, 2), 150), ((4, 3), 20)])
def test_pairing_finds_more_and_costs_little_where_runs_are_independent(layout, studies, seeds):
    rng = np.random.default_rng(0)
    before, now = power(rng, layout, seeds, 0.8, studies)
    assert 1 - now < 0.8 * (1 - before)  # it misses fewer
    before, now = power(rng, layout, seeds, 0, studies)
    assert now > before - 0.08


@pytest.mark.parametrize(("seeds", "family"), [(4, 1), (5, 6), (6, 21), (7, 66), (8, 300), (11, 4950), (20, 10**6)])
def test_samples_that_do_not_overlap_need_no_more_seeds_when_paired(seeds, family):
    assert by_seed([0] * seeds, [INF] * seeds, family).significant


def test_only_values_without_ties_or_infinities_go_below_the_exact_p():
    luck, gains = np.arange(5) * 100.0, np.array([1.01, 0.99, 1.02, 0.97, 1])
    assert by_seed(luck, luck + gains).significant
    for others in (luck + 0.1, [*(luck + gains)[:4], INF], luck + gains * [1, 1, 1, 1, -0.001]):
        assert not by_seed(luck, others).significant


def test_seeds_are_paired_only_if_most_are_shared():
    values = np.arange(30.0)
    shifted = [cell("", "b", values[shift:] + 0.5, first_seed=shift) for shift in (0, 6, 7)]
    found = [analyse([cell("", "a", values), other])["comparisons"][0] for other in shifted]
    assert [(each["pairs"], each["significant"]) for each in found] == [(30, True), (24, True), (0, False)]


def test_a_failed_or_invalid_run_loses_its_pair():
    values = np.arange(14.0)
    fragile = cell("", "fragile", [*values[:2] - 1, *[None] * 6])
    fragile.members.extend(Member("", "failed", seed=seed) for seed in range(8, 14))
    (found,) = analyse([fragile, cell("", "steady", values)])["comparisons"]
    assert (found["a"], found["pairs"], found["significant"]) == (1, 14, True)
