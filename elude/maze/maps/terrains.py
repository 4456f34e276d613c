"""The built-in terrain, and random ones."""

import hashlib
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from elude.core.settings import Settings
from elude.maze.maps.grid import UNREACHED, distances_from, look_around
from elude.maze.maps.reading import FREE, MAX_SIDE, OBSTACLE, TARGET, Grid

BUILT_IN = """
OOOOOOOOOOOOOO
O.O.........OO
O............O
O............O
O..OO......O.O
O.........O..O
O............O
O....O.......O
O.........F..O
O......OO....O
O....O.......O
O............O
O............O
OOOOOOOOOOOOOO
"""
"""It matches the paper's one statistic: 1.49 obstacles around a free cell."""


class Terrain(Settings):
    """A random terrain inside a wall. Pockets that are cut off from the rest are filled in."""

    size: int = Field(12, ge=2, le=MAX_SIDE - 2)
    """Rows inside the wall, and columns too unless they are given."""
    columns: int | None = Field(None, ge=2, le=MAX_SIDE - 2)
    """Columns inside the wall."""
    density: float = Field(0.07, ge=0, le=0.5)
    """The share of the cells inside the wall that are obstacles."""
    targets: int = Field(1, ge=1)
    """How many targets there are."""
    seed: int = Field(0, ge=0, lt=2**53)
    """Picks the terrain. The run's own seed leaves it unchanged."""

    @model_validator(mode="before")
    @classmethod
    def _size_alone(cls, data: Any) -> Any:
        return {"size": data} if type(data) is int or isinstance(data, np.integer) else data

    @model_validator(mode="after")
    def _room_to_move(self) -> Self:
        if self.targets > (most := self.size * (self.columns or self.size) // 4):
            raise ValueError(f"targets may cover a quarter of the terrain; use at most {most:,}")
        return self

    def grid(self) -> Grid:
        grid = np.pad(np.full((self.size, self.columns or self.size), FREE, np.uint8), 1, constant_values=OBSTACLE)
        inside = np.flatnonzero(grid == FREE)
        # A standard hash, because NumPy does not promise that its shuffles stay the same.
        ranks = np.frombuffer(hashlib.shake_128(f"terrain {self.seed}".encode()).digest(8 * len(inside)), "<u8")
        obstacles, others = np.split(inside[np.argsort(ranks, kind="stable")], [round(self.density * len(inside))])
        grid.flat[obstacles] = OBSTACLE

        leads_to, _ = look_around(grid, wrap=False)
        largest = others[:0]
        while len(others) > len(largest):
            joined = distances_from([int(others[0])], leads_to)[others] != UNREACHED
            largest, others = max(largest, others[joined], key=len), others[~joined]
        grid.flat[inside] = OBSTACLE
        grid.flat[largest] = FREE
        grid.flat[largest[: self.targets]] = TARGET
        return grid
