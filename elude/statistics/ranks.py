"""Whether two independent samples differ: Mann and Whitney's rank test, and Cliff's delta."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from elude.core.contracts import Floats

LARGEST_EXACT = 2500
"""The product of two samples' sizes, up to which counting every split takes a few milliseconds."""


class Pooled:
    """Two samples ranked together. Ties share their mean rank. Ranks count from 0, doubled to keep them whole."""

    def __init__(self, first: Sequence[float], second: Sequence[float]) -> None:
        self._values = values = sorted([*first, *second])
        last = {value: place for place, value in enumerate(values)}
        self.rank_of = {values[place]: place + last[values[place]] for place in reversed(range(len(values)))}
        self._size, self._pairs = min(len(first), len(second)), len(first) * len(second)
        self._total = sum(self.rank_of[value] for value in (second if len(first) > len(second) else first))
        self._excess = self._total - self._size * (len(values) - 1)
        self.effect = (self._excess if len(first) > len(second) else -self._excess) / self._pairs

    def p(self) -> float:
        """Twice the smaller tail over all splits of the pooled values."""
        ranks, size, total = tuple(map(self.rank_of.__getitem__, self._values)), self._size, self._total
        if self._pairs <= LARGEST_EXACT:
            splits = _splits_by_rank_sum(ranks, size)
            tail = min(splits[: total + 1].sum(), splits[total:].sum()) / splits.sum()
        else:
            centred = np.array(ranks) - (len(ranks) - 1.0)
            margin = 1.05 + 2 / size  # covers the approximation's error, as measured against the count
            tail = margin * _upper_tail(centred if self._excess > 0 else -centred[::-1], size, abs(self._excess))
        return min(max(2 * float(tail), least_p(size, len(ranks) - size)), 1)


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


def least_p(left: int, right: int) -> float:
    """That of samples of these sizes that do not overlap."""
    return 2 / math.comb(left + right, left)
