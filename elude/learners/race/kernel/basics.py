"""Random numbers, distances and the list of trackers."""

import math
from typing import Any

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import stage
from elude.kernels.maths import splitmix
from elude.learners.race.layout import CENTRE, Memory

Record = Any
USUAL_PERIOD = 5000
"""The constants are stated for this, and scaled from there."""


@stage
def _bits(search: Record) -> np.uint64:
    search.random += 1
    return splitmix(search.seed, search.random)


@stage
def uniform(search: Record) -> float:
    return np.int64(_bits(search) >> np.uint64(11)) * 2.0**-53


@stage
def bell(search: Record) -> float:
    """A sum of three uniform numbers, centred. That is normal enough for a direction, and is never zero."""
    bits, mask = np.int64(_bits(search)), (1 << 21) - 1
    return (bits & mask) + ((bits >> 21) & mask) + ((bits >> 42) & mask) - 1.5 * mask


@stage
def copy(target: Floats, source: Floats) -> None:
    for axis in range(len(target)):
        target[axis] = source[axis]


@stage
def distance(one: Floats, other: Floats) -> float:
    squares = 0.0
    for axis in range(len(one)):
        squares += (one[axis] - other[axis]) ** 2
    return math.sqrt(squares)


@stage
def nearest(memory: Memory, point: Floats, but: int) -> tuple[int, float]:
    """The nearest tracker other than that one and the scout, or -1, and how far it is."""
    found, least, search = -1, np.inf, memory.search[0]
    for index in range(search.trackers):
        away = distance(memory.vectors[index, CENTRE], point)
        if away < least and index != but and index != search.scout:
            found, least = index, away
    return found, least


@stage
def remove(memory: Memory, index: int) -> None:
    search = memory.search[0]
    last = search.trackers = search.trackers - 1
    memory.trackers[index] = memory.trackers[last]
    for row in range(memory.vectors.shape[1]):
        copy(memory.vectors[index, row], memory.vectors[last, row])
    search.scout = -1 if search.scout == index else index if search.scout == last else search.scout


@stage
def leisure(search: Record) -> float:
    """How long an environment seems to last, in usual periods."""
    return max(search.period, search.clock - search.began) / USUAL_PERIOD


@stage
def ruggedness(search: Record, rules: Record) -> float:
    """From 0, where the two points of a mirrored pair always have about the same mean, as on a cone, to 1."""
    return min(max((search.roughness - rules.smooth) / 0.2, 0.0), 1.0)
