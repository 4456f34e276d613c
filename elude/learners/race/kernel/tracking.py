"""A tracker: a small evolution strategy on one peak, and an estimate of that peak's height."""

import math

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import stage
from elude.learners.race.kernel.basics import Record, bell, copy, ruggedness, uniform
from elude.learners.race.layout import CENTRE, PATH, SUMMIT, Memory

SMALLEST_RADIUS = 1e-15
MOST_TRUST = 3


@stage
def sample(memory: Memory, rules: Record, index: int) -> int:
    """Mirrored pairs of points at the tracker's radius, in orthogonal directions. Returns how many points."""
    search, tracker, directions = memory.search[0], memory.trackers[index], memory.directions
    dimensions = directions.shape[1]
    usual = rules.scout_pairs if index == search.scout else rules.polish_pairs if tracker.retries else rules.pairs
    pairs = max(2, int(usual * rules.more_pairs + uniform(search)))
    for pair in range(pairs):
        for axis in range(dimensions):
            directions[pair, axis] = bell(search)
        for earlier in range(pair - pair % dimensions, pair):
            overlap = 0.0
            for axis in range(dimensions):
                overlap += directions[pair, axis] * directions[earlier, axis]
            for axis in range(dimensions):
                directions[pair, axis] -= overlap * directions[earlier, axis]
        squares = 1e-300
        for axis in range(dimensions):
            squares += directions[pair, axis] ** 2
        scale = 1 / math.sqrt(squares)
        for axis in range(dimensions):
            directions[pair, axis] *= scale
            centre, offset = memory.vectors[index, CENTRE, axis], tracker.radius * directions[pair, axis]
            memory.points[2 * pair, axis], memory.points[2 * pair + 1, axis] = centre + offset, centre - offset
    return 2 * pairs


@stage
def _weight(memory: Memory, rules: Record, row: int, count: int) -> float:
    """By rank: 1 for the best, falling toward 0. Equal fitness has equal weight."""
    better = 0
    for other in range(count):
        better += memory.fitness[other] > memory.fitness[row]
    rank = better / count
    return (1 - rank) / (1 + rules.selection * rank)


