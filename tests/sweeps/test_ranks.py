import math
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from elude.statistics import ranks
from elude.statistics.differences import differences

INF = math.inf


def p_of(first, second):
    return differences([(list(first), list(second))])[0].p


@pytest.mark.parametrize("seed", range(40))
def test_ties_and_infinities_get_the_p_of_scipys_permutation_test(seed):
    rng = np.random.default_rng(seed)
    values = [-INF, INF, *rng.normal(size=rng.choice([0, 1, 3, 50]))]
    first, second = (rng.choice(values, rng.integers(2, 8)) for _ in range(2))
    pooled = stats.rankdata([*first, *second])
    expected = stats.permutation_test(
        np.split(pooled, [len(first)]), lambda a, _, axis: a.sum(axis), n_resamples=INF, vectorized=True
    )
    there, back = differences([(first.tolist(), second.tolist()), (second.tolist(), first.tolist())])
    assert there.p == back.p == pytest.approx(expected.pvalue)
    assert (
        there.effect == -back.effect == pytest.approx(np.mean([int(a < b) - int(a > b) for a in first for b in second]))
    )


def test_a_usual_study_is_exact():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=50), rng.normal(0.7, size=50)
    assert p_of(first, second) == pytest.approx(stats.mannwhitneyu(first, second, method="exact").pvalue)
    fisher = stats.fisher_exact([[30, 1], [22, 9]], alternative="greater").pvalue
    assert p_of([0] * 30 + [INF], [0] * 22 + [INF] * 9) == pytest.approx(2 * fisher)


def test_ties_neither_make_nor_remove_a_verdict():
    assert p_of([0] * 6, [0, 0, *[INF] * 4]) == pytest.approx(2 * 15 / 495)
    for worst in ([90, 100], [INF, INF]):
        (found,) = differences([(range(1, 7), [50, 60, 70, 80, *worst])], family=15)
        assert found.p_holm == pytest.approx(15 * 2 / 924)


@pytest.mark.parametrize("size", [2, 31, 2000])
@pytest.mark.parametrize("value", [0, INF, -INF])
def test_samples_of_one_value_do_not_differ(size, value):
    (found,) = differences([([value] * size, [value] * (size + 1))])
    assert (found.p, found.effect) == (1, 0)


@pytest.mark.parametrize("family", [1, 3, 15])
@pytest.mark.parametrize(("left", "right"), [(3, 3), (3, 5), (4, 4), (2, 9), (5, 5), (6, 6)])
def test_enough_runs_says_whether_any_split_is_significant(left, right, family):
    pooled = set(range(left + right))
    splits = ((first, list(pooled - set(first))) for first in combinations(pooled, left))
    found = [differences([split], family)[0] for split in splits]
    assert {each.enough_runs for each in found} == {any(each.significant for each in found)}


@pytest.mark.parametrize(("left", "right"), [(51, 51), (20, 130), (5, 510)])
@pytest.mark.parametrize("tie", [np.positive, np.round, lambda x: x > 1.5, lambda x: np.where(x > 0, INF, x)])
def test_large_samples_err_on_the_safe_side(monkeypatch, left, right, tie):
    rng = np.random.default_rng(left)
    shifts = np.array([-4, -2.5, 2.5, 4]) / math.sqrt(left)
    pairs = [(tie(rng.normal(by, size=left)).tolist(), tie(rng.normal(size=right)).tolist()) for by in shifts]
    approximate = differences(pairs)
    monkeypatch.setattr(ranks, "LARGEST_EXACT", INF)
    for found, exact in zip(approximate, differences(pairs), strict=True):
        assert exact.p <= found.p
        assert left != right or found.p <= 2 * exact.p


def test_the_largest_sweep_is_tested():
    first, second = np.random.default_rng(0).normal([[0], [0.04]], size=(2, 10_000))
    assert p_of(first, second) == pytest.approx(stats.mannwhitneyu(first, second).pvalue, rel=0.06)
    assert p_of([0] * 10_000, [INF] * 10_000) < 1e-300
