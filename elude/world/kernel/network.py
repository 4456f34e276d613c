"""The agents' networks."""

import math
from typing import Any

import numpy as np

from elude.compiling import stage
from elude.kernels.lanes import fma
from elude.kernels.maths import sigmoid2
from elude.kernels.memory import Pointer, load, load_row, store
from elude.kernels.width import LANES, WIDTH
from elude.world.kernel.layout import Pack

SCALE = -1 / math.log(2)
LARGEST = 1e30
"""Weights are cut off here, so that no sum overflows."""


@stage
def load_weights(pack: Pack, world: int, strategy: Any) -> None:
    for member in range(WIDTH >> pack.rules.world_bits):
        lane = member * pack.rules.worlds + world
        for column in range(len(pack.used)):
            weight = strategy[np.uint64(pack.used[column])]
            pack.weights[column * WIDTH + lane] = SCALE * min(max(weight, -LARGEST), LARGEST)


@stage
def think(pack: Pack) -> None:
    """One part at a time for all bands, so that no neuron waits for the one just before it."""
    for number in range(len(pack.hidden_layer)):
        pair = pack.hidden_layer[number]
        # The paper's sizes, with carnivores and without, get loops of a known length.
        if pair.values == 12:
            _weigh(pack, pair, 12, pack.inputs, pack.hidden)
        elif pair.values == 8:
            _weigh(pack, pair, 8, pack.inputs, pack.hidden)
        else:
            _weigh(pack, pair, pair.values, pack.inputs, pack.hidden)
    _fire(pack.hidden_layer, pack.hidden)
    for number in range(len(pack.output_layer)):
        pair = pack.output_layer[number]
        _weigh(pack, pair, pair.values, pack.hidden, pack.outputs)
    _fire(pack.output_layer, pack.outputs)


@stage
def _weigh(pack: Pack, pair: Any, columns: int, values: Pointer, activity: Pointer) -> None:
    if pair.row == pair.other_row:
        _sum(pack, pair, columns, values, activity, False)
    else:
        _sum(pack, pair, columns, values, activity, True)


@stage
def _sum(pack: Pack, pair: Any, columns: int, values: Pointer, activity: Pointer, both: bool) -> None:
    """Neurons go two at a time, which gives the multipliers enough sums to work on."""
    one = load_row(pack.weights, pair.weights + columns)
    other = load_row(pack.weights, pair.other_weights + columns)
    for column in range(columns):
        value = load(values, (pair.first_value + column) * LANES)
        one = fma(load_row(pack.weights, pair.weights + column), value, one)
        other = fma(load_row(pack.weights, pair.other_weights + column), value, other)
    store(activity, pair.row * LANES, one)
    if both:
        store(activity, pair.other_row * LANES, other)


@stage
def _fire(pairs: Any, activity: Pointer) -> None:
    for row in range(pairs[-1].other_row + 1):
        store(activity, row * LANES, sigmoid2(load(activity, row * LANES)))
