"""Which tracker gets the next round, and what a change does to all of them."""

import math

import numpy as np

from elude.kernels.compiling import stage
from elude.learners.race.kernel.basics import Record, copy, distance, leisure, uniform
from elude.learners.race.kernel.tracking import restart
from elude.learners.race.layout import ANCHOR, CENTRE, SUMMIT, Memory


@stage
def contender(memory: Memory, rules: Record) -> int:
    """The tracker with the greatest expected improvement for its cost, or -1 if none is worth a round."""
    search, chosen = memory.search[0], -1
    most = rules.tolerance * search.slope * search.shift / leisure(search) ** rules.tolerance_power
    for index in range(search.trackers):
        tracker = memory.trackers[index]
        if index == search.scout and not tracker.top >= search.best > -np.inf:
            continue
        if search.best == -np.inf:
            worth = tracker.height
            most = most if chosen >= 0 else -np.inf
        elif not rules.racing:
            worth = tracker.slope * tracker.radius / 20
        else:
            scale, lead = rules.tail * math.sqrt(tracker.variance), tracker.height - search.best
            if lead < -12 * scale:
                continue
            worth = lead if lead >= 12 * scale else scale * math.log(1 + math.exp(lead / scale))  # a logistic belief
            worth *= 1 / (1 + tracker.radius / (rules.far * search.shift)) if tracker.probed else rules.probe_worth
        if worth > most:
            chosen, most = index, worth
    return chosen


@stage
def retry(memory: Memory, rules: Record) -> int:
    """Starts again around the leader or a close rival, which may sit in a ripple. Returns which, or -1."""
    search, chosen = memory.search[0], -1
    most = 1 - rules.retries * min(leisure(search), 4.0)
    for index in range(search.trackers if rules.polishing else 0):
        tracker = memory.trackers[index]
        behind = (search.best - tracker.summit) / (rules.retry_margin * search.slope * search.shift)
        if index != search.scout and -behind - tracker.retries > most:
            chosen, most = index, -behind - tracker.retries
    if chosen >= 0:
        tracker = memory.trackers[chosen]
        tracker.retries += 1
        copy(memory.vectors[chosen, CENTRE], memory.vectors[chosen, SUMMIT])
        radius = rules.retry_radius * search.shift * math.exp(2 * uniform(search) - 1)
        restart(memory, chosen, radius if tracker.trust > 0 else max(radius, rules.verify))
        tracker.height, tracker.variance = tracker.summit, (rules.doubt * rules.more_lift * tracker.spread) ** 2
    return chosen


@stage
def neglected(memory: Memory, rules: Record) -> int:
    """The tracker that most needs to catch up with its peak before a later race, or -1 if it is the scout's turn."""
    search, chosen, most = memory.search[0], -1, 0.0
    share = rules.upkeep * (1 - min(rules.upkeep_cut, 1.0) * search.finding)
    if rules.maintaining and search.changes and search.kept < share * (search.explored + search.kept):
        for index in range(search.trackers):
            tracker = memory.trackers[index]
            if tracker.trust <= 0 and not tracker.probed and index != search.scout:
                return index
            need = tracker.radius - rules.upkeep_radius * search.shift
            if need > most and index != search.scout and not tracker.retries:
                need *= math.exp(min(tracker.height - search.best, 0.0) / (rules.upkeep_range * search.swing))
                if need > most:
                    chosen, most = index, need
    return chosen


@stage
def _measure(memory: Memory, index: int) -> None:
    """Learns from a tracker that ended the environment close to its peak how far peaks move and heights swing."""
    search, tracker = memory.search[0], memory.trackers[index]
    moved = distance(memory.vectors[index, CENTRE], memory.vectors[index, ANCHOR])
    if tracker.age == 0 and moved < 0.25:
        search.measured = min(search.measured + 1, 30)
        search.shift = max(search.shift + (min(moved, 2 * search.shift) - search.shift) / (search.measured + 1), 1e-6)
        swung = min(1.25 * abs(tracker.height - tracker.anchor_height), 5 * search.swing)
        search.swing += (swung - search.swing) / max(search.measured, 8)
    if tracker.summit == search.best and tracker.slope > 0 and search.slope > 0:
        search.slope *= (tracker.slope / search.slope) ** max(0.05, 1 / (search.changes + 2))
    copy(memory.vectors[index, ANCHOR], memory.vectors[index, CENTRE])
    tracker.age, tracker.anchor_height = -1, tracker.height


@stage
def meet_change(memory: Memory, rules: Record) -> None:
    search, usual_height, trusted = memory.search[0], 0.0, 0
    if not search.swing:
        search.swing = 3 * search.slope * search.shift
    for index in range(search.trackers):
        tracker = memory.trackers[index]
        if tracker.retries:
            copy(memory.vectors[index, CENTRE], memory.vectors[index, SUMMIT])
            tracker.radius, tracker.height, tracker.variance = 0.1 * search.shift, tracker.summit, 0.0
        if index != search.scout and tracker.generations > 2 and tracker.radius < 0.6 * search.shift:
            _measure(memory, index)
        if tracker.trust > 0:
            usual_height, trusted = usual_height + tracker.height, trusted + 1
    for index in range(search.trackers):
        tracker = memory.trackers[index]
        reversion = rules.reversion if trusted > 1 else 0.0
        tracker.height += reversion * (usual_height / max(trusted, 1) - tracker.height)
        tracker.variance = (1 - reversion) ** 2 * tracker.variance + (rules.swing * search.swing) ** 2
        restart(memory, index, min(math.hypot(tracker.radius, rules.reach * search.shift), rules.largest_radius))
        tracker.probed = tracker.generations = tracker.retries = 0
        tracker.age, tracker.summit, tracker.cone = tracker.age + 1, -np.inf, 0.0
    lasted = search.clock - search.began
    search.period += (lasted - search.period) / min(search.changes + 1, 4)
    search.began, search.changes, search.best = search.clock, search.changes + 1, -np.inf
    search.idle = search.surveyed = search.changed = 0
    search.explored, search.kept = 0.7 * search.explored, 0.7 * search.kept
