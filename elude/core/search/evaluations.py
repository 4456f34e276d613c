"""How many evaluations lie behind each iteration of a search. They are no metric, so they are in no digest."""

from array import array
from collections.abc import Callable

import numpy as np

from elude.core.contracts import Floats
from elude.core.state import State

COLUMN = "evaluations"
"""A problem that folds a metric of this name keeps the count itself."""
MARKS = "evaluation_marks"
SAVED = ("iteration", "evaluations", MARKS)
"""All that `evaluations_by_iteration` reads of a state."""


class Tally:
    """Notes the iterations and evaluations done so far only where an iteration differs in size from the one before."""

    def __init__(self) -> None:
        self.size = 0
        self._marks = array("q")

    def mark(self, iterations: int, evaluations: int, size: int) -> None:
        self._marks.extend((iterations, evaluations))
        self.size = size

    def save(self) -> State:
        return {MARKS: np.array(self._marks)} if self._marks else {}

    def restore(self, state: State) -> None:
        points = _points(state)
        self._marks, self.size = array("q", points[:-1].tobytes()), 0
        if self._marks:
            iterations, evaluations = (points[-1] - points[-2]).tolist()
            self.size = evaluations // iterations


def _points(state: State) -> np.ndarray:
    """Pairs of iterations and evaluations, between which the count rises evenly."""
    marks = np.asarray(state.get(MARKS, ()), np.int64).reshape(-1, 2)
    return np.vstack([marks, [state["iteration"], state["evaluations"]]])


def evaluations_by_iteration(iterations: int, state: State | None, sizes: Callable[[int], Floats | None]) -> Floats:
    """The count at the end of each of the first `iterations`, or NaN. `state` may be of a later iteration.

    Runs of elude 0.2 saved only their total, or no state. For these, `sizes(n)` may know the first n iterations' sizes.
    """
    counts = np.full(iterations, np.nan)
    unmarked, total = iterations, None
    if state and "evaluations" in state:
        points = _points(state)
        counts = np.interp(np.arange(1, iterations + 1), points[:, 0], points[:, 1], left=np.nan)
        unmarked, total = points[0]
    if unmarked and (known := sizes(unmarked)) is not None and total in {None, known.sum()}:
        counts[:unmarked] = known.cumsum()[:iterations]
    return counts
