"""What a reproduction finds, and the rules that turn samples into verdicts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from elude.core.contracts import Json
from elude.figures.tables import Table
from elude.statistics.differences import differences
from elude.statistics.estimates import estimate

Verdict = Literal["holds", "partly holds", "fails", "unclear"]


@dataclass(frozen=True)
class Finding:
    claim: str
    verdict: Verdict
    evidence: str
    """The numbers behind the verdict, and the rule that they were held to."""


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figures: Sequence[Json] = field(default_factory=list)
    tables: Sequence[Table] = field(default_factory=list)
    findings: Sequence[Finding] = field(default_factory=list)


def within(values: Sequence[float], low: float = -math.inf, high: float = math.inf) -> Verdict:
    """Holds if the 95% interval of the mean lies between the bounds, and fails if it lies outside them."""
    found = estimate(values)
    if found["low"] is None:
        return "unclear"
    if low <= found["low"] and found["high"] <= high:
        return "holds"
    return "fails" if found["high"] < low or found["low"] > high else "unclear"


def lower_than(first: Sequence[float], second: Sequence[float]) -> Verdict:
    """Holds if a rank test finds `first` significantly lower, and fails if it finds it significantly higher."""
    test = differences([(first, second)])[0]
    return "unclear" if not test.significant else "holds" if test.effect > 0 else "fails"


def in_each(verdicts: Iterable[Verdict]) -> Verdict:
    """For a claim about several cases, such as every phase."""
    found = set(verdicts)
    if len(found) == 1:
        return found.pop()
    return "partly holds" if found & {"holds", "partly holds"} else "fails"


def all_of(*verdicts: Verdict) -> Verdict:
    """For a claim that needs each of several conditions."""
    order: tuple[Verdict, ...] = ("fails", "unclear", "partly holds", "holds")
    return min(verdicts, key=order.index)
