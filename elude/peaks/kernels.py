"""The compiled parts of Moving Peaks. A landscape is (dimensions + 2, peaks): the centres, heights and widths."""

import math
from pathlib import Path

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage

compiled = Compiler(Path(__file__))

HEIGHT, WIDTH = -2, -1
ERROR, ERROR_SUM, FINAL_ERROR_SUM = range(3)
"""The running totals of `follow_errors`."""


@stage
def _reflected(value: float, low: float, high: float) -> tuple[float, float]:
    """The value mirrored into its range as often as it takes, and -1 if that turned it round."""
    if low <= value <= high or low == high:
        return min(max(value, low), high), 1.0
    span = high - low
    folded = (value - low) % (2 * span)
    return (low + folded, 1.0) if folded <= span else (low + 2 * span - folded, -1.0)


@stage
def _resize(vector: Floats, length: float) -> None:
    squares = 0.0
    for axis in range(len(vector)):
        squares += vector[axis] * vector[axis]
    for axis in range(len(vector)):
        vector[axis] *= length / math.sqrt(squares) if squares > 0 else 0.0


@compiled
def walk(landscapes: Floats, last_moves: Floats, shift: float, correlation: float, rules: Floats) -> None:
    """Turns each landscape after the first from random draws into the changed form of the one before it.

    The draws are a direction in place of each centre, and a standard normal in place of each height and width.
    `rules` has a row of (low, high, severity) for the centres, the heights and the widths.
    """
    dimensions = landscapes.shape[1] - 2
    move = np.empty(dimensions)
    for environment in range(1, len(landscapes)):
        before, now = landscapes[environment - 1], landscapes[environment]
        for peak in range(landscapes.shape[2]):
            for axis in range(dimensions):
                move[axis] = now[axis, peak]
            _resize(move, shift)
            for axis in range(dimensions):
                move[axis] = (1 - correlation) * move[axis] + correlation * last_moves[axis, peak]
            _resize(move, shift)
            for axis in range(dimensions):
                now[axis, peak], turn = _reflected(before[axis, peak] + move[axis], rules[0, 0], rules[0, 1])
                last_moves[axis, peak] = turn * move[axis]
            for row in (HEIGHT, WIDTH):
                changed = before[row, peak] + rules[row, 2] * now[row, peak]
                now[row, peak] = _reflected(changed, rules[row, 0], rules[row, 1])[0]


@compiled
def heights_at(candidates: Floats, landscapes: Floats, evaluation: int, change_every: int, stride: int) -> Floats:
    """Each row's fitness, where row i is evaluation number `evaluation + i * stride`."""
    count, dimensions = candidates.shape
    fitness = np.full(count, -np.inf)
    start = 0
    while start < count:
        environment, used = divmod(evaluation + start * stride, change_every)
        rows = min(count - start, change_every - used) if stride else count
        landscape, highest = landscapes[environment], fitness[start : start + rows]
        # With the candidates innermost, these loops run on whole vectors.
        coordinates, squares = np.empty((dimensions, rows)), np.empty(rows)
        for row in range(rows):
            for axis in range(dimensions):
                coordinates[axis, row] = candidates[start + row, axis]
        for peak in range(landscape.shape[1]):
            squares[:] = 0.0
            for axis in range(dimensions):
                centre = landscape[axis, peak]
                for row in range(rows):
                    squares[row] += (coordinates[axis, row] - centre) ** 2
            height, width = landscape[HEIGHT, peak], landscape[WIDTH, peak]
            for row in range(rows):
                cone = height - width * math.sqrt(squares[row])
                highest[row] = cone if cone > highest[row] else highest[row]
        start += rows
    return fitness


@compiled
def follow_errors(
    totals: Floats, fitness: Floats, optimum: float, fresh: bool, ends: bool
) -> tuple[float, float, float]:
    """Adds evaluations that all lie in one environment to the totals, and returns those."""
    error, error_sum = np.inf if fresh else totals[ERROR], totals[ERROR_SUM]
    for value in fitness:
        error = min(error, optimum - value)
        error_sum += error
    totals[ERROR], totals[ERROR_SUM] = error, error_sum
    totals[FINAL_ERROR_SUM] += error if ends else 0.0
    return error, error_sum, totals[FINAL_ERROR_SUM]
