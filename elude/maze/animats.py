"""The animats of some blocks: settings turned into the kernels' tables, and the knowledge that they gather."""

import math
from collections import namedtuple
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.maze import knowledge as memory
from elude.maze.kernel import fuzzy, rewarded, temporal
from elude.maze.kernel.inference import Sets
from elude.maze.kernel.playing import BESIDE_TARGET, MOVES, SUCCESSES, TALLIES, Ground, Tile
from elude.maze.maps.grid import Maze, as_move_sets
from elude.maze.maps.optimum import optimum_with_memory
from elude.maze.maps.reading import OBSTACLE
from elude.maze.rules import ClassifierSettings, Fuzzy
from elude.maze.settings import MazeSettings

# Numba takes named tuples, not dicts. The fields are those of `knowledge.layout`.
Values = namedtuple("Values", "captures used rewarded values")
Resultants = namedtuple("Resultants", "captures used rewarded values resultants dominance decisions")
Estimates = namedtuple("Estimates", "captures estimates followers ambiguous marks passed")


class Animats:
    def __init__(self, problem: MazeSettings, settings: ClassifierSettings, seed: int, blocks: range) -> None:
        maze = problem.maze
        self.blocks = blocks
        self.knowledge = memory.empty(maze, settings, len(blocks))
        spots = _as_spots(maze, 8 * maze.free), _as_spots(maze, maze.arrivals)
        self._ground = Ground(*spots, maze.percept_of, maze.unblocked, maze.captures, problem.max_moves, seed)
        self._kernel: Callable[..., None]
        self._rules: tuple[Any, ...]
        self._named: Callable[..., tuple[Any, ...]]
        if settings.case == "td":
            self._kernel, self._named, self._rules = temporal.play, Estimates, _temporal_rules(maze, settings)
        else:
            self._kernel, self._named = (
                (fuzzy.play, Resultants) if settings.case == "fuzzy" else (rewarded.play, Values)
            )
            self._rules = _paper_rules(maze, settings)

    def play(self, done: int, runs: int, share: slice = slice(None)) -> NDArray[np.int64]:
        """Plays the runs after the `done` ones for a share of the blocks, and gives each run's tallies."""
        return self._play(done, runs, share)[0]

    def trace(self, done: int) -> tuple[NDArray[np.uint32], bool]:
        """Plays the first block's next run. Gives every place on its way, and whether it captured."""
        (tally,), tile = self._play(done, 1, slice(1))
        return tile.trail[: tally[MOVES] + 1, 0] % BESIDE_TARGET // 256, bool(tally[SUCCESSES])

    def _play(self, done: int, runs: int, share: slice) -> tuple[NDArray[np.int64], Tile]:
        tile, tallies = Tile.blank(self._ground.max_moves), np.zeros((runs, len(TALLIES)), np.int64)
        knowledge = self._named(**{name: array[share] for name, array in self.knowledge.items()})
        self._kernel(self._ground, self._rules, knowledge, tile, self.blocks[share].start, done, tallies)
        return tallies, tile


def allowed_moves(maze: Maze, settings: ClassifierSettings) -> NDArray[np.uint8]:
    """By percept and heading: the unblocked moves less those that the direction level forbids, unless that is all."""
    level, _ = settings.levels
    turns = ((), settings.direction.level_2, settings.direction.level_3)[level - 1]
    moves = np.arange(8)
    forbidden = as_move_sets(np.isin((moves - moves[:, None]) % 8, turns))
    unblocked = maze.unblocked[:, None]
    left = unblocked & ~forbidden
    lifted = (left == 0) | ((maze.percepts == OBSTACLE) & (level == 3))
    return np.where(lifted, unblocked, left)


def fuzzy_sets(sets: Fuzzy) -> Sets:
    turns = np.array([sets.turns_if_weak, sets.turns_if_strong, sets.turns_if_dominant]) + 3
    return Sets(**sets.model_dump(include=set(Sets._fields)), turns=turns.astype(np.uint8))


def _as_spots(maze: Maze, places: NDArray[np.uint32]) -> NDArray[np.uint32]:
    percepts = maze.percept_of[places // 8]
    return (256 * places + np.where(percepts < maze.searching, percepts, np.uint32(BESIDE_TARGET))).astype(np.uint32)


def _paper_rules(maze: Maze, settings: ClassifierSettings) -> rewarded.Rules:
    reward = settings.reward
    depths = {"x": reward.depths_x, "y": reward.depths_y, "z": reward.depths_z}[settings.levels[1]]
    # Decimal's exp is rounded the same way everywhere; the C library's is not.
    fading = np.array([float(Context(30).exp(Decimal(-reward.decay * k))) for k in range(max(depths))])
    rewards = (np.array(reward.amounts)[:, None] * fading).astype(memory.layout(maze, settings)["values"][0])
    allowed = np.zeros((8, 256), np.uint8)
    allowed[:, : maze.searching] = allowed_moves(maze, settings)[: maze.searching].T
    return rewarded.Rules(
        allowed.ravel(),
        settings.base_weight,
        reward.grade_1_moves,
        reward.grade_2_moves,
        np.minimum(depths, np.count_nonzero(rewards, axis=1)),  # a reward of 0 is none
        rewards,
        fuzzy_sets(settings.fuzzy),
    )


def _temporal_rules(maze: Maze, settings: ClassifierSettings) -> temporal.Rules:
    td, starts = settings.td, memory.key_starts(maze, settings.td.memory)
    contexts = starts[maze.searching + maze.contexts[1]] if td.memory else np.zeros_like(maze.arrivals)
    optimum = (td.probe_every and optimum_with_memory(maze)) or maze.optimum
    most = math.floor(round(optimum * len(maze.free)) * (1 + Fraction(str(td.tolerance))))
    return temporal.Rules(starts, contexts, td.memory, td.probe_every, maze.shortest, most - int(maze.shortest.sum()))
