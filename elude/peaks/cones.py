"""The landscapes of Moving Peaks. Each is (dimensions + 2, peaks): the centres, heights and widths."""

import math
from pathlib import Path

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage
from elude.peaks.landscapes import Landscapes
from elude.peaks.settings import PeaksSettings

compiled = Compiler(Path(__file__))

HEIGHT, WIDTH = -2, -1
STREAM = 0x7065616B
"""Keeps the peaks' random numbers apart from the learner's, which has the same seed."""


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
def score(candidates: Floats, landscape: Floats, fitness: Floats) -> None:
    rows, dimensions = candidates.shape
    # With the candidates innermost, these loops run on whole vectors.
    coordinates, squares = np.empty((dimensions, rows)), np.empty(rows)
    for row in range(rows):
        fitness[row] = -np.inf
        for axis in range(dimensions):
            coordinates[axis, row] = candidates[row, axis]
    for peak in range(landscape.shape[1]):
        squares[:] = 0.0
        for axis in range(dimensions):
            centre = landscape[axis, peak]
            for row in range(rows):
                squares[row] += (coordinates[axis, row] - centre) ** 2
        height, width = landscape[HEIGHT, peak], landscape[WIDTH, peak]
        for row in range(rows):
            cone = height - width * math.sqrt(squares[row])
            fitness[row] = cone if cone > fitness[row] else fitness[row]


def random_draws(settings: PeaksSettings, seed: int, environments: int) -> tuple[Floats, Floats]:
    """What `walk` starts from. Each kind of draw has its own generator, so a longer run begins alike."""
    start, directions, normals = np.random.default_rng([seed, STREAM]).spawn(3)
    peaks, dimensions = settings.peaks, settings.dimensions
    draws = np.empty((environments, dimensions + 2, peaks))
    draws[0, :dimensions] = settings.size * start.random((dimensions, peaks))
    draws[0, HEIGHT] = settings.initial_height
    draws[0, WIDTH] = start.uniform(settings.min_width, settings.max_width, peaks)
    draws[1:, :dimensions] = directions.uniform(-0.5, 0.5, (environments - 1, dimensions, peaks))
    draws[1:, dimensions:] = normals.standard_normal((environments - 1, 2, peaks))
    return draws, start.uniform(-0.5, 0.5, (dimensions, peaks))


def cone_landscapes(settings: PeaksSettings, seed: int, count: int) -> Landscapes:
    rules = [
        (0, settings.size, 0),
        (settings.min_height, settings.max_height, settings.height_severity),
        (settings.min_width, settings.max_width, settings.width_severity),
    ]
    peaks, last_moves = random_draws(settings, seed, count)
    walk(peaks, last_moves, float(settings.shift), float(settings.correlation), np.array(rules, float))
    return Landscapes(peaks, 1, score, peaks[:, :HEIGHT].transpose(0, 2, 1), peaks[:, HEIGHT], settings.change_every)
