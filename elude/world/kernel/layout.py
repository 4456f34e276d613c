"""How a pack of worlds lies in memory, and the tables that tell the kernel its rules.

A pack is up to `WIDTH` worlds that run side by side. A vector holds a *band* of bodies in every world of the pack:
lane `body * worlds + world`. So a full pack has four bodies to a band, and a pack of fewer worlds has more, which
leaves no lane empty. Lengths are in grid units, 65536 to the world's side.
"""

from typing import Any, NamedTuple

import numpy as np

FOOD, AGENTS, CARNIVORES, OBSTACLES = range(4)
KINDS = 4
MAX_BODIES = 4096
"""Of each kind."""
EATEN, COLLISIONS, DEATHS, CREDITS, TRAVEL, FITNESS = range(6)
COUNTS, RESULTS = 5, 6
TRAVEL_STEPS_PER_UNIT = 16
"""Travel is summed in whole sixteenths of a grid unit, so that the order of the sum does not matter."""

BEGIN, SENSE, THINK, ACT = 1, 2, 4, 8
"""The parts of `play`, as flags."""


class Pack(NamedTuple):
    """What every stage works on: the tables, and a pointer to each region of the working memory."""

    rules: Any
    agents: Any
    carnivores: Any
    searches: Any
    sights: Any
    input_rows: Any
    """For each band's every input, its row in `inputs`, or -1 if it always reads 0."""
    used: Any
    """The columns of a strategy that the controller reads."""

    members: Any
    """[lane]: which of its band's bodies a lane holds."""
    edge: Any
    """A vector of all ones and then one of zeros, to cut masks from."""
    places: Any
    """[body, world]: positions, in the order of the kinds."""
    seen: Any
    """[body, WIDTH]: the positions at the start of the step, repeated to fill a register."""
    gone: Any
    """[body, world]: the last step in which it was eaten, killed or caught."""
    keys: Any
    """[search, rank, lane]: the nearest bodies."""
    offsets: Any
    """[sight, lane]: first where the body stands in `seen`, counted from the first of its kind; then the way to it."""
    inputs: Any
    """[sight, 2, lane]: its distance and angle."""
    weights: Any
    """[parameter in use, WIDTH]"""
    states: Any
    """[band, number, lane]: what the controller keeps."""
    outputs: Any
    """[band, 2, lane]"""
    net: Any
    """[band, 2, lane]: each agent's displacement so far in this travel window."""
    totals: Any
    """[count, lane]"""
    streams: Any
    """[world]: where its random numbers start."""


REGIONS = Pack._fields[Pack._fields.index("members") :]

REACH = np.dtype([("squared", np.int64), ("key", np.int64)])
"""A radius: its square, and the highest key that a body within it can have."""

RULES = np.dtype(
    [
        ("worlds", np.int64),
        ("world_bits", np.int64),
        ("first", np.int64, KINDS + 1),  # each kind's first body
        ("float_keys", np.int64),
        ("index_mask", np.int64),
        ("state_rows", np.int64),
        ("scale", np.float64),  # the controller's
        ("steps", np.int64),
        ("travel_window", np.int64),
        ("hunters", np.int64),  # how many it takes to catch a carnivore; 0 when none can be caught
        *((task, np.int64) for task in ("grazing", "awareness", "survival", "hunting")),  # 1 or 0
        ("normalisers", np.float64, COUNTS),
        ("travel_unit", np.float64),  # in the world's units
        ("eat", REACH),
        ("collide", REACH),
        ("catch", REACH),
        ("hunt", REACH),
        ("obstacle", REACH),
        *((name, np.int64) for name in REGIONS),  # where each starts, in words
    ]
)

BAND = np.dtype(
    [
        ("first", np.int64),  # its bodies are range(first, stop): carnivores, or agents of one species
        ("stop", np.int64),
        ("speed", np.float64),  # negative for carnivores that flee
        ("keys", np.int64, KINDS),  # where those of each kind start; at 0 stand keys that are out of any reach
        ("sensed", np.int64, KINDS),  # how many of each kind they sense
        ("sight", np.int64),  # its first
        *((name, np.int64) for name in ("inputs", "hidden", "parameters", "states")),  # its controller's
        ("live", np.int64),  # how many inputs do not always read 0
        *((f"first_{name}", np.int64) for name in ("input", "parameter", "state", "output")),
    ]
)


def _whole_numbers(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names.split()])


SEARCH = _whole_numbers("place start bodies own_first own_count wanted key sight")
"""The band at `place` looks for the `wanted` nearest among `bodies` from `start`. It leaves their keys at `key`,
and they are its sights from `sight` on. Counted from `start`, its own `own_count` bodies begin at `own_first`."""

SIGHT = _whole_numbers("place start")
"""The band at `place` senses a body of the kind that begins with body `start`."""
