"""From what was tallied to counts and fitness.

This is compiled with the rest because a generation is short: a few calls to NumPy would add several percent to it.
"""

import math
from typing import Any

from elude.kernels.compiling import stage
from elude.kernels.width import LANES
from elude.world.kernel.layout import COLLISIONS, COUNTS, CREDITS, DEATHS, EATEN, FITNESS, TRAVEL, Pack


@stage
def report(pack: Pack, world: int, strategy: Any, results: Any) -> None:
    """Writes one world's counts so far and their fitness, which is NaN if a parameter is not finite."""
    for count in range(COUNTS):
        total = 0
        for member in range(LANES >> pack.rules.world_bits):
            total += pack.totals[count * LANES + member * pack.rules.worlds + world]
        results[count] = total
    results[TRAVEL] *= pack.rules.travel_unit
    finite = True
    for weight in range(len(strategy)):
        finite &= math.isfinite(strategy[weight])
    results[FITNESS] = _fitness(pack.rules, results) if finite else math.nan


@stage
def _fitness(rules: Any, counts: Any) -> Any:
    """The mean over the tasks."""
    total, scale = 0.0, rules.normalisers
    if rules.grazing:
        total += min(1.0, counts[EATEN] / scale[EATEN])  # eq. 7
    if rules.awareness and counts[TRAVEL] >= scale[TRAVEL]:
        total += max(0.0, 1 - counts[COLLISIONS] / scale[COLLISIONS])  # eq. 8
    if rules.survival:
        total += max(0.0, 1 - counts[DEATHS] / scale[DEATHS])  # eq. 9
    if rules.hunting:
        total += min(1.0, counts[CREDITS] / scale[CREDITS])  # eq. 10
    return total / (rules.grazing + rules.awareness + rules.survival + rules.hunting)
