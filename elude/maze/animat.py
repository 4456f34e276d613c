"""A maze learner in plain Python: one animat, asked for one move at a time."""

from abc import abstractmethod
from collections import deque
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.errors import EludeError
from elude.core.state import State
from elude.maze.learner import NO_MOVE, SUCCESSES, Animats, MazeLearner
from elude.maze.maps.reading import write_grid
from elude.maze.settings import MazeSettings

_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "deque": deque}


class Animat(MazeLearner):
    """A percept is the eight neighbours clockwise from north, as in `..OO...F`. A move is an index into it."""

    columns: ClassVar[tuple[str, ...]] = ()
    """Attributes whose mean over the blocks is recorded after each run."""

    def __init__(self, settings: Any, rng: np.random.Generator) -> None:
        self.settings, self.rng = settings, rng

    def start(self) -> None:
        """Called before each run."""

    @abstractmethod
    def choose(self, percept: str) -> int:
        """The next move. One toward an obstacle goes nowhere."""

    @abstractmethod
    def learn(self, percept: str, move: int, next_percept: str) -> None:
        """Called after each move that it chose. If `next_percept` has an F, the run ends with a step onto that."""

    def favourite(self, percept: str) -> int | None:
        """The move that the maze's picture shows for a percept."""
        return None

    def save(self) -> State:
        return {name: _encoded(value) for name, value in vars(self).items() if name not in {"settings", "rng"}}

    def restore(self, state: State) -> None:
        """Called on a new animat."""
        vars(self).update({name: _decoded(value, getattr(self, name, None)) for name, value in state.items()})

    @classmethod
    def animats(cls, settings: Any, problem: MazeSettings, seed: int, blocks: range) -> Animats:
        return _OneByOne(cls, settings, problem, seed, blocks)

    @classmethod
    def charts(cls, settings: Any) -> list[Chart]:
        return [Chart(name, name, (Series(name, name),), "per animat", "run") for name in cls.columns]


class _OneByOne(Animats):
    def __init__(self, kind: type[Animat], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._kind, self.columns, self._percepts = kind, kind.columns, write_grid(self.maze.percepts)
        self._animats = self._new()

    def play(self, done: int, runs: int, chunk: slice = slice(None)) -> NDArray[Any]:
        tallies = np.zeros((runs, SUCCESSES + 1 + len(self.columns)))
        for block, animat in zip(self.blocks[chunk], self._animats[chunk], strict=True):
            for row in range(runs):
                places, captured = self._run(animat, block, done + row + 1)
                moves = len(places) - 1
                tallies[row] += moves, moves * moves, captured, *(getattr(animat, name) for name in self.columns)
        return tallies

    def trace(self, done: int) -> tuple[NDArray[Any], bool]:
        places, captured = self._run(self._animats[0], self.blocks[0], done + 1)
        return np.array(places), captured

    def save(self) -> State:
        return {"animats": [animat.save() for animat in self._animats]}

    def restore(self, state: State, done: int) -> None:
        self._animats = self._new()
        for animat, saved in zip(self._animats, state["animats"], strict=True):
            animat.restore(saved)

    def favourites(self) -> NDArray[np.intp]:
        moves = map(self._animats[0].favourite, self._percepts[: self.maze.searching])
        return np.array([NO_MOVE if move is None else _checked(move, "favourite") for move in moves], np.intp)

    def _new(self) -> list[Animat]:
        return [self._kind(self.settings, np.random.default_rng([self.seed, block, 0])) for block in self.blocks]

    def _run(self, animat: Animat, block: int, run: int) -> tuple[list[int], bool]:
        maze, animat.rng = self.maze, np.random.default_rng([self.seed, block, run])  # so no generator is saved
        cell = maze.free.item(animat.rng.integers(len(maze.free)))
        places, percept = [8 * cell], self._percepts[maze.percept_of.item(cell)]
        animat.start()
        while len(places) <= self.max_moves:
            move = percept.index("F") if "F" in percept else _checked(animat.choose(percept), "choose")
            cell = maze.leads_to.item(cell, move)
            places.append(8 * cell + move)
            if "F" in percept:
                return places, True
            before, percept = percept, self._percepts[maze.percept_of.item(cell)]
            animat.learn(before, move, percept)
        return places, False


def _checked(move: Any, method: str) -> int:
    if not (isinstance(move, int | np.integer) and 0 <= move < 8):
        raise EludeError(f"{method} must return a move, which is a whole number from 0 to 7, not {move!r:.100}")
    return int(move)


def _encoded(value: Any) -> Any:
    """A copy that survives JSON, which by itself has no tuples and turns every key into text."""
    if isinstance(value, str | float | int | None):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return [type(value).__name__, value.dtype.str, value.tolist()]
    if isinstance(value, dict):
        return ["dict", *(_encoded(part) for item in value.items() for part in item)]
    if type(value) in _COLLECTIONS.values():
        return [type(value).__name__, *map(_encoded, value)]
    raise EludeError(f"a checkpoint cannot hold an animat's {type(value).__name__}; write `save` and `restore`")


def _decoded(value: Any, fresh: Any = None) -> Any:
    """`fresh` is what a new animat has in its place. It knows a dict's default and a deque's length."""
    if not isinstance(value, list):
        return value
    name, *parts = value
    if name == "dict":
        table = fresh.copy() if isinstance(fresh, dict) else {}
        table.clear()
        new = getattr(table, "default_factory", None) or (lambda: None)
        for key, part in zip(parts[::2], parts[1::2], strict=True):
            table[_decoded(key)] = _decoded(part, new() if isinstance(part, list) else None)
        return table
    if name == "deque":
        return deque(map(_decoded, parts), getattr(fresh, "maxlen", None))
    return _COLLECTIONS[name](map(_decoded, parts)) if name in _COLLECTIONS else np.array(parts[1], parts[0])[()]
