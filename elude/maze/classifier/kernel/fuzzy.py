"""The paper's case 10. A decision stands until its percept is next rewarded, so it is inferred once and kept."""

from collections import namedtuple
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from elude.kernels.compiling import stage
from elude.maze.classifier.kernel.choosing import any_of, below
from elude.maze.classifier.kernel.inference import ramp, resultant, turn_for
from elude.maze.classifier.kernel.layout import FULL_MEMBERSHIP, Ground, RewardRules, Tile
from elude.maze.classifier.kernel.playing import Round, heading_at, next_of, percept_at, player, situation_at
from elude.maze.classifier.kernel.rewarded import note_move, rewarder, values_at

Knowledge = namedtuple("Knowledge", "captures used rewarded values resultants dominance decisions")
_DRAW_BITS = 24
"""One draw serves twice: this many bits say whether to wander, and the next pick the move."""


@stage
def _nearest(allowed: Any, aim: float, tie: float) -> Any:
    """The allowed moves nearest, around the circle, to `aim` (-3 to 10)."""
    # Lay the circle out four times, and from within it find the first allowed move on either side.
    laps, position = np.int64(allowed) * 0x01010101, aim + 8
    just_before = int(position) | 8
    position += just_before - int(position)
    before = 63 - leading_zeros(laps & (2 << just_before) - 1)
    after = just_before + 1 + trailing_zeros(laps >> just_before + 1)
    lead = (after - position) - (position - before)
    return np.int64(lead >= -tie) << (before & 7) | np.int64(lead <= tie) << (after & 7)


@stage
def _decide(rules: RewardRules, knowledge: Any, tile: Tile, block: Any, spot: Any) -> Any:
    percept, heading = percept_at(spot), heading_at(spot)
    experience, bearing = knowledge.resultants[block, 2 * percept], knowledge.resultants[block, 2 * percept + 1]
    # Wrapped into [-4, 4); an angle that ties with 4 is -4.
    angle = bearing - heading
    angle -= 8 * (int((angle + 20 + rules.sets.tie) / 8) - 2)
    aim = heading + turn_for(rules.sets, tile.heights, experience, angle)
    decision = _nearest(rules.allowed[situation_at(spot)], aim, rules.sets.tie)
    knowledge.decisions[block, 8 * percept + heading] = decision
    return decision


@stage
def _choose(ground: Ground, rules: RewardRules, knowledge: Any, tile: Tile, now: Round) -> None:
    waiting, undecided, wander = now.animats, np.uint64(0), np.uint32(rules.sets.wander * 2**_DRAW_BITS)
    while waiting:
        animat, waiting = next_of(waiting)
        spot, wanders = now.spots[animat], below(tile.rngs[animat] * now.power, 2**_DRAW_BITS) < wander
        decision = knowledge.decisions[now.first_block + animat, 8 * percept_at(spot) + heading_at(spot)]
        options = decision | rules.allowed[situation_at(spot)] * wanders  # a decision is among the allowed moves
        tile.options[animat] = options
        undecided |= np.uint64(options == 0) << animat
    while undecided:
        animat, undecided = next_of(undecided)
        tile.options[animat] = _decide(rules, knowledge, tile, now.first_block + animat, now.spots[animat])
    waiting, turn = now.animats, np.uint64(0)
    while waiting:
        animat, waiting = next_of(waiting)
        move = any_of(tile.options[animat], tile.rngs[animat] * now.power << np.uint64(_DRAW_BITS))
        tile.choices[turn] = values_at(knowledge, now.first_block + animat, now.spots[animat]) + move
        turn += np.uint64(1)


@stage
def _note_move(
    ground: Ground, rules: RewardRules, knowledge: Any, block: Any, spot: Any, choice: Any, arrival: Any
) -> tuple[Any, Any, Any]:
    new, knew, _ = note_move(ground, rules, knowledge, block, spot, choice, arrival)
    return new, knew, knowledge.dominance.flat[choice >> 3]


@stage
def _reconsider(rules: RewardRules, knowledge: Any, block: Any, percept: Any) -> None:
    experience, bearing = resultant(knowledge.values, block, percept)
    knowledge.resultants[block, 2 * percept], knowledge.resultants[block, 2 * percept + 1] = experience, bearing
    dominance = ramp(experience, rules.sets.dominant[0], rules.sets.dominant[1])
    knowledge.dominance[block, percept] = int(dominance * FULL_MEMBERSHIP + 0.5)
    for heading in range(8):
        knowledge.decisions[block, 8 * percept + heading] = 0


play = player("fuzzy", _choose, _note_move, rewarder(_reconsider))
