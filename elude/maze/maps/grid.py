"""A maze as look-up tables. They are the rules of sight and movement for every learner, replay and environment.

Cells are numbered row by row. A *place* is `8 * cell + heading`, and a set of moves is a byte with one bit for each.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.errors import InputError
from elude.maze.maps.reading import FREE, OBSTACLE, TARGET, Grid

MOVES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
OFFSETS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Each move's change of row and column."""
UNREACHED = -1


def as_move_sets(flags: NDArray[Any]) -> NDArray[np.uint8]:
    """A byte for each eight flags along the last axis."""
    return np.packbits(flags, axis=-1, bitorder="little")[..., 0]


def as_flags(move_sets: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.unpackbits(move_sets[..., None], axis=-1, bitorder="little").view(bool)


def look_around(grid: Grid, wrap: bool) -> tuple[NDArray[np.uint32], Grid]:
    """For each cell and move: where it leads (nowhere, if blocked) and what lies that way."""
    height, width = grid.shape
    cells = np.arange(grid.size, dtype=np.uint32).reshape(grid.shape)

    def neighbours(values: NDArray[Any]) -> NDArray[Any]:
        padded = np.pad(values, 1, "wrap") if wrap else np.pad(values, 1, constant_values=OBSTACLE)
        views = [padded[1 + down : 1 + down + height, 1 + right : 1 + right + width] for down, right in OFFSETS]
        return np.stack(views, axis=-1).reshape(-1, 8)

    seen = neighbours(grid)
    return np.where(seen == OBSTACLE, cells.reshape(-1, 1), neighbours(cells)), seen


def distances_from(sources: Iterable[int], leads_to: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Each cell's number of moves from the nearest source, by breadth-first search."""
    distances, neighbours = [UNREACHED] * len(leads_to), leads_to.ravel().data
    queue = list(sources)
    for cell in queue:
        distances[cell] = 0
    for cell in queue:
        for neighbour in neighbours[8 * cell : 8 * cell + 8]:
            if distances[neighbour] == UNREACHED:
                distances[neighbour] = distances[cell] + 1
                queue.append(neighbour)
    return np.array(distances, np.int32)


class Maze:
    """Refuses a grid on which some run could not succeed."""

    def __init__(self, grid: Grid, wrap: bool) -> None:
        self.grid, self.wrap = grid, wrap
        self.free = np.flatnonzero(grid == FREE).astype(np.uint32)
        targets = np.flatnonzero(grid == TARGET)
        extent = f"from row 1, column 1 to row {grid.shape[0]}, column {grid.shape[1]}"
        if not len(targets):
            raise InputError(f"there is no target {extent}; mark one with F, or name its symbol in 'legend'")
        if not len(self.free):
            raise InputError(f"there is no free cell {extent}; mark one with '.', or name its symbol in 'legend'")

        self.leads_to, seen = look_around(grid, wrap)
        self.seen = seen
        self.shortest = distances_from(targets.tolist(), self.leads_to)[self.free]
        """The fewest moves to a target from each free cell."""
        if len(cut_off := self.free[self.shortest == UNREACHED]):
            row, column = divmod(int(cut_off[0]), grid.shape[1])
            others = f" (nor can {len(cut_off) - 1:,} more)" if len(cut_off) > 1 else ""
            raise InputError(
                f"row {row + 1}, column {column + 1}: this free cell cannot reach a target{others}; "
                "open a way or make it an obstacle"
            )

        codes = 256 * as_move_sets(seen == TARGET).astype(np.uint16) + as_move_sets(seen != OBSTACLE)
        distinct, firsts, numbers = np.unique(codes[self.free], return_index=True, return_inverse=True)
        self.percept_of = np.zeros(grid.size, np.uint16)
        self.percept_of[self.free] = numbers
        self.percepts = seen[self.free[firsts]]
        """What each percept shows in the eight directions."""
        self.unblocked, self.captures = (distinct % 256).astype(np.uint8), (distinct // 256).astype(np.uint8)
        self.searching = int(np.count_nonzero(self.captures == 0))
        """How many percepts show no target. They come first."""

    @property
    def optimum(self) -> float:
        """The mean shortest path."""
        return int(self.shortest.sum()) / len(self.free)

    @property
    def obstacles_around(self) -> float:
        """The mean number of obstacles beside a free cell."""
        return int(np.count_nonzero(self.seen[self.free] == OBSTACLE)) / len(self.free)

    @cached_property
    def arrivals(self) -> NDArray[np.uint32]:
        """The place that each `8 * cell + move` ends in."""
        return (8 * self.leads_to + np.arange(8)).astype(np.uint32).ravel()

    @cached_property
    def contexts(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """Every (percept, previous percept, previous move) that can occur while searching, and its number by place."""
        searching = self.free[self.percept_of[self.free] < self.searching]
        before, move = np.nonzero(self.seen[searching] == FREE)
        places = self.arrivals[8 * searching[before] + move]
        percept = self.percept_of[places // 8].astype(np.uint32)
        codes = (256 * percept + self.percept_of[searching[before]]) * 8 + move
        distinct, numbers = np.unique(codes[percept < self.searching], return_inverse=True)
        by_place = np.zeros(8 * self.grid.size, np.intp)
        by_place[places[percept < self.searching]] = numbers
        return np.stack([distinct // 2048, distinct // 8 % 256, distinct % 8], axis=1).astype(np.uint32), by_place
