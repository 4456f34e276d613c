"""The maze as a Gymnasium environment. `gymnasium.make("elude.maze.environment:elude/Maze-v0")` finds it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from elude.core.errors import InputError, SpecError
from elude.core.text_files import text_of
from elude.core.validation import validate
from elude.maze.maps.reading import OBSTACLE, TARGET, Grid, write_grid
from elude.maze.settings import Surroundings

Info = dict[str, Any]
NO_RUN = "no run is under way; call reset() first"


class MazeEnvironment(gymnasium.Env[Grid, Any]):
    """An observation is the eight neighbours, clockwise from north: 0 free, 1 obstacle, 2 target.

    An action is the move toward one of them, and earns -1. A blocked move goes nowhere, and the capture is a move like
    any other. The settings are a maze problem's `map`, `map_file`, `legend`, `terrain`, `wrap` and `max_moves`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 8}  # noqa: RUF012 (Gymnasium's own declaration)

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if "map_file" in settings:
            if "map" in settings:
                raise SpecError.at("map_file", "give either 'map_file' or 'map', not both")
            settings["map"] = text_of(Path(settings.pop("map_file")).expanduser(), "map_file")
        surroundings = validate(Surroundings, settings)
        self.maze, self.max_moves = surroundings.maze, surroundings.max_moves
        self.render_mode = render_mode
        self.observation_space = spaces.MultiDiscrete([3] * 8, np.uint8)
        self.action_space = spaces.Discrete(8)
        self.masks = (self.maze.seen != OBSTACLE).astype(np.int8)
        self._cell: int | None = None
        self._moves, self._over = 0, True

    def random_start(self, rng: np.random.Generator) -> int:
        return self.maze.free.item(rng.integers(len(self.maze.free)))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Grid, Info]:
        """The option `cell`, a row and a column, says where to start."""
        super().reset(seed=seed)
        given = (options or {}).get("cell")
        self._cell = self.random_start(self.np_random) if given is None else self._free_cell(given)
        self._moves, self._over = 0, False
        return self._view(self._cell)

    def step(self, action: Any) -> tuple[Grid, float, bool, bool, Info]:
        if self._cell is None or self._over:
            raise ResetNeeded(NO_RUN)
        # The space's own test would take longer than the step.
        if not (0 <= action < 8 if isinstance(action, int | np.integer) else action in self.action_space):
            raise InvalidAction(f"an action is a whole number from 0 to 7, not {action!r}")
        self._cell, self._moves = self.maze.leads_to.item(self._cell, int(action)), self._moves + 1
        captured = self.maze.grid.item(self._cell) == TARGET
        self._over = captured or self._moves == self.max_moves
        observation, info = self._view(self._cell)
        return observation, -1.0, captured, self._over and not captured, info

    def render(self) -> Any:
        return self.drawn(self._cell) if self.render_mode == "ansi" else None

    def drawn(self, cell: int | None) -> str:
        symbols = list("\n".join(write_grid(self.maze.grid)))
        if cell is not None:
            symbols[cell + cell // self.maze.grid.shape[1]] = "@"
        return "".join(symbols)

    def _free_cell(self, place: Any) -> int:
        try:
            if (cell := int(np.ravel_multi_index(tuple(place), self.maze.grid.shape))) in self.maze.free:
                return cell
        except (TypeError, ValueError):
            pass
        raise InputError(f"'cell' must be the row and column of a free cell, counted from 0, not {place!r}")

    def _view(self, cell: int) -> tuple[Grid, Info]:
        info = {"cell": divmod(cell, self.maze.grid.shape[1]), "action_mask": self.masks[cell].copy()}
        return self.maze.seen[cell].copy(), info


class MazeVectorEnvironment(VectorEnv[Grid, Any, NDArray[Any]]):
    """What `gymnasium.make_vec` gives: the runs of as many single environments, stepped as arrays."""

    metadata = MazeEnvironment.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self._one = one = MazeEnvironment(**settings)
        self.num_envs, self.render_mode = num_envs, one.render_mode
        self.single_observation_space, self.single_action_space = one.observation_space, one.action_space
        self.observation_space = batch_space(one.observation_space, num_envs)
        self.action_space = batch_space(one.action_space, num_envs)
        self._rngs: list[np.random.Generator] = []
        self._cells, self._moves = np.zeros((2, num_envs), np.int64)
        self._over = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | Sequence[int] | None = None, options: Info | None = None) -> tuple[Grid, Info]:
        if options:
            raise InputError("for options of reset, make the environments with vectorization_mode='sync'")
        if seed is not None or not self._rngs:
            seeds: Any = range(seed, seed + self.num_envs) if isinstance(seed, int) else seed or [None] * self.num_envs
            self._rngs = [np_random(each)[0] for each, _ in zip(seeds, self._cells, strict=True)]
        self._over[:] = True
        self._restart()
        self._over[:] = False
        return self._view()

    def step(self, actions: Any) -> tuple[Grid, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if not self._rngs:
            raise ResetNeeded(NO_RUN)
        moves, maze = np.asarray(actions), self._one.maze
        if moves.shape != self._cells.shape or moves.dtype.kind not in "iu" or (moves >> 3).any():
            raise InvalidAction(f"the actions are {self.num_envs} whole numbers from 0 to 7, not {actions!r}")
        self._cells[:], rewards = maze.leads_to[self._cells, moves], self._over - 1.0
        self._moves += 1
        self._restart()
        captured = maze.grid.take(self._cells) == TARGET
        self._over = captured | (self._moves == self._one.max_moves)
        observations, info = self._view()
        return observations, rewards, captured, self._over ^ captured, info

    def render(self) -> Any:
        return tuple(map(self._one.drawn, self._cells.tolist())) if self.render_mode == "ansi" else None

    def _restart(self) -> None:
        for index in self._over.nonzero()[0].tolist():
            self._cells[index], self._moves[index] = self._one.random_start(self._rngs[index]), 0

    def _view(self) -> tuple[Grid, Info]:
        maze, cells, everywhere = self._one.maze, self._cells, np.ones(self.num_envs, bool)
        places, masks = np.transpose(np.divmod(cells, maze.grid.shape[1])), self._one.masks.take(cells, axis=0)
        info = {"cell": places, "_cell": everywhere, "action_mask": masks, "_action_mask": everywhere}
        return maze.seen.take(cells, axis=0), info


gymnasium.register(
    "elude/Maze-v0",
    f"{__name__}:{MazeEnvironment.__name__}",
    vector_entry_point=f"{__name__}:{MazeVectorEnvironment.__name__}",
)
