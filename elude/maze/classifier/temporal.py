"""Case `td`: an estimate of the moves ahead for each key and move. A key is a percept, or one in its context."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.maze.classifier.kernel.layout import AMBIGUOUS, PASSED
from elude.maze.classifier.knowledge import Kernel, KnowledgeBases, Layout, growth_chart
from elude.maze.classifier.settings import ClassifierSettings
from elude.maze.learner import DEPENDS
from elude.maze.maps.grid import MOVES, Maze, as_flags
from elude.maze.maps.optimum import optimum_with_memory
from elude.maze.maps.reading import OBSTACLE, write_grid


class Estimates(KnowledgeBases):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        td = self.settings.td
        self.columns = ("classifiers", *["ambiguous"] * td.memory, *["near_optimum"] * bool(td.probe_every))

    @classmethod
    def layout(cls, settings: ClassifierSettings, maze: Maze) -> Layout:
        return super().layout(settings, maze) | {
            # Eight spare estimates, because a key's are read eight at a time.
            "estimates": (np.uint16, int(_keys(maze, settings.td.memory)[1][-1]) + 8),
            "followers": (np.uint16, 8 * maze.searching),  # by percept and move: 1 + the percept that first followed
            "ambiguous": (np.uint8, len(maze.percepts)),
            "marks": (np.uint8, 1),
            "passed": (np.uint8, 1),
        }

    @classmethod
    def charts(cls, settings: ClassifierSettings) -> list[Chart]:
        charts = [growth_chart(*[Series("ambiguous", "percepts marked ambiguous")] * settings.td.memory)]
        if settings.td.probe_every:
            title = f"Animats that have come within {settings.td.tolerance:.0%} of the optimum"
            series = (Series("near_optimum", "have come within"),)
            charts.append(Chart("near_optimum", title, series, "share of blocks", "run", (0, 1)))
        return charts

    @classmethod
    def levels(cls, maze: Maze) -> dict[str, float]:
        attainable = optimum_with_memory(maze) or 0
        return {"optimum with memory": attainable} if attainable > maze.optimum else {}

    def kernel(self) -> Kernel:
        from elude.maze.classifier.kernel import temporal

        maze, td = self.maze, self.settings.td
        _, starts = _keys(maze, td.memory)
        contexts = starts[maze.searching + maze.contexts[1]] if td.memory else np.zeros_like(maze.arrivals)
        optimum = (td.probe_every and optimum_with_memory(maze)) or maze.optimum
        most = math.floor(round(optimum * len(maze.free)) * (1 + Fraction(str(td.tolerance))))
        slack = most - int(maze.shortest.sum())
        rules = temporal.Rules(starts, contexts, td.memory, td.probe_every, maze.shortest, slack)
        return temporal.play, rules, temporal.Knowledge

    def metrics(self, tallies: NDArray[Any]) -> Mapping[str, Floats]:
        ambiguous, passed = tallies.T[[AMBIGUOUS, PASSED]] / len(self.blocks)
        return {**super().metrics(tallies), "ambiguous": ambiguous, "near_optimum": passed}

    def favourites(self) -> NDArray[np.intp]:
        estimates = self._estimates()[1][: self.maze.searching]
        # An estimate of 0 is a move not yet tried, which is taken to explore and says nothing of the way.
        moves = self._best_moves(-np.where(estimates, estimates, np.inf), np.asarray(estimates.any(axis=1)))
        return np.where(self.knowledge["ambiguous"][0, : self.maze.searching], DEPENDS, moves)

    def tables(self) -> dict[str, Mapping[str, Sequence[Any]]]:
        names, moves, (keys, estimates) = np.array(write_grid(self.maze.percepts)), np.array(MOVES), self._estimates()
        percept, capture = np.nonzero(as_flags(self.knowledge["captures"][0]))
        key, move = np.nonzero(estimates)
        remembers, blank = key >= self.maze.searching, np.full(len(capture), "")
        parts = {
            "percept": (names[keys[key, 0]], names[percept]),
            "previous_percept": (np.where(remembers, names[keys[key, 1]], ""), blank),
            "previous_move": (np.where(remembers, moves[keys[key, 2]], ""), blank),
            "move": (moves[move], moves[capture]),
            "moves_ahead": (estimates[key, move], np.ones(len(capture), int)),
            "capture": (np.zeros(len(key), bool), np.ones(len(capture), bool)),
        }
        return {"knowledge": {name: np.concatenate(both).tolist() for name, both in parts.items()}}

    def _estimates(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The keys, and the first block's estimates by key and move, with 0 for a blocked move."""
        keys, _ = _keys(self.maze, self.settings.td.memory)
        unblocked = self.maze.percepts[keys[:, 0]] != OBSTACLE
        estimates = np.zeros(unblocked.shape, np.int64)
        estimates[unblocked] = self.knowledge["estimates"][0, : unblocked.sum()]
        return keys, estimates


@lru_cache(maxsize=4)
def _keys(maze: Maze, memory: bool) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The percepts and then `maze.contexts`; and where each one's estimates begin, and the last one's end.

    A key has an estimate for each unblocked move only, which halves the memory on the mazes that have most keys.
    """
    keys = np.pad(np.arange(maze.searching, dtype=np.uint32)[:, None], [(0, 0), (0, 2)])
    keys = np.concatenate([keys, maze.contexts[0]]) if memory else keys
    return keys, np.concatenate([[0], np.bitwise_count(maze.unblocked[keys[:, 0]]).cumsum()]).astype(np.uint32)
