"""The best that an animat can do when it sees only its neighbours but forgets nothing."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from elude.maze.maps.grid import Maze
from elude.maze.maps.reading import FREE

MOST_CELLS = 20_000
"""The search can grow exponentially, so it gives up once its sets hold this many cells together."""

Belief = frozenset[int]
"""The cells that the animat might be in. They look alike and are equally likely."""


def optimum_with_memory(maze: Maze) -> float | None:
    """The lowest mean number of moves, by value iteration over beliefs; None if there are too many of them."""
    return _search(maze.grid.tobytes(), maze.grid.shape[1], maze.wrap) if len(maze.free) <= MOST_CELLS // 8 else None


@lru_cache(maxsize=128)  # a sweep comes back to each of its terrains with every seed
def _search(cells: bytes, width: int, wrap: bool) -> float | None:
    maze = Maze(np.frombuffer(cells, np.uint8).reshape(-1, width), wrap)
    percept_of, leads_to = maze.percept_of.tolist(), maze.leads_to.tolist()
    shortest = dict(zip(maze.free.tolist(), maze.shortest.tolist(), strict=True))

    def told_apart(cells: list[int]) -> list[Belief]:
        groups = defaultdict(list)
        for cell in cells:
            groups[percept_of[cell]].append(cell)
        return list(map(frozenset, groups.values()))

    starts = told_apart(list(shortest))
    totals: dict[Belief, int] = {}
    outcomes: dict[Belief, list[list[Belief]]] = {}
    queue, held = list(starts), 0
    for belief in queue:
        if belief in totals:
            continue
        # A lower bound, which is exact for an animat that knows its cell or sees a target.
        totals[belief] = sum(shortest[cell] for cell in belief)
        if (held := held + len(belief)) > MOST_CELLS:
            return None
        if len(belief) > 1 and (percept := percept_of[min(belief)]) < maze.searching:
            moves = np.flatnonzero(maze.percepts[percept] == FREE).tolist()
            outcomes[belief] = [told_apart([leads_to[cell][move] for cell in belief]) for move in moves]
            queue += [part for parts in outcomes[belief] for part in parts]

    rising = True
    while rising:
        rising = False
        for belief, options in reversed(outcomes.items()):
            best = len(belief) + min(sum(totals[part] for part in parts) for parts in options)
            rising |= best > totals[belief]
            totals[belief] = best
    return sum(totals[belief] for belief in starts) / len(shortest)
