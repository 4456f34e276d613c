"""Phases: the stretches of a run over which a problem's task stays the same."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

RECOVERED = 0.7
"""The share of the fitness range at which a learner counts as having recovered."""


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


def mean_of_known(values: NDArray[np.float64]) -> float | None:
    known = values[np.isfinite(values)]
    if not known.size:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        mean = known.mean()
    return float(mean if np.isfinite(mean) else (known / known.size).sum())


def regret_of(held_out: NDArray[np.float64], fitness_range: tuple[float, float] | None) -> float | None:
    level = mean_of_known(held_out)
    return None if level is None or fitness_range is None else fitness_range[1] - level


def final_level(values: NDArray[np.float64]) -> float | None:
    """The mean over the last tenth, or the last known value where that tenth holds none."""
    known = np.flatnonzero(np.isfinite(values))
    return mean_of_known(values[min(len(values) * 9 // 10, known[-1]) :]) if known.size else None


def summarize_phase(
    span: Span, metrics: Mapping[str, NDArray[Any]], fitness_range: tuple[float, float] | None
) -> dict[str, Any]:
    """`recovery` is 0 if `best` is there in the phase's first iteration, and None if it never gets there."""
    best, held_out = (metrics[column][span.first - 1 : span.last] for column in ("best", "held_out"))
    summary = {"label": span.label, "first": span.first, "last": span.last, "final": final_level(held_out)}
    if fitness_range is None:
        return summary
    low, high = fitness_range
    reached = np.flatnonzero(best >= low + RECOVERED * (high - low))
    return summary | {
        "regret": regret_of(held_out, fitness_range),
        "recovery": int(reached[0]) if reached.size else None,
    }
