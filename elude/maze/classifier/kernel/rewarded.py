"""The paper's nine cases, and the reward that the fuzzy case shares with them."""

from collections import namedtuple
from typing import Any

import numpy as np

from elude.kernels.compiling import stage
from elude.maze.classifier.kernel.choosing import DRAW_BITS, eight_roulettes
from elude.maze.classifier.kernel.layout import Ground, RewardRules, Tile
from elude.maze.classifier.kernel.playing import (
    Ending,
    Round,
    Stage,
    heading_at,
    next_of,
    percept_at,
    player,
    situation_at,
)

Knowledge = namedtuple("Knowledge", "captures used rewarded values")


def rewarder(after_reward: Stage) -> Stage:
    """The stage that rewards a successful run's last moves. `after_reward` is told of each one's percept."""

    @stage
    def reward(ground: Ground, rules: RewardRules, knowledge: Any, tile: Tile, end: Ending, tally: Any) -> None:
        if end.captured:
            steps = tile.steps[end.animat]  # the moves before the capture
            grade = np.uint8(np.int64(steps < rules.grade_1_moves) + (steps < rules.grade_2_moves))
            for k in range(min(rules.depths[grade], steps)):
                percept = percept_at(tile.trail[np.uint32(steps - k - 1), end.animat])
                move = heading_at(tile.trail[np.uint32(steps - k), end.animat])
                knowledge.values[end.block, 8 * percept + move] += rules.rewards[grade, k]
                knowledge.rewarded[end.block, percept] = 1
                after_reward(rules, knowledge, end.block, percept)

    return reward


@stage
def values_at(knowledge: Any, block: Any, spot: Any) -> Any:
    """The flat index of a percept's eight values. A choice is this plus the move, and so names its classifier."""
    return np.int64(block) * knowledge.values.shape[1] + 8 * percept_at(spot)


@stage
def _choose(ground: Ground, rules: RewardRules, knowledge: Any, tile: Tile, now: Round) -> None:
    """Draws among the allowed moves, with probability proportional to value plus base weight."""
    waiting, turn = now.animats, np.uint64(0)
    while waiting:
        animat, waiting = next_of(waiting)
        spot = now.spots[animat]
        tile.choices[turn] = values_at(knowledge, now.first_block + animat, spot)
        tile.options[turn] = rules.allowed[situation_at(spot)]
        tile.draws[turn] = tile.rngs[animat] * now.power >> np.uint64(64 - DRAW_BITS)
        turn += np.uint64(1)
    for spare in range(7):  # the last eight are filled up with roulettes whose outcome nobody reads
        tile.choices[turn + np.uint64(spare)] = 0
    for first in range(0, np.int64(turn), 8):
        eight_roulettes(knowledge.values, np.float32(rules.base_weight), tile.choices, tile.options, tile.draws, first)


@stage
def note_move(
    ground: Ground, rules: RewardRules, knowledge: Any, block: Any, spot: Any, choice: Any, arrival: Any
) -> tuple[Any, Any, Any]:
    """Creates the classifier if this is its first use."""
    new = knowledge.used.flat[choice] ^ 1
    knowledge.used.flat[choice] = 1
    return new, knowledge.rewarded.flat[choice >> 3], 0


@stage
def _nothing_follows(rules: RewardRules, knowledge: Any, block: Any, percept: Any) -> None:
    pass


play = player("rewarded", _choose, note_move, rewarder(_nothing_follows))
