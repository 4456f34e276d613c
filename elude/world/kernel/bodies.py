"""Placing and moving bodies on the torus.

A position or an offset is one 32-bit word: x in the low half and y in the high half, so the torus wraps for free.
"""

from typing import Any

import numpy as np

from elude.kernels.compiling import stage
from elude.kernels.lanes import (
    Lanes,
    add_halves,
    filled,
    fma,
    maximum,
    minimum,
    rint,
    subtract_halves,
    to_float,
    to_int,
    where,
    with_low_half,
)
from elude.kernels.maths import splitmix
from elude.kernels.memory import load, load_row, store
from elude.kernels.width import LANES, WIDTH
from elude.world.kernel.layout import KINDS, OBSTACLES, Pack

UNIT, HALF_SIZE = 2.0**16, 2.0**31
"""A grid unit and half the world's size, in the coordinates that `split` gives."""
ATTEMPTS = 64
"""Draws for a free place. Obstacles cover at most half of the world, so one of them succeeds."""


@stage
def split(offset: Lanes) -> Lanes:
    return to_float(offset << 16), to_float(offset & 0xFFFF0000)


@stage
def join(x: Lanes, y: Lanes) -> Lanes:
    """The offset for whole numbers of grid units."""
    return with_low_half(to_int(y) << 16, to_int(x))


@stage
def squared_distance(here: int, there: int) -> int:
    """Between two single positions."""
    x = np.int64(np.int16(there - here))
    y = np.int64(np.int16((there >> 16) - (here >> 16)))
    return x * x + y * y  # type: ignore[return-value]


@stage
def present(pack: Pack, band: Any) -> Lanes:
    """All ones in the lanes that hold a body, else 0: the last band of a kind or species may not be full."""
    return load(pack.edge, LANES - ((band.stop - band.first) << pack.rules.world_bits))


@stage
def respawn(pack: Pack, kind: int, body: int, world: int, step: int) -> None:
    """Puts a body at a random place clear of obstacles. It depends on the seed, the step and the body alone."""
    rules = pack.rules
    draw = (((step * KINDS + kind) << 16) + body - rules.first[kind]) * ATTEMPTS
    for attempt in range(ATTEMPTS):
        place = np.uint32(splitmix(0, pack.streams[world] + np.uint64(draw + attempt)))
        free = True
        for obstacle in range(rules.first[OBSTACLES], rules.first[OBSTACLES + 1] if kind != OBSTACLES else 0):
            centre = pack.places[obstacle * rules.worlds + world]
            free &= squared_distance(place, centre) >= rules.obstacle.squared  # type: ignore[arg-type]
        if free:
            break
    pack.places[body * rules.worlds + world] = place
    pack.gone[body * rules.worlds + world] = step


@stage
def is_within(pack: Pack, squared_radius: int, one: int, other: int, world: int) -> bool:
    """Whether two bodies were that close at the start of the step."""
    return squared_distance(pack.seen[one * WIDTH + world], pack.seen[other * WIDTH + world]) <= squared_radius


@stage
def walk(pack: Pack, band: Any, x: Lanes, y: Lanes) -> Lanes:
    """Moves a band by (x, y), rounded to the grid, and returns the moves made."""
    rules = pack.rules
    here = load(pack.places, band.first * rules.worlds)
    x, y = rint(x), rint(y)
    if rules.first[OBSTACLES] < rules.first[OBSTACLES + 1]:
        blocked = _clearance(pack, here, x, y) < np.float32(rules.obstacle.squared)
        x, y = where(blocked, 0.0, x), where(blocked, 0.0, y)
    moves = join(x, y) & present(pack, band)
    store(pack.places, band.first * rules.worlds, add_halves(here, moves))
    return x, y


@stage
def _clearance(pack: Pack, here: Lanes, x: Lanes, y: Lanes) -> Lanes:
    """The least squared distance from the path of a move to the centre of an obstacle that it approaches."""
    least = filled(np.inf)
    per_length = 1.0 / maximum(fma(x, x, y * y), 1.0)
    for obstacle in range(pack.rules.first[OBSTACLES], pack.rules.first[OBSTACLES + 1]):
        to_x, to_y = split(subtract_halves(load_row(pack.seen, obstacle), here))
        to_x, to_y = to_x * (1 / UNIT), to_y * (1 / UNIT)
        along = minimum(fma(to_x, x, to_y * y) * per_length, 1.0)
        gap_x, gap_y = to_x - along * x, to_y - along * y
        least = where(along > 0.0, minimum(fma(gap_x, gap_x, gap_y * gap_y), least), least)
    return least
