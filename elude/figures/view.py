"""The part of a run that a figure shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class View:
    """Which iterations a figure shows, and on about how many pixels. These decide how much detail it needs."""

    first: int = 1
    last: int | None = None
    width: int = 1000

    def rows(self, iterations: NDArray[Any], margin: int = 0) -> slice:
        start = int(np.searchsorted(iterations, self.first))
        stop = len(iterations) if self.last is None else int(np.searchsorted(iterations, self.last, "right"))
        return slice(max(0, start - margin), stop + margin)

    def overlaps(self, first: int, last: int) -> bool:
        return last >= self.first and (self.last is None or first <= self.last)


WHOLE = View()
