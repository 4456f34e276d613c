"""The 21 fuzzy rules: from experience and its angle to a turn. Angles are in steps of 45 degrees, clockwise."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.kernels.compiling import stage
from elude.maze.classifier.kernel.layout import Sets

_DIAGONAL = math.sqrt(0.5)
_TAN_HALF_STEP = math.sqrt(2) - 1
_ARCTANGENT = np.array([(-1) ** n / (2 * n + 1) * 4 / math.pi for n in reversed(range(16))])
"""Gregory's series, in steps of 45 degrees. Up to half a step its error is below 1e-14."""


@stage
def ramp(value: float, zero_at: float, one_at: float) -> float:
    slope = 1 / (one_at - zero_at)  # the same in every call, so the compiler divides only once
    return min(max((value - zero_at) * slope, 0.0), 1.0)


@stage
def resultant(values: Any, block: Any, percept: Any) -> tuple[float, float]:
    """The length and the bearing (-4 to 4) of the sum of a percept's values times their moves' unit vectors."""
    first = 8 * percept
    north_east = values[block, first + 1] - values[block, first + 5]
    south_east = values[block, first + 3] - values[block, first + 7]
    east = values[block, first + 2] - values[block, first + 6] + _DIAGONAL * (north_east + south_east)
    north = values[block, first] - values[block, first + 4] + _DIAGONAL * (north_east - south_east)

    short, long = min(abs(east), abs(north)), max(abs(east), abs(north), 1e-300)
    # Past half a step, measure from the diagonal instead. A factor of 0 or 1 costs less than a branch.
    near_diagonal = 0.5 + math.copysign(0.5, short - _TAN_HALF_STEP * long)
    tangent = (short - near_diagonal * long) / (long + near_diagonal * short)
    square, series = tangent * tangent, 0.0
    fourth = square * square
    for n in range(0, len(_ARCTANGENT), 4):  # Horner's rule, four terms at a time for a shorter chain
        high, low = _ARCTANGENT[n] * square + _ARCTANGENT[n + 1], _ARCTANGENT[n + 2] * square + _ARCTANGENT[n + 3]
        series = series * (fourth * fourth) + (high * fourth + low)
    bearing = near_diagonal + series * tangent
    bearing = 2 - bearing if abs(east) > abs(north) else bearing
    bearing = 4 - bearing if north < 0 else bearing
    return math.sqrt(east * east + north * north), -bearing if east < 0 else bearing


@stage
def _experience_memberships(sets: Sets, experience: float) -> tuple[float, float, float]:
    strong = min(ramp(experience, sets.strong[0], sets.strong[1]), ramp(experience, sets.strong[3], sets.strong[2]))
    return ramp(experience, sets.weak[1], sets.weak[0]), strong, ramp(experience, sets.dominant[0], sets.dominant[1])


@stage
def turn_for(sets: Sets, heights: NDArray[np.float64], experience: float, angle: float) -> float:
    """Mamdani inference: minimum for AND and for clipping, maximum for aggregation, and the exact centroid."""
    # The outer angle sets stay at 1, and only the two around the angle can hold it.
    position = min(max(angle, -3.0), 3.0) + 3
    left = np.uint8(min(int(position), 5))
    in_left = ramp(position - left, sets.angle_base, sets.angle_top)
    in_right = ramp(left + 1 - position, sets.angle_base, sets.angle_top)
    for turn in range(7):
        heights[turn] = 0
    for level, membership in enumerate(_experience_memberships(sets, experience)):
        turn = sets.turns[level, left]
        heights[turn] = max(heights[turn], min(membership, in_left))
        turn = sets.turns[level, left + 1]
        heights[turn] = max(heights[turn], min(membership, in_right))

    # The union is the clipped triangles less the overlaps of neighbours. Each piece is symmetric about its middle.
    half, area, moment = sets.turn_base, 0.0, 0.0
    crossing = max(1 - 0.5 / half, 0.0)
    for turn in range(7):
        piece = half * heights[turn] * (2 - heights[turn])
        area, moment = area + piece, moment + piece * (turn - 3)
    for turn in range(6):
        height = min(heights[turn], heights[turn + 1], crossing)
        piece = height * (2 * half - 1 - half * height)
        area, moment = area - piece, moment - piece * (turn - 2.5)
    return moment / area if area > 0 and experience >= sets.tie else 0.0
