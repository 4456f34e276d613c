"""From the nearest bodies to the controller's inputs."""

from elude.kernels.compiling import stage
from elude.kernels.lanes import absolute, fma, from_bits, sqrt, subtract_halves
from elude.kernels.maths import times_sign, unsigned_angle
from elude.kernels.memory import gather, load, store
from elude.kernels.width import LANES
from elude.world.kernel.bodies import HALF_SIZE, split
from elude.world.kernel.layout import Pack

LEAD = 2
"""How many sights locating is ahead of measuring."""


@stage
def measure_sights(pack: Pack) -> None:
    """Gives each sight its distance and angle.

    Locating keeps the processor's loads busy, and measuring its divider. On different sights, they run at once.
    """
    sights = len(pack.sights)
    for sight in range(sights + LEAD):
        if sight >= LEAD:
            _measure(pack, sight - LEAD)
        if sight < sights:
            _locate(pack, sight)
    for sight in range(sights):
        _take_bearing(pack, sight)


@stage
def _locate(pack: Pack, number: int) -> None:
    sight = pack.sights[number]
    there = gather(pack.seen, sight.start, pack.offsets, number * LANES)
    store(pack.offsets, number * LANES, subtract_halves(there, load(pack.places, sight.place)))


@stage
def _measure(pack: Pack, number: int) -> None:
    """Stores the distance, and in the angle's place the ratio that it is taken from."""
    x, y = split(load(pack.offsets, number * LANES))
    x = x + 2.0**-20  # changes only 0, so that the angle of no offset is 0
    length = sqrt(fma(x, x, y * y))
    store(pack.inputs, 2 * number * LANES, length * (1 / HALF_SIZE))
    store(pack.inputs, (2 * number + 1) * LANES, x / (length + absolute(y)))


@stage
def _take_bearing(pack: Pack, number: int) -> None:
    at, y = (2 * number + 1) * LANES, from_bits(load(pack.offsets, number * LANES))
    store(pack.inputs, at, times_sign(unsigned_angle(load(pack.inputs, at)), y))
