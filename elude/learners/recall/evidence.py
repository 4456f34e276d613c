"""Judging noisy scores of any sign and scale, minus infinity included."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence


def level(scores: Sequence[float]) -> float:
    """The mean of the valid scores, or minus infinity unless they are the majority."""
    valid = [score for score in scores if score > -math.inf] if -math.inf in scores else scores
    if 2 * len(valid) <= len(scores):
        return -math.inf
    # Summing differences keeps the level of equal scores exact, so that a tie stays a tie.
    first, total = valid[0], 0.0
    for score in valid:  # Not `sum`, which rounds floats differently from Python 3.12 on.
        total += score - first
    return first + total / len(valid)


def spread(scores: Sequence[float]) -> float:
    """The standard deviation of the valid scores."""
    valid, mean = [score for score in scores if score > -math.inf], level(scores)
    return math.hypot(*[score - mean for score in valid]) / math.sqrt(len(valid)) if valid else 0.0


def shift(before: Sequence[float], after: Sequence[float]) -> float:
    """Mann and Whitney's z: above 0 if `after` ranks higher, and near standard normal if nothing changed.

    It has no correction for ties, which would make a rare dip of a saturated score look like a change.
    """
    pairs, ranked = len(before) * len(after), sorted(before)
    if not pairs:
        return 0.0
    wins = sum([bisect_left(ranked, score) + bisect_right(ranked, score) for score in after]) / 2
    return (wins - pairs / 2) / math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
