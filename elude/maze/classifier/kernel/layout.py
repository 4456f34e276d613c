"""The tables and working memory that the kernels are given. They are named tuples, since Numba takes no dicts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CREATED, EXPERIENCED, DOMINANT, AMBIGUOUS, PASSED, TALLIES = range(3, 9)
"""A run's further sums over blocks, and how many it has. As whole numbers, they add up alike in any order."""
TILE_SIZE = 64
"""The animats in a tile: one for each bit of the word that says which are still under way."""

BESIDE_TARGET = 2**31
"""A *spot* is `256 * place + percept`, which saves a look-up, or `256 * place` plus this if a target is in sight."""
FULL_MEMBERSHIP = 2**24
"""Memberships are tallied as whole numbers of this many parts."""


class Ground(NamedTuple):
    """The tables of `Maze`, and the rest of what all cases share."""

    starts: NDArray[np.uint32]
    """The spot of each free cell, heading north."""
    arrivals: NDArray[np.uint32]
    """The spot that each `8 * cell + move` ends in."""
    percept_of: NDArray[np.uint16]
    unblocked: NDArray[np.uint8]
    captures: NDArray[np.uint8]
    max_moves: int
    seed: int


class Tile(NamedTuple):
    """A thread's working memory, with a column for each animat in play."""

    trail: NDArray[np.uint32]
    """The spot of each animat after each number of moves."""
    steps: NDArray[np.uint32]
    rngs: NDArray[np.uint64]
    choices: NDArray[np.uint32]
    options: NDArray[np.uint32]
    draws: NDArray[np.uint32]
    heights: NDArray[np.float64]
    """Room for the fuzzy rules' seven turn sets."""

    @classmethod
    def blank(cls, max_moves: int) -> "Tile":
        steps, choices, options, draws = np.zeros((4, TILE_SIZE + 8), np.uint32)
        trail = np.empty((max_moves + 1, TILE_SIZE), np.uint32)
        return cls(trail, steps, np.zeros(TILE_SIZE, np.uint64), choices, options, draws, np.zeros(7))


class RewardRules(NamedTuple):
    allowed: NDArray[np.uint8]
    """The moves that the direction level leaves, by heading and percept."""
    base_weight: float
    grade_1_moves: int
    grade_2_moves: int
    depths: NDArray[np.int64]
    rewards: NDArray[Any]
    """A * exp(-decay * k), by grade and k."""
    sets: Any
    """The fuzzy sets, which only that case reads."""


class Sets(NamedTuple):
    """The settings of the same names."""

    weak: tuple[float, float]
    strong: tuple[float, float, float, float]
    dominant: tuple[float, float]
    angle_top: float
    angle_base: float
    turn_base: float
    wander: float
    tie: float
    turns: NDArray[np.uint8]
    """The turn set (0 to 6) by experience set and angle set."""
