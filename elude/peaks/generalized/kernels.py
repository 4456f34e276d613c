"""The compiled parts of GMPB. A landscape has a row for each peak: the columns below, its centre, widths and rotation.

A peak's value is h - sqrt(sum_j w_j y_j^2), where z = R (x - c) and y_j = z_j exp(tau (sin(a L) + sin(b L))) with
L = ln |z_j|. Only the highest peak counts, so most are ruled out by distance, and most others by an estimate in single
precision. What is left is computed in double precision, so neither short cut changes a result.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from elude import kernels
from elude.core.contracts import Floats
from elude.kernels import doubles
from elude.kernels.compiling import Compiler, stage
from elude.kernels.lanes import (
    Lanes,
    absolute,
    bits_of,
    filled,
    fma,
    from_bits,
    lowest_lane,
    maximum,
    set_lanes,
    sqrt,
    to_float,
    where,
)
from elude.kernels.memory import Pointer, load, region, store
from elude.kernels.width import LANES

compiled = Compiler(Path(__file__), Path(kernels.__file__).parent)

HEIGHT, TAU, ETA = 0, 1, 2
GENTLEST, RELATIVE_ERROR, ERROR_BY_DISTANCE, LEAST_ERROR, CENTRE = range(6, 11)
"""The least slope of a peak, and three terms that bound the error of `_estimate`."""
Z, FIRST_ETA, SECOND_ETA, RIPPLE, LOG = range(5)
"""The rows of the work space of `_score_exactly`."""
ROUNDER = 1.5 * 2**23
LOG2_E = math.log2(math.e)


@compiled
def rotate(rotations: Floats, planes: NDArray[np.int64], angles: Floats) -> None:
    """Multiplies each peak's matrix by rotations through its angle, in its own order of `planes`: (peaks, count, 2)."""
    for peak in range(len(rotations)):
        matrix, cos, sin = rotations[peak], math.cos(angles[peak]), math.sin(angles[peak])
        for turn in range(planes.shape[1]):
            one, other = planes[peak, turn, 0], planes[peak, turn, 1]
            for row in range(len(matrix)):
                a, b = matrix[row, one], matrix[row, other]
                matrix[row, one], matrix[row, other] = cos * a - sin * b, sin * a + cos * b


def landscapes_of(
    centres: Floats, heights: Floats, widths: Floats, rotations: Floats, tau: Floats, eta: Floats
) -> Floats:
    """Packs arrays that begin with (environments, peaks)."""
    swing, dimensions = np.exp(2 * tau), centres.shape[-1]
    steepness = 1 + 2 * tau * eta.max(axis=-1)  # how much faster than y a ripple lets y change with z
    by_distance = 2.0**-22 * (dimensions + 4) * np.sqrt(widths.max(axis=-1)) * swing * steepness
    bounds = [
        np.sqrt(widths.min(axis=-1)) / swing,
        np.expm1(5e-5 * steepness + 1e-3 * (1 + tau)),
        by_distance,
        by_distance * np.linalg.norm(centres, axis=-1) + 2.0**-22 * abs(heights) + 1e-9,
    ]
    flat = rotations.reshape(*heights.shape, -1)
    return np.concatenate([np.stack([heights, tau], -1), eta, np.stack(bounds, -1), centres, widths, flat], axis=-1)


@stage
def _rough_log(x: Lanes) -> Lanes:
    """The natural logarithm, to within 2e-5."""
    exponent = (bits_of(x) + 0x004AFB0D) >> 23  # so that the mantissa lies between sqrt(1/2) and sqrt(2)
    mantissa = from_bits(bits_of(x) - ((exponent - 127) << 23))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    return fma(to_float(exponent - 127), math.log(2), ratio * fma(fma(square, 0.4, 2 / 3), square, 2.0))


@stage
def _rough_sin_pi(x: Lanes) -> Lanes:
    """To within 2e-4."""
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    square = rest * rest
    return from_bits(bits_of(rest * fma(fma(square, 2.2992, -5.1369), square, 3.14064)) ^ (bits_of(rounded) << 31))


@stage
def _rough_exp2(x: Lanes) -> Lanes:
    """To within a thousandth of its value."""
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    return from_bits(bits_of(fma(fma(fma(rest, 0.0555, 0.2422), rest, 0.6931), rest, 1.0)) + (bits_of(rounded) << 23))


@stage
def _estimate(landscape: Floats, peak: int, offsets: Pointer, dimensions: int) -> Lanes:
    """About how far below the peak's top each point is."""
    total, ripple = filled(0.0), 2 * LOG2_E * landscape[peak, TAU]
    for axis in range(dimensions):
        z, row = filled(0.0), CENTRE + (2 + axis) * dimensions
        for other in range(dimensions):
            z = fma(load(offsets, other * LANES), landscape[peak, np.uintp(row + other)], z)
        turns, positive = _rough_log(absolute(z)) * (1 / math.pi), z > 0.0
        first = where(positive, filled(landscape[peak, ETA]), landscape[peak, ETA + 2])
        second = where(positive, filled(landscape[peak, ETA + 1]), landscape[peak, ETA + 3])
        waves = _rough_sin_pi(first * turns) + _rough_sin_pi(second * turns)
        total = fma(z * z * landscape[peak, CENTRE + dimensions + axis], _rough_exp2(waves * ripple), total)
    return sqrt(total)


