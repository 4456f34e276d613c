"""A feed-forward network whose weights are a candidate."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from elude.core.contracts import Floats
from elude.gym.spaces import MISFIT, Space, decoder, encoder
from elude.kernels.compiling import Compiler, stage

Sizes = NDArray[np.int64]

ONE: Any = np.uint64(1)
"""Unsigned indices spare each look-up the test for a negative one."""

compiled = Compiler(Path(__file__).parent)


@stage
def forward(weights: Floats, sizes: Sizes, units: Floats) -> Any:
    """Fills in `units`, which holds layer after layer and begins with the inputs. Returns where the outputs begin.

    Each unit has a bias and then its weights; hidden units apply tanh.
    """
    row: Any = np.uint64(0)
    first = row
    for layer in range(1, len(sizes)):
        sources, count = np.uint64(sizes[layer - 1]), np.uint64(sizes[layer])
        inputs, outputs, stride = units[first:], units[first + sources :], sources + ONE
        # A sum is a chain of dependent additions, so four run side by side. Past the layer's end they repeat its last.
        for a in range(np.uint64(0), count, np.uint64(4)):
            b = min(a + ONE, count - ONE)
            c = min(b + ONE, count - ONE)
            d = min(c + ONE, count - ONE)
            of_a, of_b = weights[row + a * stride :], weights[row + b * stride :]
            of_c, of_d = weights[row + c * stride :], weights[row + d * stride :]
            sum_a, sum_b, sum_c, sum_d = of_a[0], of_b[0], of_c[0], of_d[0]
            for source in range(sources):
                value, at = inputs[source], source + ONE
                sum_a, sum_b = sum_a + of_a[at] * value, sum_b + of_b[at] * value
                sum_c, sum_d = sum_c + of_c[at] * value, sum_d + of_d[at] * value
            outputs[a], outputs[b], outputs[c], outputs[d] = sum_a, sum_b, sum_c, sum_d
        if layer < len(sizes) - 1:
            for unit in range(count):
                outputs[unit] = math.tanh(outputs[unit])
        row, first = row + count * stride, first + sources
    return first


@compiled
def _outputs(weights: Floats, sizes: Sizes, inputs: Floats) -> Floats:
    if len(inputs) != sizes[0]:
        raise ValueError(MISFIT)
    units = np.empty(sizes.sum())
    for index, value in enumerate(inputs):
        units[index] = value
    return units[forward(weights, sizes, units) :]


@compiled
def _largest(weights: Floats, sizes: Sizes, inputs: Floats) -> int:
    return int(_outputs(weights, sizes, inputs).argmax())


def policy(sizes: Sizes, observations: Space, actions: Space) -> Callable[[Floats, Any], Any]:
    """What turns weights and an observation into an action."""
    encode, decode = encoder(observations), decoder(actions)
    if isinstance(actions, spaces.Discrete):  # The usual case takes one call less.
        start = int(actions.start)
        return lambda weights, observation: start + _largest(weights, sizes, encode(observation))
    return lambda weights, observation: decode(_outputs(weights, sizes, encode(observation)))