@stage
def _move(memory: Memory, rules: Record, index: int, count: int, stride: float, rate: float) -> float:
    """Steps toward the better point of each pair. Returns the path's length, which is about 1 if ranks are random."""
    centre, path, weights = memory.vectors[index, CENTRE], memory.vectors[index, PATH], memory.weights
    total = squares = 0.0
    for row in range(count):
        weights[row] = _weight(memory, rules, row, count)
        total, squares = total + weights[row], squares + weights[row] ** 2
    scale, length = 1 / math.sqrt(max(squares - total * total / count, 1e-9) * count / (count - 1)), 0.0
    for axis in range(len(centre)):
        step = 0.0
        for pair in range(count // 2):
            step += scale * (weights[2 * pair] - weights[2 * pair + 1]) * memory.directions[pair, axis]
        centre[axis] = min(max(centre[axis] + stride * step, -rules.margin), 1 + rules.margin)
        path[axis] = (1 - rate) * path[axis] + math.sqrt(rate * (2 - rate)) * step
        length += path[axis] ** 2
    return math.sqrt(length)


@stage
def _observe_height(tracker: Record, height: float, doubt: float) -> None:
    """A Kalman update."""
    trust = tracker.variance / (tracker.variance + doubt * doubt) if 0 < tracker.variance < np.inf else 1.0
    tracker.height += trust * (height - tracker.height)
    tracker.variance = trust * doubt * doubt


@stage
def _more_lift(search: Record, rules: Record) -> float:
    """With no ripples, the same spread means a greater depth."""
    return rules.more_lift * (1 + rules.smooth_lift * (1 - ruggedness(search, rules)))


@stage
def _note(memory: Memory, index: int, row: int) -> None:
    tracker, fitness = memory.trackers[index], memory.fitness[row]
    tracker.top = max(tracker.top, fitness)
    if fitness > tracker.summit:
        tracker.summit = fitness
        copy(memory.vectors[index, SUMMIT], memory.points[row])


@stage
def take_probe(memory: Memory, rules: Record, index: int) -> bool:
    """Takes the fitness at the tracker's centre, its first since a change. Returns whether to keep the tracker."""
    search, tracker, fitness = memory.search[0], memory.trackers[index], memory.fitness[0]
    if fitness == -np.inf:
        return False
    _note(memory, index, 0)
    lift = rules.probe_lift * _more_lift(search, rules)
    # What looked like a peak may have been a ripple far from one, which falls away at the next change.
    fall = tracker.height - fitness - rules.surprise * math.sqrt(tracker.variance)
    usual_fall = lift * max(search.slope, (1 - ruggedness(search, rules)) * tracker.slope) * tracker.radius
    tracker.trust = min(tracker.trust + (1 if fall < usual_fall else -1), MOST_TRUST)
    if tracker.trust < 0 and fall > rules.reject * usual_fall and search.trackers > 1:
        return False
    if search.slope > 0:
        radius = min(rules.widening * fall / (lift * max(tracker.slope, search.slope)), rules.largest_radius)
        tracker.radius = max(tracker.radius, radius)
    tracker.probed, tracker.spread = True, tracker.slope * tracker.radius
    _observe_height(tracker, fitness + lift * tracker.spread, rules.probe_doubt * rules.more_lift * tracker.spread)
    tracker.height = max(tracker.height, fitness + rules.top_lift * tracker.spread)
    return True


@stage
def _statistics(fitness: Floats, count: int) -> tuple[int, float, float, int]:
    """How many values are valid, their mean and standard deviation, and which is the best."""
    valid, total, squares, best = 0, 0.0, 0.0, 0
    for row in range(count):
        if fitness[row] > -np.inf:
            valid, total = valid + 1, total + fitness[row]
        best = row if fitness[row] > fitness[best] else best
    for row in range(count):
        squares += (fitness[row] - total / valid) ** 2 if fitness[row] > -np.inf else 0.0
    return valid, total / valid, math.sqrt(squares / max(valid - 1, 1)), best


@stage
def _note_roughness(memory: Memory, count: int, mean: float, spread: float) -> None:
    """The spread of the pairs' means, as a share of the spread of all points."""
    search, fitness, squares = memory.search[0], memory.fitness, 0.0
    for pair in range(count // 2):
        squares += ((fitness[2 * pair] + fitness[2 * pair + 1]) / 2 - mean) ** 2
    search.roughness += 0.02 * (math.sqrt(squares / (count // 2 - 1)) / spread - search.roughness)


@stage
def _least_growth(search: Record, rules: Record, scout: Record, mean: float, covered: float) -> float:
    """Keeps a scout wider than the ripples around it, by two guesses at how far its peak is, but ever less firmly."""
    depth = search.best - rules.depth_margin * search.swing - mean
    radius = max(rules.spread_floor * scout.spread, rules.depth_floor * depth / rules.more_lift) / search.slope
    growth = math.log(ruggedness(search, rules) * radius / scout.radius)
    return min(growth - scout.generations * covered / rules.patience, 0.1)


@stage
def take_generation(memory: Memory, rules: Record, index: int, count: int) -> bool:
    """Moves the tracker, and adapts its radius and its estimates. Returns whether to keep it."""
    search, tracker = memory.search[0], memory.trackers[index]
    valid, mean, spread, best = _statistics(memory.fitness, count)
    if not valid:
        return False
    _note(memory, index, best)
    scouting, covered = index == search.scout, min(count / 2 / memory.points.shape[1], 1.0)
    if valid == count and spread > 0 and not scouting:
        _note_roughness(memory, count, mean, spread)

    # Cumulative step-size adaptation, biased to shrink. `growth` is the logarithm of the radius's factor.
    stride = (rules.scout_stride if scouting else rules.stride) * math.sqrt(covered) * tracker.radius
    rate = min(rules.path_rate * math.sqrt(covered), 1.0)
    growth = rules.path_pull * rate * (_move(memory, rules, index, count, stride, rate) - 1)
    growth -= (rules.scout_decay if scouting else rules.decay) * covered * rules.more_decay
    if tracker.slope > 0 and spread > 0:
        # Ripples deepen with the distance from their peak, so a spread that stays high means too small a radius.
        excess = spread / (tracker.slope * tracker.radius)
        growth += rules.spread_pull * math.sqrt(covered) * math.log(excess)
        tracker.slope *= excess**rules.slope_rate
        tracker.spread += rules.spread_rate * (spread - tracker.spread)
    else:
        tracker.slope, tracker.spread = spread / tracker.radius, spread
    if scouting and search.slope > 0:
        growth = max(growth, _least_growth(search, rules, tracker, mean, covered))

    doubt = rules.doubt * rules.more_lift * tracker.spread
    tracker.variance += rules.forgetting * doubt * doubt
    _observe_height(tracker, mean + rules.lift * _more_lift(search, rules) * tracker.spread, doubt)
    tracker.height = max(tracker.height, tracker.top + rules.top_lift * tracker.spread)

    radius = min(max(tracker.radius * math.exp(min(max(growth, -0.7), 0.5)), SMALLEST_RADIUS), rules.largest_radius)
    tracker.spread *= radius / tracker.radius
    tracker.radius, tracker.probed = radius, True
    tracker.generations += 1
    return True


@stage
def restart(memory: Memory, index: int, radius: float) -> None:
    """Keeps where the tracker is and what it knows of its peak."""
    tracker = memory.trackers[index]
    tracker.radius = max(radius, SMALLEST_RADIUS)
    tracker.spread, tracker.top = tracker.slope * tracker.radius, -np.inf
    memory.vectors[index, PATH] = 0.0
