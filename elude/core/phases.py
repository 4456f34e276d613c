"""Phases: the stretches of a run over which a problem's task stays the same."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """A phase's place in the run. Iterations count from 1, and both ends are included."""

    label: str
    first: int
    last: int


def lay_out(phases: Iterable[tuple[str, int]]) -> list[Span]:
    """Spans for consecutive phases given as (label, iterations)."""
    spans: list[Span] = []
    for label, iterations in phases:
        before = spans[-1].last if spans else 0
        spans.append(Span(label, before + 1, before + iterations))
    return spans


def phase_at(spans: Sequence[Span], iteration: int) -> int:
    """The index of the phase that holds `iteration`."""
    return min(bisect_left(spans, iteration, key=lambda span: span.last), len(spans) - 1)
