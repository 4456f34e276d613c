"""Which test two samples get, and its verdict. The choice never depends on which of them does better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from elude.statistics import paired, ranks

ALPHA = 0.05
SIZES = ((0.147, "negligible"), (0.33, "small"), (0.474, "medium"), (math.inf, "large"))
"""The usual names for the size of Cliff's delta, by upper bound."""
SHARED = 0.8
"""The share of each sample's seeds that the other must have too, for the two to be paired."""
AMPLE = 100
"""The paired test decides alone if its least p lies so many times below the p that is needed."""
UNPAIRED = 0.8
"""Otherwise, the unpaired test's usual share of the level."""

Sample = Sequence[float] | dict[int, float]
"""Values, by seed if that is known."""


@dataclass(frozen=True)
class Difference:
    p: float
    p_holm: float
    effect: float
    """Cliff's delta: the chance that a value of the first sample is the lower of two, minus the reverse chance."""
    pairs: int
    """The seeds on which the samples were paired."""
    enough_runs: bool
    """Whether samples like these can be the first of their family to be significant."""

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def size(self) -> str:
        return next(name for bound, name in SIZES if abs(self.effect) < bound)


def differences(pairs: Sequence[tuple[Sample, Sample]], family: int | None = None) -> list[Difference]:
    """Two-sided tests of each pair of samples. If they were picked from a larger `family`, Holm allows for that."""
    family = family or len(pairs)
    tests = [_test(first, second, ALPHA / family) for first, second in pairs]
    adjusted = holm([p for p, *_ in tests], family)
    return [Difference(test[0], p_holm, *test[1:]) for test, p_holm in zip(tests, adjusted, strict=True)]


def values_of(sample: Sample) -> list[float]:
    return list(sample.values() if isinstance(sample, dict) else sample)


def _test(first: Sample, second: Sample, needed: float) -> tuple[float, float, int, bool]:
    left, right = values_of(first), values_of(second)
    pooled, least = ranks.Pooled(left, right), ranks.least_p(len(left), len(right))
    seeds = list(first.keys() & second.keys()) if isinstance(first, dict) and isinstance(second, dict) else []
    if len(seeds) < max(2, SHARED * len(left), SHARED * len(right)):
        return pooled.p(), pooled.effect, 0, least < needed

    # The same rank sum, but with runs swapped only within a seed. Gains are those of the sample that does better.
    better, worse = (first, second) if pooled.effect >= 0 else (second, first)
    gains = [pooled.rank_of[worse[seed]] - pooled.rank_of[better[seed]] for seed in seeds]
    p, least_paired = 2 * paired.swap_tail(gains), paired.least_exact(len(seeds))
    if least_paired * AMPLE <= needed:
        return min(p, 1), pooled.effect, len(seeds), True

    lower, higher = (np.array([sample[seed] for seed in seeds], np.float64) for sample in (better, worse))
    if paired.can_refine(lower, higher):
        p, least_paired = paired.refined(higher - lower) if min(gains) > 0 else p, paired.least_refined(len(seeds))
    share = _unpaired_share(least / needed, least_paired / needed)
    enough = min(least / share, least_paired / (1 - share)) < needed
    return min(pooled.p() / share, p / (1 - share), 1), pooled.effect, len(seeds), enough


def _unpaired_share(unpaired: float, pairing: float) -> float:
    """Few pairs say little unless they are closely matched, so the two tests share the level, as in Bonferroni's rule.

    Given are the least shares with which each can be significant.
    """
    unpaired, pairing = 1.001 * unpaired, 1.001 * pairing
    if unpaired >= 1:
        return min(1 - UNPAIRED, 1 - pairing) if pairing < 1 else UNPAIRED
    return max(unpaired, min(UNPAIRED, 1 - pairing) if pairing < 0.5 else UNPAIRED)


def holm(p: Sequence[float], family: int) -> list[float]:
    """Adjusted p values. Members of the family that were not tested count as p = 1."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(np.array(p)[order] * (family - np.arange(len(p)))), 1)
    return list(map(float, adjusted))


@cache
def seeds_needed(family: int) -> int:
    """The fewest runs per sample with which samples that do not overlap are told apart, in one of `family` tests."""
    count = 2
    while ranks.least_p(count, count) * max(family, 1) >= ALPHA:
        count += 1
    return count
