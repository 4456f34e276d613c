"""Playing many worlds to their end."""

from functools import lru_cache

import numpy as np

from elude.contracts import Floats
from elude.kernels.width import WIDTH
from elude.world.arguments import Seeds
from elude.world.kernel.layout import ACT, BEGIN, RESULTS, SENSE, THINK
from elude.world.kernel.play import play
from elude.world.plan import Plan
from elude.world.settings import World
from elude.world.tasks import Task


class Simulation:
    """A world under given tasks, which any number of threads may run at once.

    `kinds` is how many kinds of body the networks have inputs for, if they were shaped by another world.
    """

    def __init__(self, world: World, tasks: tuple[Task, ...], kinds: int | None = None) -> None:
        self.world, self.tasks, self.kinds = world, tasks, kinds or len(world.input_kinds)
        self._plans: dict[int, Plan] = {}

    def __reduce__(self) -> tuple[type["Simulation"], tuple[object, ...]]:
        """Plans suit this processor's vectors alone, so a copy makes its own."""
        return Simulation, (self.world, self.tasks, self.kinds)

    def plan(self, worlds: int) -> Plan:
        if worlds not in self._plans:
            self._plans[worlds] = Plan(self.world, self.tasks, self.kinds, worlds)
        return self._plans[worlds]

    def run(self, weights: Floats, seeds: Seeds, shift: int = 0) -> Floats:
        """Plays one world for each of `seeds + shift`, which the rows of weights share equally, in order.

        The result has a column for each, with the five counts and then the fitness.
        """
        results, trials = np.empty((RESULTS, len(seeds))), len(seeds)
        full, steps = trials - trials % WIDTH, (1, self.world.steps + 1)
        for first, stop in ((0, full), (full, trials)):
            if first < stop:
                plan = self.plan(min(1 << (stop - first - 1).bit_length(), WIDTH))
                memory, parts = np.empty(plan.words, np.uint32), BEGIN | SENSE | THINK | ACT
                play(plan.tables, memory, plan.readable(weights), seeds, shift, results, parts, (first, stop), steps)
        return results


recent_simulation = lru_cache(maxsize=8)(Simulation)
"""Saves planning anew when a script plays the same world again and again."""
