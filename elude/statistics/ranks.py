"""Whether samples differ: Mann and Whitney's rank test, Holm's correction and Cliff's delta."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from elude.core.contracts import Floats

ALPHA = 0.05
LARGEST_EXACT = 2500
"""The product of two samples' sizes, up to which counting every split takes a few milliseconds."""
SIZES = ((0.147, "negligible"), (0.33, "small"), (0.474, "medium"), (math.inf, "large"))
"""The usual names for the size of Cliff's delta, by upper bound."""

Pair = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class Difference:
    p: float
    p_holm: float
    effect: float
    """Cliff's delta: how often a value of the first sample is the lower of two, minus how often the higher."""

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def size(self) -> str:
        return next(name for bound, name in SIZES if abs(self.effect) < bound)


def differences(pairs: Sequence[Pair], family: int | None = None) -> list[Difference]:
    """Two-sided tests of each pair of samples. If they were picked from a larger `family`, Holm allows for that."""
    tests = [_test(*pair) for pair in pairs]
    adjusted = holm([p for p, _ in tests], family or len(pairs))
    return [Difference(p, p_holm, effect) for (p, effect), p_holm in zip(tests, adjusted, strict=True)]


def _test(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """The p value, as twice the smaller tail over all splits of the pooled values, and Cliff's delta."""
    if len(first) > len(second):
        p, effect = _test(second, first)
        return p, 0 - effect
    # Tied values fraction their mean rank. Ranks count from 0 and are doubled, which keeps them whole.
    ranks: list[int] = []
    rank_of = {}
    for value, count in sorted(Counter([*first, *second]).items()):
        rank_of[value] = 2 * len(ranks) + count - 1
        ranks += [rank_of[value]] * count
    size, total = len(first), sum(rank_of[value] for value in first)
    excess, pairs = total - size * (len(ranks) - 1), size * len(second)
    if pairs <= LARGEST_EXACT:
        splits = _splits_by_rank_sum(tuple(ranks), size)
        tail = min(splits[: total + 1].sum(), splits[total:].sum()) / splits.sum()
    else:
        centred = np.array(ranks) - (len(ranks) - 1.0)
        margin = 1.05 + 2 / size  # covers the approximation's error, as measured against the count
        tail = margin * _upper_tail(centred if excess > 0 else -centred[::-1], size, abs(excess))
    return min(max(2 * float(tail), _least_p(size, len(second))), 1), -excess / pairs


@lru_cache(maxsize=128)
def _splits_by_rank_sum(ranks: tuple[int, ...], size: int) -> Floats:
    """In how many ways `size` of the ascending `ranks` add up to each sum (Streitberg and Röhmel's shift algorithm)."""
    ways = np.zeros((size + 1, sum(ranks[-size:]) + 1))
    ways[0, 0] = 1
    for seen, rank in enumerate(ranks):
        # Only the choices so far that can still grow to `size`, and only the sums that those can have.
        fewest, most = max(0, size - len(ranks) + seen), min(seen, size - 1)
        low, high = sum(ranks[:fewest]), sum(ranks[seen - most : seen]) + 1
        ways[fewest + 1 : most + 2, low + rank : high + rank] += ways[fewest : most + 1, low:high]
    return np.array(ways[size])


def _upper_tail(scores: Floats, size: int, total: float) -> float:
    """The probability that `size` of the ascending, centred `scores` reach `total`, by Skovgaard's double saddlepoint.

    Unlike the normal curve, it follows the skew that ties bring. The correction for continuity is half the widest step.
    """
    total -= np.diff(scores).max() / 2
    fraction = size / len(scores)
    if total <= 0.1 * scores.std() * math.sqrt(size * (1 - fraction)):  # the formula is 0 / 0 at the mean
        return 0.5
    design = np.stack([np.ones(len(scores)), scores / scores.std()])
    wanted = np.array([size, total / scores.std()])

    def loss(tilt: Floats) -> float:
        return float(np.logaddexp(0, tilt @ design).sum() - tilt @ wanted)

    tilt = untilted = np.array([math.log(fraction / (1 - fraction)), 0])
    for _ in range(100):  # Newton's method, with steps halved until they descend
        probability = (1 + np.tanh(tilt @ design / 2)) / 2
        curvature = design * (probability * (1 - probability)) @ design.T
        slope = design @ probability - wanted
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-8:
            break
        while loss(tilt - step) > loss(tilt):
            step /= 2
        tilt = tilt - step
    w = math.sqrt(2 * (loss(untilted) - loss(tilt)))
    u = tilt[1] * math.sqrt(np.linalg.det(curvature) / (size * (1 - fraction)))
    return math.erfc((w + math.log(u / w) / w) / math.sqrt(2)) / 2


def _least_p(left: int, right: int) -> float:
    return 2 / math.comb(left + right, left)


def can_tell(left: int, right: int, family: int) -> bool:
    """Whether samples of these sizes can be the first of `family` tests to be significant, if nothing overlaps."""
    return _least_p(left, right) * max(family, 1) < ALPHA


def holm(p: Sequence[float], family: int) -> list[float]:
    """Adjusted p values. Members of the family that were not tested count as p = 1."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(np.array(p)[order] * (family - np.arange(len(p)))), 1)
    return list(map(float, adjusted))


@cache
def seeds_needed(family: int) -> int:
    """The fewest runs per sample with which one of `family` tests can be significant."""
    count = 2
    while not can_tell(count, count, family):
        count += 1
    return count
