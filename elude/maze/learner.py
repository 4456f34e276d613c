"""The contract of a maze's learner, which plays many blocks at once. `Animat` is a simpler way to keep it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import BaseLearner, Floats, Json
from elude.core.state import State
from elude.maze.maps.grid import Maze
from elude.maze.settings import MazeSettings

MOVES, SQUARES, SUCCESSES = range(3)
"""The first columns of tallies: a run's moves, their squares and its captures, each summed over blocks."""
NO_MOVE, DEPENDS = -1, -2
"""The favourite move of a percept about which nothing is known, and of one where it depends on the last move."""


class Animats(ABC):
    """The animats of some blocks, counted from 0. What each does depends on the settings, seed and block alone."""

    columns: tuple[str, ...] = ()
    """The names of the metrics that `metrics` gives."""
    releases_gil = False
    """Whether threads may play different chunks at once."""
    seconds_per_move = 1e-3
    """The slowest likely pace, which is assumed until one has been measured."""

    def __init__(self, settings: Any, problem: MazeSettings, seed: int, blocks: range) -> None:
        self.settings, self.maze, self.max_moves = settings, problem.maze, problem.max_moves
        self.seed, self.blocks = seed, blocks

    @abstractmethod
    def play(self, done: int, runs: int, chunk: slice = slice(None)) -> NDArray[Any]:
        """Plays the runs after the `done` ones for a chunk of its blocks. Gives a row of tallies for each run."""

    @abstractmethod
    def trace(self, done: int) -> tuple[NDArray[Any], bool]:
        """Plays the first block's next run. Gives every place (see `Maze`) on its way, and whether it captured."""

    def metrics(self, tallies: NDArray[Any]) -> Mapping[str, Floats]:
        """Its columns for the latest runs, given their tallies over all blocks. Each run is given once, in order."""
        return {name: tallies[:, SUCCESSES + 1 + index] / len(self.blocks) for index, name in enumerate(self.columns)}

    @abstractmethod
    def save(self) -> State: ...

    @abstractmethod
    def restore(self, state: State, done: int) -> None: ...

    def favourites(self) -> NDArray[np.intp]:
        """The first block's favourite move for each percept that shows no target."""
        return np.full(self.maze.searching, NO_MOVE)

    def tables(self) -> dict[str, Mapping[str, Sequence[Any]]]:
        """What the first block knows, as the problem's tables."""
        return {}

    def pictures(self) -> dict[str, Json]:
        """Any beside that of the maze."""
        return {}


class MazeLearner(BaseLearner, ABC):
    family: ClassVar[str] = "maze"
    summarized: ClassVar[tuple[str, ...]] = ()
    """The columns whose last value is a measure of the run."""

    @classmethod
    @abstractmethod
    def animats(cls, settings: Any, problem: MazeSettings, seed: int, blocks: range) -> Animats:
        """Those of these blocks, knowing nothing yet."""

    @classmethod
    def levels(cls, settings: Any, maze: Maze) -> dict[str, float]:
        """Numbers of moves to mark in the main chart, beside the shortest path."""
        return {}
