"""Playing many worlds to their end."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Floats
from elude.kernels.width import WIDTH
from elude.world.kernel.layout import ACT, BEGIN, RESULTS, SENSE, THINK
from elude.world.kernel.play import kernel_with
from elude.world.plan import Plan
from elude.world.settings import WorldRules, controllers
from elude.world.tasks import Task


class Simulation:
    """A world under given tasks, which any number of threads may run at once.

    `kinds` is how many kinds of body the controllers have inputs for, if they were shaped by another world.
    """

    def __init__(self, world: WorldRules, tasks: tuple[Task, ...], kinds: int | None = None) -> None:
        self.world, self.tasks, self.kinds = world, tasks, kinds or len(world.input_kinds)
        self.dimension = sum(controller.parameters for controller in world.controllers(self.kinds))
        self.play = kernel_with(controllers.get(world.controller).stage)
        self._plans: dict[int, Plan] = {}

    def __reduce__(self) -> tuple[type["Simulation"], tuple[object, ...]]:
        """Plans suit this processor's vectors alone, so a copy makes its own."""
        return Simulation, (self.world, self.tasks, self.kinds)

    def plan(self, worlds: int) -> Plan:
        if worlds not in self._plans:
            self._plans[worlds] = Plan(self.world, self.tasks, self.kinds, worlds)
        return self._plans[worlds]

    def run(self, weights: Floats, seeds: NDArray[np.uint64], shift: int = 0) -> Floats:
        """Plays one world for each of `seeds + shift`, which the rows of weights share equally, in order.

        The result has a column for each, with the five counts and then the fitness.
        """
        results, trials = np.empty((RESULTS, len(seeds))), len(seeds)
        full, steps = trials - trials % WIDTH, (1, self.world.steps + 1)
        for first, stop in ((0, full), (full, trials)):
            if first < stop:
                plan = self.plan(min(1 << (stop - first - 1).bit_length(), WIDTH))
                memory, parts = np.empty(plan.words, np.uint32), BEGIN | SENSE | THINK | ACT
                rows = plan.readable(weights)
                self.play(plan.tables, memory, rows, seeds, shift, results, parts, (first, stop), steps)
        return results


@lru_cache(maxsize=8)
def recent_simulation(world: WorldRules, tasks: tuple[Task, ...], controller: type) -> Simulation:
    """Saves planning anew when a script plays the same world again. A notebook may have redefined its controller."""
    return Simulation(world, tasks)
