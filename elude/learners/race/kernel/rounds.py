"""Asking and telling. A round is taken in only at the next `ask`, so that one which met a change can be left out."""

from functools import partial
from pathlib import Path

import numpy as np

from elude import kernels
from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage
from elude.kernels.linking import call_fitness
from elude.learners.race.kernel import racing, scouting, tracking, watching
from elude.learners.race.kernel.basics import Record, copy, remove
from elude.learners.race.layout import BEST, CENTRE, GENERATION, HIGH, LOW, PROBE, SURVEY, WITNESS, Memory

HERE = Path(__file__).parent
compiled = partial(Compiler(HERE, HERE.parent / "layout.py", Path(kernels.__file__).parent), _nrt=False)
"""Nothing here allocates, so no view of an array need count references."""

HUGE = 1e150
"""Fitness is cut to this, so that it can be squared."""


@stage
def _take_in(memory: Memory, rules: Record) -> None:
    search = memory.search[0]
    index = search.subject
    if search.job == SURVEY:
        scouting.take_survey(memory, rules, search.planned)
        return
    search.idle &= index == search.scout
    if search.job == PROBE:
        keep = tracking.take_probe(memory, rules, index)
    else:
        keep = tracking.take_generation(memory, rules, index, search.planned)
    if not keep:
        remove(memory, index)
    elif search.job == GENERATION:
        search.idle &= memory.trackers[index].top < search.best
        scouting.review(memory, rules, index)


@stage
def _plan(memory: Memory, rules: Record) -> None:
    search, index = memory.search[0], -1
    if not search.idle:
        index = racing.contender(memory, rules)
        index = index if index >= 0 else racing.retry(memory, rules)
    search.idle = index < 0
    if search.idle:
        index = racing.neglected(memory, rules)
        index = index if index >= 0 else search.scout
    if index < 0:
        search.job, search.planned = SURVEY, scouting.sample_survey(memory, rules)
    elif index == search.scout or memory.trackers[index].probed:
        search.job, search.planned = GENERATION, tracking.sample(memory, rules, index)
    else:
        search.job, search.planned = PROBE, 1
        copy(memory.points[0], memory.vectors[index, CENTRE])
    search.subject = index
    if search.idle and index == search.scout:
        search.explored += search.planned
    elif search.idle:
        search.kept += search.planned


@compiled
def ask(memory: Memory, all_rules: Record, candidates: Floats) -> int:
    """Fills the first rows of `candidates`, and says how many. Until `tell`, it gives the same again."""
    search, watch, rules, marks = memory.search[0], memory.watch[0], all_rules[0], memory.marks
    if search.changed or search.told:
        if search.changed:
            racing.meet_change(memory, rules)
        elif search.planned:
            _take_in(memory, rules)
        _plan(memory, rules)
        search.told = False
    watch.checking = rules.blind > 0 and watching.check_is_due(memory, rules)
    if watch.checking:
        copy(candidates[0], marks[WITNESS])
        return 1
    for row in range(search.planned):
        for axis in range(candidates.shape[1]):
            low, high = marks[LOW, axis], marks[HIGH, axis]
            value = low + (high - low) * memory.points[row, axis]
            candidates[row, axis] = value if rules.margin else min(max(value, low), high)
    return search.planned


@compiled
def tell(memory: Memory, candidates: Floats, fitness: Floats) -> None:
    search, watch = memory.search[0], memory.watch[0]
    for row in range(len(fitness)):
        memory.fitness[row] = value = min(max(fitness[row], -HUGE), HUGE) if np.isfinite(fitness[row]) else -np.inf
        if value > search.best and not watch.checking:
            search.best = value
            copy(memory.marks[BEST], candidates[row])
    if watch.checking:
        watching.take_check(memory, memory.fitness[0])
    else:
        search.told = True
        if watch.checked < 0:
            watching.appoint_witness(memory)
    search.clock += len(fitness)


@compiled
def take_rounds(
    memory: Memory, rules: Record, address: int, data: Floats, limit: int, candidates: Floats, fitness: Floats
) -> int:
    done = 0
    while True:
        count = ask(memory, rules, candidates[done:])
        if done + count >= limit:
            return done
        asked, scores = candidates[done : done + count], fitness[done : done + count]
        call_fitness(address, asked, data, scores)
        tell(memory, asked, scores)
        done += count
