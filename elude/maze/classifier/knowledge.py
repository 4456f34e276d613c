"""What all cases share: the blocks' knowledge bases lie in arrays with a row per block, all zero at first."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.core.state import State
from elude.maze.classifier.kernel.layout import BESIDE_TARGET, CREATED, TALLIES, Ground, Tile
from elude.maze.classifier.settings import ClassifierSettings
from elude.maze.learner import MOVES, NO_MOVE, SUCCESSES, Animats
from elude.maze.maps.grid import Maze
from elude.maze.maps.reading import OBSTACLE

Layout = dict[str, tuple[type, int]]
Kernel = tuple[Callable[..., None], tuple[Any, ...], Callable[..., tuple[Any, ...]]]
"""A case's `play`, its rules, and the named tuple in which it takes the arrays."""

REPLAYED_MOVES = 12_000_000
"""Up to here a checkpoint holds no knowledge, because playing the runs again takes about a tenth of a second."""
_PIECE = 2**20
"""Numbers packed at a time, so that saving needs little more memory than its result."""


class KnowledgeBases(Animats):
    settings: ClassifierSettings
    knowledge: dict[str, NDArray[Any]]
    _moves: int
    _classifiers: int
    releases_gil = True
    seconds_per_move = 50e-9

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.restore({"moves": 0, "classifiers": 0}, 0)

    @classmethod
    def layout(cls, settings: ClassifierSettings, maze: Maze) -> Layout:
        """The type and the length per block of each array."""
        return {"captures": (np.uint8, len(maze.percepts))}  # by percept: the moves by which it has captured

    @classmethod
    @abstractmethod
    def charts(cls, settings: ClassifierSettings) -> list[Chart]: ...

    @classmethod
    def levels(cls, maze: Maze) -> dict[str, float]:
        return {}

    @abstractmethod
    def kernel(self) -> Kernel:
        """Only this loads Numba."""

    def play(self, done: int, runs: int, chunk: slice = slice(None)) -> NDArray[np.int64]:
        return self._play(done, runs, chunk)[0]

    def trace(self, done: int) -> tuple[NDArray[np.uint32], bool]:
        (tally,), tile = self._play(done, 1, slice(1))
        return tile.trail[: tally[MOVES] + 1, 0] % BESIDE_TARGET // 256, bool(tally[SUCCESSES])

    def metrics(self, tallies: NDArray[Any]) -> Mapping[str, Floats]:
        held = self._classifiers + tallies[:, CREATED].cumsum()
        self._classifiers, self._moves = int(held[-1]), self._moves + int(tallies[:, MOVES].sum())
        return {"classifiers": held / len(self.blocks)}

    def save(self) -> State:
        state: State = {"moves": self._moves, "classifiers": self._classifiers}
        if self._moves > REPLAYED_MOVES:
            state["knowledge"] = {
                name: [[np.packbits(piece != 0), piece[piece != 0]] for piece in _pieces(array)]
                for name, array in self.knowledge.items()
            }
        return state

    def restore(self, state: State, done: int) -> None:
        arrays = self.layout(self.settings, self.maze).items()
        self.knowledge = {name: np.zeros((len(self.blocks), size), kind) for name, (kind, size) in arrays}
        self._moves, self._classifiers = state["moves"], state["classifiers"]
        if "knowledge" in state:
            for name, array in self.knowledge.items():
                for piece, (present, values) in zip(_pieces(array), state["knowledge"][name], strict=True):
                    piece[np.unpackbits(present, count=len(piece)).view(bool)] = values
        elif done:
            self.play(0, done)

    def _best_moves(self, merit: NDArray[Any], known: NDArray[Any]) -> NDArray[np.intp]:
        unblocked = self.maze.percepts[: self.maze.searching] != OBSTACLE
        return np.where(known, np.where(unblocked, merit, -np.inf).argmax(axis=1), NO_MOVE)

    @cached_property
    def _ready(self) -> tuple[Ground, Kernel]:
        maze = self.maze
        spots = _as_spots(maze, 8 * maze.free), _as_spots(maze, maze.arrivals)
        return Ground(*spots, maze.percept_of, maze.unblocked, maze.captures, self.max_moves, self.seed), self.kernel()

    def _play(self, done: int, runs: int, chunk: slice) -> tuple[NDArray[np.int64], Tile]:
        ground, (play, rules, named) = self._ready
        tile, tallies = Tile.blank(self.max_moves), np.zeros((runs, TALLIES), np.int64)
        knowledge = named(**{name: array[chunk] for name, array in self.knowledge.items()})
        play(ground, rules, knowledge, tile, self.blocks[chunk].start, done, tallies)
        return tallies, tile


def growth_chart(*more: Series) -> Chart:
    series = (Series("classifiers", "classifiers"), *more)
    return Chart("knowledge", "Growth of the knowledge base", series, "per animat", "run")


def _as_spots(maze: Maze, places: NDArray[np.uint32]) -> NDArray[np.uint32]:
    percepts = maze.percept_of[places // 8]
    return (256 * places + np.where(percepts < maze.searching, percepts, np.uint32(BESIDE_TARGET))).astype(np.uint32)


def _pieces(array: NDArray[Any]) -> list[NDArray[Any]]:
    return [array.reshape(-1)[start : start + _PIECE] for start in range(0, array.size, _PIECE)]
