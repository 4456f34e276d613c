"""A run's measures, kept small enough for tens of thousands of runs."""

import math
import sys
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

from elude.core.charts import Measure
from elude.spec.description import Run


@lru_cache(maxsize=64)
def _shared(kinds: tuple[tuple[Any, ...], ...]) -> tuple[Measure, ...]:
    return tuple(Measure(name, label, None, better) for name, label, better in kinds)


class Measures:
    """Runs that measure the same things share `kinds`. Each has only its own `values`, NaN for one not measured."""

    __slots__ = ("kinds", "scale", "values")

    def __init__(self, measures: Iterable[Measure] = (), scale: str = "") -> None:
        listed = list(measures)
        self.scale = sys.intern(scale)
        self.kinds = _shared(tuple((each.name, each.label, each.better) for each in listed))
        self.values = array("d", (math.nan if each.value is None else each.value for each in listed))

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.measures, run.description.scale)

    def __iter__(self) -> Iterator[Measure]:
        for kind, value in zip(self.kinds, self.values, strict=True):
            yield kind if math.isnan(value) else replace(kind, value=value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Measures, (list(self), self.scale)  # so that the process that receives them shares their kinds too


UNMEASURED = Measures()
