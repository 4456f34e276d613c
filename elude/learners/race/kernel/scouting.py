"""Finding new peaks: a survey of random points, and a scout from the one that known peaks explain least."""

import math

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import stage
from elude.learners.race.kernel.basics import Record, copy, distance, leisure, nearest, remove, ruggedness, uniform
from elude.learners.race.kernel.tracking import restart
from elude.learners.race.layout import ANCHOR, CENTRE, SUMMIT, Memory

ROUND = 8
LEAST_SHIFT, WIDEST_MERGE = 0.01, 0.08
"""In widths of the bounds. They keep peaks apart, and ripples together, however little or far peaks move."""


@stage
def sample_survey(memory: Memory, rules: Record) -> int:
    search = memory.search[0]
    count = ROUND if rules.surveying else 1
    for row in range(count):
        for axis in range(memory.points.shape[1]):
            memory.points[row, axis] = uniform(search)
    return count


@stage
def _height(tracker: Record) -> float:
    return max(tracker.height, tracker.summit)


@stage
def _explained(memory: Memory, point: Floats) -> tuple[float, float]:
    """The fitness that the trackers' cones give this point, and the distance to the nearest of them."""
    search, highest, least = memory.search[0], -np.inf, np.inf
    for index in range(search.trackers):
        tracker = memory.trackers[index]
        if index != search.scout and tracker.cone > 0:
            away = distance(memory.vectors[index, CENTRE], point)
            highest, least = max(highest, _height(tracker) - tracker.cone * away), min(least, away)
    return highest, least


@stage
def take_survey(memory: Memory, rules: Record, count: int) -> None:
    """No point is lower than a peak's own flank there, so each makes the trackers' cones as steep as they must be."""
    search, survey = memory.search[0], memory.survey
    for row in range(count):
        fitness = memory.fitness[row]
        if fitness > -np.inf and search.surveyed < len(survey):
            copy(survey[search.surveyed, :-1], memory.points[row])
            survey[search.surveyed, -1] = fitness
            search.surveyed += 1
            for index in range(search.trackers):
                tracker, away = memory.trackers[index], distance(memory.vectors[index, CENTRE], memory.points[row])
                if _height(tracker) - fitness > tracker.cone * away > -1:
                    tracker.cone = (_height(tracker) - fitness) / max(away, 1e-9)
    wanted = min(rules.survey * leisure(search) ** rules.survey_power, len(survey)) if rules.surveying else 1
    if search.surveyed >= wanted:
        _launch(memory, rules)


@stage
def _launch(memory: Memory, rules: Record) -> None:
    search, survey = memory.search[0], memory.survey
    chosen, most, room = 0, -np.inf, rules.largest_radius
    for row in range(search.surveyed):
        fitness = promise = survey[row, -1]
        expected, away = _explained(memory, survey[row, :-1])
        if expected > -np.inf:
            excess, depth = max(fitness - expected, 0.0), max(search.best - fitness, 1e-150)
            promise = math.log(excess) - rules.survey_depth * math.log(depth) + rules.survey_distance * math.log(away)
        if promise > most:
            chosen, most, room = row, promise, min(away, 2 * rules.largest_radius)
    if search.trackers == len(memory.trackers):
        lowest = 0
        for index in range(search.trackers):
            lowest = index if memory.trackers[index].height < memory.trackers[lowest].height else lowest
        remove(memory, lowest)
    index = search.scout = search.trackers
    search.trackers, search.surveyed = index + 1, 0
    scout = memory.trackers[index]
    scout.generations = scout.retries = scout.age = scout.trust = 0
    scout.slope, scout.cone, scout.height, scout.variance, scout.summit = 0.0, 0.0, survey[chosen, -1], np.inf, -np.inf
    copy(memory.vectors[index, CENTRE], survey[chosen, :-1])
    # A wide scout sees through ripples, and a narrow one stays on a peak that shows in only a small region.
    radius = room * (rules.scout_radius + rules.rough_radius * ruggedness(search, rules))
    restart(memory, index, radius * math.exp(rules.scout_variety * (2 * uniform(search) - 1)))


@stage
def _is_futile(memory: Memory, rules: Record, neighbour: Record, away: float) -> bool:
    """Whether the scout is nearing a known peak, or is no higher than the flank of one."""
    search = memory.search[0]
    scout = memory.trackers[search.scout]
    if away < rules.abort * scout.radius and neighbour.trust > 0:
        return True
    flank = _explained(memory, memory.vectors[search.scout, SUMMIT])[0]
    return scout.top < flank + rules.explained * 0.1 * search.swing


@stage
def review(memory: Memory, rules: Record, index: int) -> None:
    """After a generation: drops one of two trackers on a peak, and makes a tracker of a scout that has arrived."""
    search, tracker, centre = memory.search[0], memory.trackers[index], memory.vectors[index, CENTRE]
    scouting, shift, dropped = index == search.scout, max(search.shift, LEAST_SHIFT), -1
    near, away = nearest(memory, centre, index)
    other, arrived = memory.trackers[near], tracker.radius < rules.settle * shift
    in_ripple = ruggedness(search, rules) * tracker.spread > rules.stuck * search.slope * tracker.radius > 0
    if away < min(rules.merge * shift, WIDEST_MERGE):
        worse = _height(tracker) - math.sqrt(tracker.variance) < _height(other) - math.sqrt(other.variance)
        tracker.trust = other.trust = max(tracker.trust, other.trust)
        dropped = index if worse else near
    elif scouting and ((arrived and in_ripple) or _is_futile(memory, rules, other, away)):
        dropped = index
    elif scouting and arrived:
        search.scout, search.idle, tracker.age = -1, False, 1
        copy(memory.vectors[index, ANCHOR], centre)
        search.finding += 0.1 * (1 - search.finding)
        search.slope = search.slope or tracker.slope
    if dropped >= 0:
        search.finding *= 0.9 if dropped == search.scout else 1.0
        remove(memory, dropped)