@stage
def _nearest(candidates: Floats, row: int, landscape: Floats) -> int:
    nearest, least = 0, np.inf
    for peak in range(len(landscape)):
        squares = 0.0
        for axis in range(candidates.shape[1]):
            squares += (candidates[row, axis] - landscape[peak, CENTRE + axis]) ** 2
        if squares < least:
            nearest, least = peak, squares
    return nearest


@stage
def _screen(
    landscape: Floats, first: int, points: Pointer, ceilings: Pointer, offsets: Pointer, dimensions: int
) -> Lanes:
    """Notes what each peak can at most be at each point, and returns what the highest is at least."""
    floor = filled(-np.inf)
    for turn in range(len(landscape)):
        peak = first if turn == 0 else turn - (turn <= first)
        squares = filled(0.0)
        for axis in range(dimensions):
            offset = load(points, axis * LANES) - landscape[peak, CENTRE + axis]
            store(offsets, axis * LANES, offset)
            squares = fma(offset, offset, squares)
        distance, height = sqrt(squares), landscape[peak, HEIGHT]
        error = fma(distance, landscape[peak, ERROR_BY_DISTANCE], landscape[peak, LEAST_ERROR])
        ceiling = height + error - distance * landscape[peak, GENTLEST]
        if set_lanes(floor > ceiling) != set_lanes(filled(0.0) == 0.0):
            depth = _estimate(landscape, peak, offsets, dimensions)
            error = fma(depth, landscape[peak, RELATIVE_ERROR], error)
            ceiling, floor = height - depth + error, maximum(height - depth - error, floor)
        store(ceilings, peak * LANES, ceiling)
    return floor


@stage
def _score_exactly(
    candidates: Floats, landscape: Floats, pairs: NDArray[np.int64], count: int, work: Floats, fitness: Floats
) -> None:
    """Raises the fitness of each pair's candidate to its peak's value. The terms of all pairs share the vectors."""
    dimensions = candidates.shape[1]
    for pair in range(count):
        row, peak = np.uintp(pairs[pair, 0]), np.uintp(pairs[pair, 1])
        for axis in range(dimensions):
            z, start, term = 0.0, CENTRE + (2 + axis) * dimensions, np.uintp(pair * dimensions + axis)
            for other in range(dimensions):
                offset = candidates[row, other] - landscape[peak, CENTRE + other]
                z += landscape[peak, np.uintp(start + other)] * offset
            eta = np.uintp(ETA + 2 * (z <= 0))
            work[Z, term], work[RIPPLE, term] = abs(z), 2 * LOG2_E * landscape[peak, TAU]
            work[FIRST_ETA, term], work[SECOND_ETA, term] = landscape[peak, eta], landscape[peak, eta + np.uintp(1)]
    terms = (count * dimensions + 15) & -16
    work[:, count * dimensions : terms] = 1.0
    z, first, second, ripple, turns = work[Z], work[FIRST_ETA], work[SECOND_ETA], work[RIPPLE], work[LOG]
    for at in range(terms):
        turns[at] = doubles.log(z[at]) * (1 / math.pi)
    for at in range(terms):
        ripple[at] *= doubles.sin_pi(first[at] * turns[at]) + doubles.sin_pi(second[at] * turns[at])
    for at in range(terms):
        z[at] *= z[at] * doubles.exp2(ripple[at])
    for pair in range(count):
        row, peak, total = pairs[pair, 0], pairs[pair, 1], 0.0
        for axis in range(dimensions):
            total += landscape[peak, np.uintp(CENTRE + dimensions + axis)] * z[np.uintp(pair * dimensions + axis)]
        value = landscape[peak, HEIGHT] - math.sqrt(total)
        fitness[row] = value if value > fitness[row] else fitness[row]


@compiled
def score(candidates: Floats, landscape: Floats, fitness: Floats) -> None:
    count, dimensions = candidates.shape
    memory = np.empty((2 * dimensions + len(landscape)) * LANES + 16, np.float32)
    points, offsets = region(memory, 0, np.float32), region(memory, dimensions * LANES, np.float32)
    ceilings = region(memory, 2 * dimensions * LANES, np.float32)
    pairs, work, waiting = np.empty((LANES, 2), np.int64), np.empty((5, LANES * dimensions + 16)), 0
    fitness[:] = -np.inf
    for start in range(0, count, LANES):
        rows = min(LANES, count - start)
        for axis in range(dimensions):
            store(points, axis * LANES, candidates[start, axis])
            for lane in range(rows):
                points[axis * LANES + lane] = candidates[start + lane, axis]
        # A learner's points are mostly close together, so the peak nearest to one of them rules out the others.
        floor = _screen(landscape, _nearest(candidates, start, landscape), points, ceilings, offsets, dimensions)
        for peak in range(len(landscape)):
            lanes = ~set_lanes(floor > load(ceilings, peak * LANES)) & ((2 << (rows - 1)) - 1)
            while lanes:
                if waiting == LANES:
                    _score_exactly(candidates, landscape, pairs, waiting, work, fitness)
                    waiting = 0
                pairs[waiting, 0], pairs[waiting, 1] = start + lowest_lane(lanes), peak
                waiting, lanes = waiting + 1, lanes & (lanes - 1)
    _score_exactly(candidates, landscape, pairs, waiting, work, fitness)
    memory[0] = 0  # Numba would otherwise free it while the pointers are in use.
