"""How the knowledge bases of all blocks lie in memory: in arrays with a row per block, all zero at first."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.maze.maps.grid import Maze
from elude.maze.rules import ClassifierSettings
from elude.state import State

Knowledge = dict[str, NDArray[Any]]

_PIECE = 2**20
"""Numbers packed at a time, so that saving needs little more memory than its result."""


def layout(maze: Maze, settings: ClassifierSettings) -> dict[str, tuple[type, int]]:
    """The type and the length per block of each array."""
    searching = maze.searching
    common: dict[str, tuple[type, int]] = {
        "captures": (np.uint8, len(maze.percepts)),  # by percept: the moves by which it has captured
    }
    if settings.case == "td":
        return common | {
            # Eight spare estimates, because a key's are read eight at a time.
            "estimates": (np.uint16, int(key_starts(maze, settings.td.memory)[-1]) + 8),
            "followers": (np.uint16, 8 * searching),  # by percept and move: 1 + the percept that first followed
            "ambiguous": (np.uint8, len(maze.percepts)),
            "marks": (np.uint8, 1),
            "passed": (np.uint8, 1),
        }
    common |= {"used": (np.uint8, 8 * searching), "rewarded": (np.uint8, searching)}
    if settings.case != "fuzzy":
        return common | {"values": (np.float32, 8 * searching)}
    return common | {
        "values": (np.float64, 8 * searching),
        "resultants": (np.float64, 2 * searching),  # by percept: experience and bearing
        "dominance": (np.uint32, searching),
        "decisions": (np.uint8, 8 * searching),  # by percept and heading: the moves that the rules chose, or 0
    }


@lru_cache(maxsize=4)
def key_starts(maze: Maze, memory: bool) -> NDArray[np.uint32]:
    """Where each key's estimates begin, and where the last ends. Percepts come first, then `maze.contexts`.

    A key has an estimate for each unblocked move only, which halves the memory on the mazes that have most keys.
    """
    widths = np.bitwise_count(maze.unblocked[: maze.searching])
    if memory:
        widths = np.concatenate([widths, widths[maze.contexts[0][:, 0]]])
    return np.concatenate([[0], widths.cumsum()]).astype(np.uint32)


def empty(maze: Maze, settings: ClassifierSettings, blocks: int) -> Knowledge:
    return {name: np.zeros((blocks, size), kind) for name, (kind, size) in layout(maze, settings).items()}


def without_zeros(knowledge: Knowledge) -> State:
    return {
        name: [[np.packbits(piece != 0), piece[piece != 0]] for piece in _pieces(array)]
        for name, array in knowledge.items()
    }


def fill(knowledge: Knowledge, saved: State) -> None:
    """Undoes `without_zeros`, into empty knowledge."""
    for name, array in knowledge.items():
        for piece, (present, values) in zip(_pieces(array), saved[name], strict=True):
            piece[np.unpackbits(present, count=len(piece)).view(bool)] = values


def _pieces(array: NDArray[Any]) -> list[NDArray[Any]]:
    return [array.reshape(-1)[start : start + _PIECE] for start in range(0, array.size, _PIECE)]
