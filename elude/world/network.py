"""The paper's controller."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from elude.world.controller import Controller


class Network(Controller):
    """A neural network with one hidden layer, sigmoid throughout."""

    kind = "network"
    portable = True
    scale = -1 / math.log(2)  # which `sigmoid2` wants

    @property
    def parameters(self) -> int:
        return self.hidden * (self.inputs + 1) + 2 * (self.hidden + 1)

    @property
    def states(self) -> int:
        """The hidden neurons' activity, which only the same step reads."""
        return self.hidden

    def used(self, live: Sequence[int]) -> Sequence[int]:
        each = self.inputs + 1
        first_layer = [each * neuron + column for neuron in range(self.hidden) for column in (*live, self.inputs)]
        return [*first_layer, *range(each * self.hidden, self.parameters)]

    @classmethod
    def stage(cls) -> Callable[[Any], None]:
        from elude.kernels.compiling import stage
        from elude.kernels.lanes import fma
        from elude.kernels.maths import sigmoid2
        from elude.kernels.memory import load, load_row, store
        from elude.kernels.width import LANES

        @stage
        def weigh(weights: Any, first: int, columns: int, values: Any, start: int, second: int) -> tuple[Any, Any]:
            one, other = load_row(weights, first + columns), load_row(weights, second + columns)
            for column in range(columns):
                value = load(values, (start + column) * LANES)
                one = fma(load_row(weights, first + column), value, one)
                other = fma(load_row(weights, second + column), value, other)
            return one, other

        @stage
        def layer(pack: Any, first: int, columns: int, values: Any, start: int, sums: Any, row: int, end: int) -> None:
            """Neurons go two at a time, which gives the multipliers enough sums to work on."""
            while row + 1 < end:
                one, other = weigh(pack.weights, first, columns, values, start, first + columns + 1)
                store(sums, row * LANES, one)
                store(sums, (row + 1) * LANES, other)
                row, first = row + 2, first + 2 * (columns + 1)
            if row < end:
                store(sums, row * LANES, weigh(pack.weights, first, columns, values, start, first)[0])

        @stage
        def fire(sums: Any, rows: int) -> None:
            for row in range(rows):
                store(sums, row * LANES, sigmoid2(load(sums, row * LANES)))

        def think(pack: Any) -> None:
            """One part at a time for all bands, so that no neuron waits for the one just before it."""
            for number in range(len(pack.agents)):
                band = pack.agents[number]
                first, start, row = band.first_parameter, 2 * band.sight, band.first_state
                # The paper's sizes, with carnivores and without, get loops of a known length.
                if band.live == 12:
                    layer(pack, first, 12, pack.inputs, start, pack.states, row, row + band.hidden)
                elif band.live == 8:
                    layer(pack, first, 8, pack.inputs, start, pack.states, row, row + band.hidden)
                else:
                    layer(pack, first, band.live, pack.inputs, start, pack.states, row, row + band.hidden)
            fire(pack.states, pack.rules.state_rows)
            for number in range(len(pack.agents)):
                band, row = pack.agents[number], 2 * number
                first = band.first_parameter + band.hidden * (band.live + 1)
                layer(pack, first, band.hidden, pack.states, band.first_state, pack.outputs, row, row + 2)
            fire(pack.outputs, 2 * len(pack.agents))

        return think
