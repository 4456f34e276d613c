"""One world, stepped from Python by the kernel that scores it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Floats
from elude.kernels.width import LANES
from elude.world.kernel.layout import ACT, AGENTS, BEGIN, COUNTS, FITNESS, KINDS, RESULTS, SENSE, THINK
from elude.world.simulation import Simulation
from elude.world.tasks import Counts


class Episode:
    """Between steps, every agent has already looked around. Without `weights`, moves must come through `act`."""

    def __init__(self, simulation: Simulation, seed: int, weights: Floats | None = None) -> None:
        self.simulation, self.step = simulation, 0
        self._beginning = simulation, seed, weights
        self._plan = plan = simulation.plan(worlds=1)
        memory, self._results = np.zeros(plan.words, np.uint32), np.zeros((RESULTS, 1))
        strategy = plan.readable(np.zeros((1, plan.dimension)) if weights is None else weights[None])
        self._arguments = plan.tables, memory, strategy, np.array([seed % 2**64], np.uint64), 0, self._results
        self._memory = memory[-memory.ctypes.data % 64 // 4 :]
        sizes = plan.agents["stop"] - plan.agents["first"]
        self._band = np.arange(len(sizes)).repeat(sizes)
        self._lane = np.concatenate([np.arange(size) for size in sizes])
        # Where each agent's two numbers stand, in `outputs` and in `net`.
        self._pairs = (2 * self._band[:, None] + np.arange(2)) * LANES + self._lane[:, None]
        self._play(BEGIN | SENSE)

    def __reduce__(self) -> tuple[type["Episode"], tuple[Any, ...], tuple[Any, ...]]:
        """A copy begins anew and then catches up, as the memory's layout depends on its address and the processor."""
        bodies = self._plan.first[KINDS]
        places, gone = (self._region(name)[:bodies] for name in ("places", "gone"))
        net, states = self._region("net")[self._pairs], self._region("states")[self._states()]
        return Episode, self._beginning, (self.step, places, gone, net, states, self._totals().sum(1))

    def __setstate__(self, so_far: tuple[Any, ...]) -> None:
        self.step, places, gone, net, states, totals = so_far
        self._region("places")[: len(places)], self._region("gone")[: len(gone)] = places, gone
        self._region("net")[self._pairs], self._totals()[:, 0] = net, totals
        self._region("states")[self._states()] = states
        self.look()

    def advance(self, steps: int = 1) -> None:
        """Lets the controllers play on."""
        self._play(SENSE | THINK | ACT, steps)
        self.step += steps
        self.look()

    def act(self, outputs: Floats) -> None:
        """Plays one step with these (agents, 2) values in [0, 1] in place of the controllers' actions."""
        self._region("outputs").view(np.float32)[self._pairs] = outputs
        self._play(ACT)
        self.step += 1
        self.look()

    def look(self) -> None:
        """Senses anew, as is needed after writing to `places`."""
        self._play(SENSE)

    def places(self, kind: int) -> NDArray[np.uint16]:
        """A view of the (x, y) of each body of a kind, in grid units."""
        return self._of_kind("places", kind).view(np.uint16).reshape(-1, 2)

    def reappeared(self, kind: int, since: int) -> NDArray[np.intp]:
        """The bodies that were eaten, killed or caught after that step."""
        return np.flatnonzero(self._of_kind("gone", kind) > since)

    @property
    def counts(self) -> Counts:
        """So far. Travel grows only when a window closes."""
        return Counts(*self._results[:COUNTS].copy())

    @property
    def fitness(self) -> float:
        return float(self._results[FITNESS, 0])

    @cached_property
    def sensing(self) -> NDArray[np.bool_]:
        """(agents, kind, rank): whether that agent senses such a body."""
        sensing: NDArray[np.bool_]
        sensing = np.arange(self.simulation.world.nearest) < self._plan.agents["sensed"][self._band, :, None]
        return sensing

    @property
    def nearest(self) -> NDArray[np.uint32]:
        """(agents, kind, rank): the index of that body within its kind, wherever `sensing`."""
        starts = self._plan.agents["keys"][self._band] + self._lane[:, None]
        keys = starts[..., None] + np.arange(self.simulation.world.nearest) * LANES * self.sensing
        nearest: NDArray[np.uint32] = self._region("keys")[keys] & self._plan.rules["index_mask"]
        return nearest

    @property
    def touching(self) -> NDArray[np.intp]:
        """The agents that will count a collision in the next step."""
        keys = self._region("keys")[self._plan.agents["keys"][self._band, AGENTS] + self._lane]
        return np.flatnonzero(keys <= self._plan.rules["collide"]["key"])

    @property
    def inputs(self) -> NDArray[np.float32]:
        """(agents, inputs): what each controller is given."""
        live, cells = self._input_cells
        inputs = np.zeros(live.shape, np.float32)
        inputs[live] = self._region("inputs").view(np.float32)[cells]
        return inputs

    @cached_property
    def _input_cells(self) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """Which inputs are in use, and where the kernel leaves those."""
        rows = self._plan.input_rows.reshape(len(self._plan.agents), -1)[self._band]
        return rows >= 0, (rows * LANES + self._lane[:, None])[rows >= 0]

    def _states(self) -> NDArray[np.intp]:
        """Where the controller keeps each agent's numbers."""
        bands = zip(self._plan.agents[self._band], self._lane, strict=True)
        return np.concatenate(
            [(band["first_state"] + np.arange(band["states"])) * LANES + lane for band, lane in bands]
        )

    def _totals(self) -> NDArray[np.int64]:
        return self._region("totals")[: 2 * COUNTS * LANES].view(np.int64).reshape(COUNTS, LANES)

    def _region(self, name: str) -> NDArray[np.uint32]:
        return self._memory[self._plan.rules[name] :]

    def _of_kind(self, region: str, kind: int) -> NDArray[np.uint32]:
        first = self._plan.rules["first"]
        return self._region(region)[first[kind] : first[kind + 1]]

    def _play(self, parts: int, steps: int = 1) -> None:
        self.simulation.play(*self._arguments, parts, (0, 1), (self.step + 1, self.step + 1 + steps))
