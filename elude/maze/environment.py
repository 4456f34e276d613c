"""The maze as a Gymnasium environment. `gymnasium.make("elude.maze.environment:elude/Maze-v0")` finds it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from elude.maze.maps.reading import OBSTACLE, TARGET, Grid, write_grid
from elude.maze.settings import Surroundings
from elude.spec.faults import validate


class MazeEnvironment(gymnasium.Env[Grid, Any]):
    """An observation is the eight neighbours, clockwise from north: 0 free, 1 obstacle, 2 target.

    An action is the move toward one of them, and earns -1. A blocked move goes nowhere, and the capture is a move like
    any other. The settings are a maze problem's `map`, `legend`, `terrain`, `wrap` and `max_moves`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 8}  # noqa: RUF012 (Gymnasium's own declaration)

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        surroundings = validate(Surroundings, settings)
        self.maze, self.max_moves = surroundings.maze, surroundings.max_moves
        self.render_mode = render_mode
        self.observation_space = spaces.MultiDiscrete([3] * 8, np.uint8)
        self.action_space = spaces.Discrete(8)
        self._cell: int | None = None
        self._moves, self._over = 0, True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Grid, dict[str, Any]]:
        super().reset(seed=seed)
        self._cell, self._moves, self._over = int(self.np_random.choice(self.maze.free)), 0, False
        return self._view(self._cell)

    def step(self, action: Any) -> tuple[Grid, float, bool, bool, dict[str, Any]]:
        if self._cell is None or self._over:
            raise gymnasium.error.ResetNeeded("no run is under way; call reset() first")
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"an action is a whole number from 0 to 7, not {action!r}")
        self._cell, self._moves = int(self.maze.leads_to[self._cell, action]), self._moves + 1
        captured = bool(self.maze.grid.flat[self._cell] == TARGET)
        self._over = captured or self._moves == self.max_moves
        observation, info = self._view(self._cell)
        return observation, -1.0, captured, self._over and not captured, info

    def render(self) -> Any:
        if self.render_mode != "ansi":
            return None
        cells = list("\n".join(write_grid(self.maze.grid)))
        if self._cell is not None:
            cells[self._cell + self._cell // self.maze.grid.shape[1]] = "@"
        return "".join(cells)

    def _view(self, cell: int) -> tuple[Grid, dict[str, Any]]:
        seen = self.maze.seen[cell].copy()
        return seen, {"cell": divmod(cell, self.maze.grid.shape[1]), "action_mask": (seen != OBSTACLE).astype(np.int8)}


gymnasium.register("elude/Maze-v0", f"{__name__}:{MazeEnvironment.__name__}")
