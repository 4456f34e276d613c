"""Runs of many blocks, whatever steers them.

One animat's moves form a chain of dependent loads that leaves a core mostly idle. So a tile of animats takes turns,
one move each, and the core overlaps them. Each has its own stream and knowledge, so the order changes no result.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from elude.kernels import SOURCES
from elude.kernels.compiling import Compiler, stage
from elude.kernels.maths import splitmix
from elude.maze.classifier.kernel.choosing import any_of, below, next_state
from elude.maze.classifier.kernel.layout import BESIDE_TARGET, CREATED, DOMINANT, EXPERIENCED, TILE_SIZE, Ground, Tile
from elude.maze.learner import MOVES, SQUARES, SUCCESSES

compiled = Compiler(Path(__file__).parent, SOURCES)

Stage = Callable[..., Any]


class Round(NamedTuple):
    """The next move of every animat that is still under way."""

    animats: np.uint64
    first_block: np.uint64
    spots: NDArray[np.uint32]
    power: np.uint64
    """An animat's random state times this is its draw."""
    is_first: bool


class Ending(NamedTuple):
    """One animat's run, just ended."""

    block: np.uint32
    animat: int
    captured: bool
    run: int


@stage
def percept_at(spot: Any) -> Any:
    return spot & 255


@stage
def heading_at(spot: Any) -> Any:
    return spot >> 8 & 7


@stage
def situation_at(spot: Any) -> Any:
    """`256 * heading + percept`."""
    return spot & 2047


@stage
def moved(ground: Ground, spot: Any, move: Any) -> Any:
    """From a spot with no target in sight."""
    return ground.arrivals[(spot >> 11 << 3) + move]


@stage
def beside_target(spot: Any) -> np.uint64:
    return np.uint64(spot) // np.uint64(BESIDE_TARGET)


@stage
def cell_at(spot: Any) -> Any:
    return (spot & BESIDE_TARGET - 1) >> 11


@stage
def next_of(animats: np.uint64) -> tuple[Any, np.uint64]:
    """The first animat in a set, and the rest."""
    return trailing_zeros(animats), animats & (animats - np.uint64(1))


@stage
def _start(ground: Ground, tile: Tile, first_block: int, animats: int, run: int) -> np.uint64:
    under_way, of_run = np.uint64(0), splitmix(splitmix(ground.seed, 0), run)
    for animat in range(animats):
        rng = splitmix(of_run, first_block + animat)
        heading = np.uint8(rng >> np.uint64(1)) & 7
        spot = ground.starts[below(rng, len(ground.starts))] + 256 * heading
        tile.trail[0, animat], tile.steps[animat], tile.rngs[animat] = spot, 0, rng | np.uint64(1)
        under_way |= (beside_target(spot) ^ np.uint64(1)) << np.uint64(animat)
    return under_way


@stage
def _capture(ground: Ground, knowledge: Any, tile: Tile, block: Any, animat: Any) -> Any:
    """Steps onto a target. Gives 1 if that creates a classifier."""
    steps = tile.steps[animat]
    spot = tile.trail[steps, animat]
    percept = ground.percept_of[cell_at(spot)]
    move = any_of(ground.captures[percept], tile.rngs[animat] << np.uint64(24))  # bits that the start left unused
    tile.trail[steps + 1, animat] = ground.arrivals[8 * cell_at(spot) + move]
    made = knowledge.captures[block, percept]
    knowledge.captures[block, percept] = made | 1 << move
    return ~made >> move & 1


def player(name: str, choose: Stage, learn_from_move: Stage, learn_from_run: Stage) -> Callable[..., None]:
    """The kernel for one way of steering.

    `choose` fills `tile.choices` for a round's animats, in their order. A choice has the move in its lowest three bits,
    and above them any note for `learn_from_move`. Such short loops overlap far better than one long one.
    """

    @stage
    def search(ground: Ground, rules: Any, knowledge: Any, tile: Tile, start: int, under_way: Any, tally: Any) -> None:
        step = created = experienced = dominant = 0
        power, first_block = np.uint64(1), np.uint64(start)
        while under_way and step < ground.max_moves:
            spots, arrivals, power = tile.trail[np.uint32(step)], tile.trail[np.uint32(step + 1)], next_state(power)
            choose(ground, rules, knowledge, tile, Round(under_way, first_block, spots, power, step == 0))
            waiting, step, turn = under_way, step + 1, np.uint64(0)
            while waiting:
                animat, waiting = next_of(waiting)
                block, spot, choice = first_block + animat, spots[animat], tile.choices[turn]
                arrival = moved(ground, spot, choice & 7)
                arrivals[animat], tile.steps[animat] = arrival, step
                under_way ^= beside_target(arrival) << animat
                new, knew, dominance = learn_from_move(ground, rules, knowledge, block, spot, choice, arrival)
                created, experienced, dominant = created + new, experienced + knew, dominant + dominance
                turn += np.uint64(1)
        tally[CREATED] += created
        tally[EXPERIENCED] += experienced
        tally[DOMINANT] += dominant

    def play(ground: Ground, rules: Any, knowledge: Any, tile: Tile, first_block: int, done: int, tallies: Any) -> None:
        """Plays a run of every block for each row of `tallies`, after the `done` runs that they have behind them."""
        for start in range(0, len(knowledge.captures), TILE_SIZE):
            animats = min(TILE_SIZE, len(knowledge.captures) - start)
            for row in range(len(tallies)):
                tally, run = tallies[row], done + row + 1
                under_way = _start(ground, tile, first_block + start, animats, run)
                search(ground, rules, knowledge, tile, start, under_way, tally)
                created = moves = squares = successes = 0
                for animat in range(animats):
                    block, captured = np.uint32(start + animat), tile.steps[animat] < ground.max_moves
                    if captured:
                        created += _capture(ground, knowledge, tile, block, animat)
                    learn_from_run(ground, rules, knowledge, tile, Ending(block, animat, captured, run), tally)
                    length = np.int64(tile.steps[animat]) + captured
                    moves, squares, successes = moves + length, squares + length * length, successes + captured
                tally[CREATED] += created
                tally[MOVES] += moves
                tally[SQUARES] += squares
                tally[SUCCESSES] += successes

    # The kernel allocates nothing, and counting references to its arrays would cost more than the moves.
    return compiled(play, name, MOVES, SQUARES, SUCCESSES, _nrt=False)
