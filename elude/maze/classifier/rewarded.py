"""The paper's nine cases: a value for each percept and move."""

from collections.abc import Mapping, Sequence
from decimal import Context, Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.maze.classifier.kernel.layout import EXPERIENCED, RewardRules
from elude.maze.classifier.knowledge import Kernel, KnowledgeBases, Layout, growth_chart
from elude.maze.classifier.settings import ClassifierSettings
from elude.maze.learner import MOVES
from elude.maze.maps import grid
from elude.maze.maps.reading import OBSTACLE, write_grid


class Values(KnowledgeBases):
    columns: tuple[str, ...] = ("classifiers", "experienced")
    balance: tuple[Series, ...] = (Series("experienced", "from a rewarded percept"),)

    @property
    def direction_and_adaptiveness(self) -> tuple[int, str]:
        return int(self.settings.case[0]), self.settings.case[1]

    @classmethod
    def layout(cls, settings: ClassifierSettings, maze: grid.Maze) -> Layout:
        return super().layout(settings, maze) | {
            "used": (np.uint8, 8 * maze.searching),
            "rewarded": (np.uint8, maze.searching),
            "values": (np.float32, 8 * maze.searching),
        }

    @classmethod
    def charts(cls, settings: ClassifierSettings) -> list[Chart]:
        shift = Chart("shift", "From heading to experience", cls.balance, "mean over moves", "run", (0, 1))
        return [growth_chart(), shift]

    def kernel(self) -> Kernel:
        from elude.maze.classifier.kernel import rewarded

        return rewarded.play, self.rules(), rewarded.Knowledge

    def metrics(self, tallies: NDArray[Any]) -> Mapping[str, Floats]:
        return {**super().metrics(tallies), "experienced": tallies[:, EXPERIENCED] / tallies[:, MOVES]}

    def favourites(self) -> NDArray[np.intp]:
        values = self.knowledge["values"][0].reshape(-1, 8)
        return self._best_moves(values, values.any(axis=1))

    def tables(self) -> dict[str, Mapping[str, Sequence[Any]]]:
        maze, used = self.maze, grid.as_flags(self.knowledge["captures"][0])
        values = np.zeros(used.shape)
        for whole, name in ((used, "used"), (values, "values")):
            whole[: maze.searching] = self.knowledge[name][0].reshape(-1, 8)
        percept, move = np.nonzero(used)
        table = {"percept": np.array(write_grid(maze.percepts))[percept], "move": np.array(grid.MOVES)[move]}
        table |= {"value": values[percept, move], "capture": percept >= maze.searching}
        return {"knowledge": {name: column.tolist() for name, column in table.items()}}

    def allowed_moves(self) -> NDArray[np.uint8]:
        """By percept and heading: the unblocked moves less those that the direction forbids, unless that is all."""
        (level, _), direction = self.direction_and_adaptiveness, self.settings.direction
        turns, moves = ((), direction.level_2, direction.level_3)[level - 1], np.arange(8)
        unblocked = self.maze.unblocked[:, None]
        left = unblocked & ~grid.as_move_sets(np.isin((moves - moves[:, None]) % 8, turns))
        lifted = (left == 0) | ((self.maze.percepts == OBSTACLE) & (level == 3))
        return np.where(lifted, unblocked, left)

    def rules(self, sets: Any = None) -> RewardRules:
        reward, searching = self.settings.reward, self.maze.searching
        depths = getattr(reward, f"depths_{self.direction_and_adaptiveness[1]}")
        # Decimal's exp is rounded the same way everywhere; the C library's is not.
        fading = np.array([float(Context(30).exp(Decimal(-reward.decay * k))) for k in range(max(depths))])
        rewards = (np.array(reward.amounts)[:, None] * fading).astype(self.knowledge["values"].dtype)
        depths = np.minimum(depths, np.count_nonzero(rewards, axis=1))  # a reward of 0 is none
        allowed = np.zeros((8, 256), np.uint8)
        allowed[:, :searching] = self.allowed_moves()[:searching].T
        grades = reward.grade_1_moves, reward.grade_2_moves
        return RewardRules(allowed.ravel(), self.settings.base_weight, *grades, depths, rewards, sets)
