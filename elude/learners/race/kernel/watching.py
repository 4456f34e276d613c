"""Noticing changes without being told, by evaluating a witness point again.

Each late evaluation costs a great error, so it learns whether changes are regular, and then checks just as one is due.
"""

import numpy as np

from elude.kernels.compiling import stage
from elude.learners.race.kernel.basics import Record, copy
from elude.learners.race.layout import BEST, WITNESS, Memory

LEAST_GAP = 24


@stage
def check_is_due(memory: Memory, rules: Record) -> bool:
    """Whether to check before the round that is planned."""
    search, watch = memory.search[0], memory.watch[0]
    if watch.checked < 0:
        return False
    opens, closes = watch.earliest + watch.shortest, watch.latest + watch.longest
    predictable = rules.predicting > 0 and watch.shortest > 4 * (closes - opens + search.planned)
    if predictable and search.clock + search.planned >= opens and watch.checked < closes:
        return True
    since = max(search.period, search.clock - search.began)
    patience = min(1 + 3 * watch.streak, 20) if predictable and search.clock < opens else 1
    return search.clock - watch.checked > patience * max(LEAST_GAP, since / 200)


@stage
def take_check(memory: Memory, fitness: float) -> None:
    search, watch = memory.search[0], memory.watch[0]
    if fitness == watch.fitness:
        appoint_witness(memory)  # Only now is the best point known to have been evaluated before any change.
    else:
        earliest, latest = watch.checked + 1, search.clock
        shortest, longest = earliest - watch.latest, latest - watch.earliest
        if shortest <= watch.longest and longest >= watch.shortest:
            shortest, longest = max(shortest, watch.shortest), min(longest, watch.longest)
            watch.streak += 1
        else:
            watch.streak = 0
        watch.earliest, watch.latest, watch.shortest, watch.longest = earliest, latest, shortest, longest
        watch.fitness, watch.checked, search.changed = fitness, search.clock, True


@stage
def appoint_witness(memory: Memory) -> None:
    search, watch = memory.search[0], memory.watch[0]
    if search.best > -np.inf:
        watch.fitness = search.best
        copy(memory.marks[WITNESS], memory.marks[BEST])
    watch.checked = search.clock
