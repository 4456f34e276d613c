"""Finding the nearest bodies.

A body's *key* is its squared distance with the lowest bits replaced by its index, so keeping the smallest keys finds
the nearest bodies and settles ties. Usually that is the low byte of the whole number. In worlds that need more
indices or finer distances than that leaves, the distance is first made a float.
"""

from typing import Any

import numpy as np

from elude.kernels.compiling import stage
from elude.kernels.lanes import (
    bits_of,
    filled,
    maximum,
    minimum,
    squared_length,
    subtract_halves,
    to_float,
    where,
    with_low_byte,
)
from elude.kernels.maths import SIGN
from elude.kernels.memory import fill_rows, load, load_row, store
from elude.kernels.width import LANES, WIDTH
from elude.world.kernel.layout import KINDS, MAX_BODIES, Pack

NOBODY = 0xFFFFFFFF
INDICES = np.arange(MAX_BODIES, dtype=np.uint32)
"""A vector is filled more cheaply from memory than from a loop's counter."""


@stage
def find_nearest(pack: Pack) -> None:
    fill_rows(pack.seen, pack.rules.first[KINDS], pack.places, pack.rules.worlds)
    for number in range(len(pack.searches)):
        search = pack.searches[number]
        among_own = np.uint64(search.own_first) < np.uint64(search.bodies)
        # Constant flags give each usual case its own copy of the loop.
        if pack.rules.float_keys:
            _find_two(pack, search, 0, True, True)
        elif among_own:
            _find_two(pack, search, 0, False, True)
        else:
            _find_two(pack, search, 0, False, False)
        for rank in range(2, search.wanted, 2):
            _find_two(pack, search, rank, pack.rules.float_keys != 0, True)


@stage
def _find_two(pack: Pack, search: Any, rank: int, float_keys: bool, among_own: bool) -> None:
    """Stores the keys of this rank and the next."""
    here, at, index_mask = load(pack.places, search.place), search.key + rank * LANES, pack.rules.index_mask
    distance_mask = (SIGN - 1) ^ index_mask  # the greatest distance, 2**31, converts as a negative number
    nearest = second = filled(NOBODY)
    for index in range(search.bodies):
        squared = squared_length(subtract_halves(load_row(pack.seen, search.start + index), here))
        if float_keys:
            key = (bits_of(to_float(squared)) & distance_mask) | INDICES[index]
        else:
            key = with_low_byte(squared, INDICES[index])
        member = index - search.own_first
        if among_own and np.uint64(member) < np.uint64(search.own_count):  # nobody senses itself
            key = where(load(pack.members, 0) == member, NOBODY, key)
        if rank:
            key = where(key > load(pack.keys, at - LANES), key, NOBODY)
        second = minimum(second, maximum(nearest, key))
        nearest = minimum(nearest, key)
    store(pack.keys, at, nearest)
    store(pack.keys, at + LANES, second)
    sight = (search.sight + rank) * LANES
    store(pack.offsets, sight, (nearest & index_mask) * WIDTH)
    store(pack.offsets, sight + LANES, (second & index_mask) * WIDTH)
