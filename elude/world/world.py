"""Trying strategies in a world from Python."""

import operator
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elude.core.contracts import Floats
from elude.core.errors import InputError
from elude.world.kernel.layout import COUNTS
from elude.world.settings import WorldRules, controllers
from elude.world.tasks import Counts, read_tasks

Seeds = NDArray[np.uint64]


class World(WorldRules):
    """A square torus with agents, food and carnivores. The defaults are the paper's world."""

    def simulate(self, weights: ArrayLike, seeds: ArrayLike, tasks: str | Iterable[str] = "grazing") -> Counts:
        """Plays one world for each row of `weights`, laid out by that row's seed, and returns the raw counts.

        A single strategy is played with every seed, and a single seed with every strategy. Seeds are any whole
        numbers, taken modulo 2**64. The tasks decide whether carnivores are absent, chase or flee.
        """
        from elude.world.simulation import recent_simulation

        simulation = recent_simulation(self, read_tasks(tasks), controllers.get(self.controller))
        results = simulation.run(*read_trials(weights, seeds, simulation.dimension))
        return Counts(*results[:COUNTS])


def read_seeds(seeds: ArrayLike) -> Seeds:
    if isinstance(seeds, np.ndarray) and seeds.dtype.kind in "iu" and seeds.ndim == 1:
        return seeds.astype(np.uint64)
    try:
        return np.array([operator.index(seed) % 2**64 for seed in np.array(seeds, object, ndmin=1)], np.uint64)
    except TypeError:
        raise InputError("seeds must be a whole number, or a flat list of whole numbers") from None


def read_weights(weights: ArrayLike, dimension: int) -> Floats:
    try:
        rows = np.array(weights, np.float64, ndmin=2)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"weights must be numbers, {dimension} to a row") from None
    if rows.shape[1:] != (dimension,):
        raise InputError(f"weights must have shape (rows, {dimension}) in this world, not {np.shape(weights)}")
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(f"weights must be finite, but row {row}, column {column} is {rows[row, column]}")
    return rows


def read_trials(weights: ArrayLike, seeds: ArrayLike, dimension: int) -> tuple[Floats, Seeds]:
    """The weights, and one seed for each world to be played."""
    rows, numbers = read_weights(weights, dimension), read_seeds(seeds)
    if len(numbers) == 1:
        return rows, numbers.repeat(len(rows))
    if len(rows) not in (1, len(numbers)):
        raise InputError(f"there are {len(rows)} rows of weights but {len(numbers)} seeds; give one seed for each row")
    return rows, numbers
