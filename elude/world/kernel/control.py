"""What a controller's stage may do with each `band` of `pack.agents`. Numbers count from 0 and are not checked.

A band tells its controller's `inputs`, `hidden`, `parameters` and `states`. Values have a lane for each agent.
"""

from typing import Any

from elude.kernels.compiling import stage
from elude.kernels.lanes import Lanes, filled, maximum, minimum
from elude.kernels.memory import load, load_row, store
from elude.kernels.width import LANES
from elude.world.kernel.layout import Pack


@stage
def sense(pack: Pack, band: Any, number: int) -> Lanes:
    row = pack.input_rows[band.first_input + number]
    return load(pack.inputs, row * LANES) if row >= 0 else filled(0.0)


@stage
def parameter(pack: Pack, band: Any, number: int) -> Lanes:
    return load_row(pack.weights, band.first_parameter + number)


@stage
def state(pack: Pack, band: Any, number: int) -> Lanes:
    return load(pack.states, (band.first_state + number) * LANES)


@stage
def set_state(pack: Pack, band: Any, number: int, value: Lanes) -> None:
    store(pack.states, (band.first_state + number) * LANES, value)


@stage
def act(pack: Pack, band: Any, heading: Lanes, stride: Lanes) -> None:
    """Each is cut to [0, 1], and NaN is 0, so that no controller outruns its speed."""
    store(pack.outputs, band.first_output * LANES, minimum(maximum(filled(0.0) + heading, 0.0), 1.0))
    store(pack.outputs, (band.first_output + 1) * LANES, minimum(maximum(filled(0.0) + stride, 0.0), 1.0))
