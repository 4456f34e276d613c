"""The part of a run that a figure shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Json


@dataclass(frozen=True)
class View:
    """Which iterations a figure shows, and on about how many pixels. These decide how much detail it needs."""

    first: int = 1
    last: int | None = None
    width: int = 1000

    @property
    def is_zoomed(self) -> bool:
        return (self.first, self.last) != (1, None)

    @property
    def window(self) -> tuple[float, float] | None:
        return (self.first, self.last or np.inf) if self.is_zoomed else None

    def rows(self, iterations: NDArray[Any], margin: int = 0) -> slice:
        start = int(np.searchsorted(iterations, self.first))
        stop = len(iterations) if self.last is None else int(np.searchsorted(iterations, self.last, "right"))
        return slice(max(0, start - margin), stop + margin)

    def overlaps(self, first: int, last: int) -> bool:
        return last >= self.first and (self.last is None or first <= self.last)

    def zoom(self, figure: Json) -> Json:
        """Sets the figure's iteration axis to this view. Its lines run a little further, to reach the edges."""
        if self.is_zoomed:
            figure["layout"]["xaxis"]["range"] = [self.first, self.last]
        return figure


WHOLE = View()
COLUMN_PIXELS = 440
"""The width at which a figure has as much room for words as in a paper's column."""
