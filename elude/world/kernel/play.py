"""The kernel: every stage of a step, in order. Scoring, replay and stepping from outside all run this one function."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from elude.kernels import SOURCES
from elude.kernels.compiling import Compiler, stage
from elude.kernels.fingerprint import fingerprint
from elude.kernels.maths import splitmix
from elude.kernels.memory import align_stack, region, store
from elude.kernels.width import LANES, WIDTH
from elude.world.kernel.bodies import respawn
from elude.world.kernel.layout import ACT, BEGIN, COUNTS, KINDS, SENSE, THINK, Pack
from elude.world.kernel.rules import catch, close_window, collide, eat, kill, move_agents, move_carnivores
from elude.world.kernel.scoring import report
from elude.world.kernel.search import NOBODY, find_nearest
from elude.world.kernel.senses import measure_sights

LARGEST = 1e30
"""Parameters are cut off here, so that no sum overflows."""

compiled = Compiler(Path(__file__).parent, SOURCES)


@cache
def kernel_with(controller_stage: Callable[[], Any]) -> Callable[..., None]:
    """The kernel in which that stage thinks. It serves every world."""
    given = controller_stage()
    think = stage(getattr(given, "py_func", given))

    def play(
        tables: Any,
        memory: Any,
        weights: Any,
        seeds: Any,
        shift: int,
        results: Any,
        parts: int,
        trials: Any,
        steps: Any,
    ) -> None:
        """Plays `range(*steps)` in each of `range(*trials)`, and writes the results so far to its column.

        A trial's world has the seed `seeds[trial] + shift`. The rows of `weights` share the seeds equally, in order.
        Without BEGIN among the `parts`, it carries on with the pack that is in `memory`.
        """
        align_stack()
        rules = tables[0][0]
        pack = Pack(
            rules,
            tables[1],
            tables[2],
            tables[3],
            tables[4],
            tables[5],
            tables[6],
            region(memory, rules.members, np.uint32),
            region(memory, rules.edge, np.uint32),
            region(memory, rules.places, np.uint32),
            region(memory, rules.seen, np.uint32),
            region(memory, rules.gone, np.uint32),
            region(memory, rules.keys, np.uint32),
            region(memory, rules.offsets, np.uint32),
            region(memory, rules.inputs, np.float32),
            region(memory, rules.weights, np.float32),
            region(memory, rules.states, np.float32),
            region(memory, rules.outputs, np.float32),
            region(memory, rules.net, np.float32),
            region(memory, rules.totals, np.int64),
            region(memory, rules.streams, np.uint64),
        )
        seeds_each = len(seeds) // len(weights)
        for first in range(trials[0], trials[1], rules.worlds):
            if parts & BEGIN:
                _clear(pack)
                for world in range(rules.worlds):
                    trial = min(first + world, trials[1] - 1)  # the last trial fills a pack that is short
                    _load_parameters(pack, world, weights[trial // seeds_each])
                    _populate(pack, world, seeds[trial] + np.uint64(shift))
            for step in range(steps[0], steps[1]):
                if parts & SENSE:
                    find_nearest(pack)
                    measure_sights(pack)
                if parts & THINK:
                    think(pack)
                if parts & ACT:
                    eat(pack, step)
                    collide(pack)
                    move_carnivores(pack)
                    catch(pack, step)
                    move_agents(pack)
                    kill(pack, step)
                    if step % rules.travel_window == 0 or step == rules.steps:
                        close_window(pack)
            for trial in range(first, min(first + rules.worlds, trials[1])):
                report(pack, trial - first, weights[trial // seeds_each], results[:, trial])

    return compiled(play, WIDTH, fingerprint(think), _nrt=False)


@stage
def _load_parameters(pack: Pack, world: int, strategy: Any) -> None:
    for member in range(WIDTH >> pack.rules.world_bits):
        lane = member * pack.rules.worlds + world
        for column in range(len(pack.used)):
            weight = strategy[np.uint64(pack.used[column])]
            pack.weights[column * WIDTH + lane] = pack.rules.scale * min(max(weight, -LARGEST), LARGEST)


@stage
def _populate(pack: Pack, world: int, seed: np.uint64) -> None:
    pack.streams[world] = splitmix(0, seed)
    for kind in range(KINDS - 1, -1, -1):  # obstacles first, since the rest keep clear of them
        for body in range(pack.rules.first[kind], pack.rules.first[kind + 1]):
            respawn(pack, kind, body, world, 0)


@stage
def _clear(pack: Pack) -> None:
    for row in range(2 * len(pack.agents)):
        store(pack.net, row * LANES, 0.0)
        store(pack.outputs, row * LANES, 0.0)
    for row in range(pack.rules.state_rows):
        store(pack.states, row * LANES, 0.0)
    store(pack.keys, 0, NOBODY)
    store(pack.edge, 0, 0xFFFFFFFF)
    store(pack.edge, LANES, 0)
    for lane in range(LANES):
        pack.members[lane] = lane >> pack.rules.world_bits
    for lane in range(COUNTS * LANES):
        pack.totals[lane] = 0
