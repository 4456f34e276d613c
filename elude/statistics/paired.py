"""Whether two samples differ, seed for seed."""

import math

import numpy as np
import scipy

from elude.core.contracts import Floats

MOST_WORK, FEWEST_STEPS = 2**21, 8
"""Beyond 80 pairs, differences of rank are rounded to fewer steps. The test stays exact, and its count quick."""
HALVINGS_AT_ONCE = 500


def swap_tail(gains: list[int]) -> float:
    """The chance that whole `gains` add up to as much or more, if each is as likely to be a loss instead."""
    sizes, largest = sorted(filter(None, gains), key=abs), max(map(abs, gains))
    if largest > (steps := max(FEWEST_STEPS, MOST_WORK // len(gains) ** 2)):
        sizes = [int(math.copysign(math.ceil(abs(gain) * steps / largest), gain)) for gain in sizes]
    lost = -sum(gain for gain in sizes if gain < 0)
    chances = np.zeros(lost + 1)  # of losing each amount
    chances[0] = 1
    for start in range(0, len(sizes), HALVINGS_AT_ONCE):
        for size in map(abs, some := sizes[start : start + HALVINGS_AT_ONCE]):
            if size <= lost:
                chances[size:] += chances[:-size]
        chances *= 0.5 ** len(some)
    return max(float(chances.sum()), math.ulp(0))


def can_refine(first: Floats, second: Floats) -> bool:
    """Student's test may be asked only about finite values with no ties, among them or among their differences."""
    values = np.sort([*first, *second])
    if not math.isfinite(float(values[-1]) - float(values[0])):
        return False
    dust = 1e-12 * max(-values[0], values[-1])
    return bool(np.diff(values).min() > 0 and np.diff(np.sort(abs(first - second))).min() > dust)


def refined(gains: Floats) -> float:
    """The p value of a win on every seed. Swapping can go no lower than 2 / 2^n, so Student's t says how far below."""
    count, scaled = len(gains), gains / gains.max()
    t = scaled.mean() / scaled.std(ddof=1) * math.sqrt(count)
    return min(max(2 * float(scipy.special.stdtr(count - 1, -t)), least_refined(count)), least_exact(count))


def least_exact(count: int) -> float:
    return math.ldexp(2, -count)


def least_refined(count: int) -> float:
    """Two runs of one learner that has two outcomes differ by the same amount, the same way, one time in four."""
    return max(math.ldexp(2, -2 * count), math.ulp(0))
