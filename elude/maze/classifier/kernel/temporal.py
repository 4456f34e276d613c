"""Temporal-difference credit with memory on demand: an extension that is not in the paper."""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elude.kernels.compiling import stage
from elude.kernels.maths import splitmix
from elude.maze.classifier.kernel.choosing import RandomState, any_of, count_of, lowest, member, next_state
from elude.maze.classifier.kernel.layout import AMBIGUOUS, PASSED, Ground, Tile
from elude.maze.classifier.kernel.playing import (
    Ending,
    Round,
    beside_target,
    cell_at,
    moved,
    next_of,
    percept_at,
    player,
)

Knowledge = namedtuple("Knowledge", "captures estimates followers ambiguous marks passed")
MOST_MOVES_AHEAD = 65_534
"""Estimates stop here, just short of the number that stands for a blocked move."""


class Rules(NamedTuple):
    key_starts: NDArray[np.uint32]
    context_starts: NDArray[np.uint32]
    """Where the estimates begin for the context of each place."""
    memory: bool
    probe_every: int
    shortest: NDArray[np.int32]
    slack: int
    """How many moves beyond the shortest paths a probe may take in all."""


@stage
def _best(ground: Ground, rules: Rules, knowledge: Any, block: Any, spot: Any, first_move: bool) -> tuple[Any, ...]:
    """Where the estimates for a place begin, the lowest of them, and the ranks of the moves that have it."""
    percept = percept_at(spot)
    plain, in_context = rules.key_starts[percept], rules.context_starts[spot >> 8]
    start = in_context if knowledge.ambiguous[block, percept] > first_move else plain
    first = np.int64(block) * knowledge.estimates.shape[1] + start
    least, ranks = lowest(knowledge.estimates, first, np.uint16(count_of(ground.unblocked[percept])))
    return start, least, ranks


@stage
def _choice(
    ground: Ground, rules: Rules, knowledge: Any, block: Any, spot: Any, is_first: bool, rng: RandomState
) -> Any:
    """An unblocked move with the lowest estimate, with a note of where that estimate is kept."""
    start, _, ranks = _best(ground, rules, knowledge, block, spot, is_first)
    rank = any_of(ranks, rng)
    return 8 * (start + rank) + member(ground.unblocked[percept_at(spot)], rank)


@stage
def _choose(ground: Ground, rules: Rules, knowledge: Any, tile: Tile, now: Round) -> None:
    waiting = now.animats
    for turn in range(count_of(now.animats)):
        animat, waiting = next_of(waiting)
        block, rng = now.first_block + animat, tile.rngs[animat] * now.power
        tile.choices[turn] = _choice(ground, rules, knowledge, block, now.spots[animat], now.is_first, rng)


@stage
def _forget(knowledge: Any, block: Any) -> int:
    """Zeroes all estimates, and says how many there were."""
    held = np.int32(0)
    for at in range(knowledge.estimates.shape[1]):
        held = np.int32(held + (knowledge.estimates[block, at] != 0))
        knowledge.estimates[block, at] = 0
    return int(held)


@stage
def _update(
    ground: Ground, rules: Rules, knowledge: Any, block: Any, spot: Any, choice: Any, arrival: Any
) -> tuple[Any, int, int]:
    percept, move, at = percept_at(spot), choice & 7, choice >> 3
    if rules.memory:
        follower = ground.percept_of[cell_at(arrival)]
        expected = knowledge.followers[block, 8 * percept + move]
        knowledge.followers[block, 8 * percept + move] = expected if expected else follower + 1
        if (expected != 0) & (expected != follower + 1) & (knowledge.ambiguous[block, percept] == 0):
            knowledge.ambiguous[block, percept] = 1
            knowledge.marks[block, 0] += 1
            return -_forget(knowledge, block), 0, 0
    # Beside a target there are no estimates; reading those of the place just left avoids a branch.
    searching = not beside_target(arrival)
    _, least, _ = _best(ground, rules, knowledge, block, arrival if searching else spot, False)
    new = np.int64(knowledge.estimates[block, at] == 0)
    knowledge.estimates[block, at] = min(1 + least, MOST_MOVES_AHEAD) if searching else 2
    return new, 0, 0


@stage
def _passes_probe(ground: Ground, rules: Rules, knowledge: Any, tile: Tile, block: Any, animat: Any) -> bool:
    """Plays once from every free cell, learning nothing, and stops as soon as it cannot pass."""
    slack, rng = rules.slack, splitmix(tile.rngs[animat], 1) | np.uint64(1)
    for index in range(len(ground.starts)):
        spot, moves = ground.starts[index], 1
        most = min(ground.max_moves, rules.shortest[index] + slack)
        while moves <= most and not beside_target(spot):
            rng = next_state(rng)
            move = _choice(ground, rules, knowledge, block, spot, moves == 1, rng) & 7
            spot, moves = moved(ground, spot, move), moves + 1
        if moves > most:
            return False
        slack -= moves - rules.shortest[index]
    return True


@stage
def _end_run(ground: Ground, rules: Rules, knowledge: Any, tile: Tile, end: Ending, tally: Any) -> None:
    block = end.block
    if rules.probe_every and not knowledge.passed[block, 0] and end.run % rules.probe_every == 0:
        knowledge.passed[block, 0] = _passes_probe(ground, rules, knowledge, tile, block, end.animat)
    tally[AMBIGUOUS] += knowledge.marks[block, 0]
    tally[PASSED] += knowledge.passed[block, 0]


play = player("temporal", _choose, _update, _end_run)
