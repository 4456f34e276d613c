"""What one animat has learned, as a table and as a move for each percept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.maze.knowledge import Knowledge
from elude.maze.maps.grid import MOVES, Maze, as_flags
from elude.maze.maps.reading import OBSTACLE, write_grid
from elude.maze.rules import ClassifierSettings

NO_MOVE, DEPENDS = -1, -2
"""A percept about which nothing is known, and one whose move depends on where the animat came from."""


def knowledge_table(maze: Maze, settings: ClassifierSettings, knowledge: Knowledge) -> dict[str, Sequence[Any]]:
    """A row per classifier. A percept lists the eight neighbours clockwise from north."""
    names, moves = np.array(write_grid(maze.percepts)), np.array(MOVES)
    percept, move = np.nonzero(_used(maze, knowledge))
    capture = percept >= maze.searching
    if settings.case != "td":
        values = np.zeros(maze.percepts.shape)
        values[: maze.searching] = knowledge["values"].reshape(-1, 8)
        table = {"percept": names[percept], "move": moves[move], "value": values[percept, move], "capture": capture}
        return {name: column.tolist() for name, column in table.items()}

    keys = _keys(maze, settings)
    estimates = _estimates(maze, keys, knowledge)
    key, estimated = np.nonzero(estimates)
    remembers, blank = key >= maze.searching, np.full(len(move), "")
    parts = {
        "percept": (names[keys[key, 0]], names[percept]),
        "previous_percept": (np.where(remembers, names[keys[key, 1]], ""), blank),
        "previous_move": (np.where(remembers, moves[keys[key, 2]], ""), blank),
        "move": (moves[estimated], moves[move]),
        "moves_ahead": (estimates[key, estimated], np.ones(len(move), int)),
        "capture": (np.zeros(len(key), bool), capture),
    }
    return {name: np.concatenate(both).tolist() for name, both in parts.items()}


def learned_moves(maze: Maze, settings: ClassifierSettings, knowledge: Knowledge) -> NDArray[np.intp]:
    """The favourite move for each percept: the highest value, the nearest to the resultant, or the lowest estimate."""
    unblocked = maze.percepts[: maze.searching] != OBSTACLE
    if settings.case == "td":
        estimates = _estimates(maze, _keys(maze, settings), knowledge)[: maze.searching]
        # An estimate of 0 is a move not yet tried, which is taken to explore and says nothing of the way.
        merit, known = -np.where(estimates, estimates, np.inf), estimates.any(axis=1)
    elif settings.case == "fuzzy":
        experience, bearing = knowledge["resultants"].reshape(-1, 2).T
        merit, known = -abs((np.arange(8) - bearing[:, None] + 4) % 8 - 4), experience >= settings.fuzzy.tie
    else:
        merit = knowledge["values"].reshape(-1, 8)
        known = merit.any(axis=1)
    favourites = np.where(known, np.where(unblocked, merit, -np.inf).argmax(axis=1), NO_MOVE)
    if settings.case == "td":
        favourites[knowledge["ambiguous"][0, : maze.searching] == 1] = DEPENDS
    return np.concatenate([favourites, as_flags(maze.captures[maze.searching :]).argmax(axis=1)])


def _used(maze: Maze, knowledge: Knowledge) -> NDArray[np.bool_]:
    used = as_flags(knowledge["captures"][0])
    if "used" in knowledge:
        used[: maze.searching] = knowledge["used"].reshape(-1, 8)
    return used


def _keys(maze: Maze, settings: ClassifierSettings) -> NDArray[np.uint32]:
    plain = np.pad(np.arange(maze.searching, dtype=np.uint32)[:, None], [(0, 0), (0, 2)])
    return np.concatenate([plain, maze.contexts[0]]) if settings.td.memory else plain


def _estimates(maze: Maze, keys: NDArray[np.uint32], knowledge: Knowledge) -> NDArray[np.int64]:
    """By key and move, with 0 for a blocked move."""
    unblocked = maze.percepts[keys[:, 0]] != OBSTACLE
    estimates = np.zeros(unblocked.shape, np.int64)
    estimates[unblocked] = knowledge["estimates"][0, : unblocked.sum()]
    return estimates
