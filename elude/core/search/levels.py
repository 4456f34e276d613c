"""How well a search did, judged by its held-out scores."""

import numpy as np

from elude.core.contracts import Floats, Json
from elude.core.phases import Span
from elude.core.search.experiment import HELD_OUT_EVERY

RECOVERED = 0.7
"""The share of the fitness range at which a learner counts as having recovered."""

Range = tuple[float, float] | None


def scored_in(first: int, last: int) -> range:
    """The iterations from `first` to `last` that end with a held-out score. Where one is NaN, it was invalid."""
    return range(first + -first % HELD_OUT_EVERY, last + 1, HELD_OUT_EVERY)


def levels(held_out: Floats, first: int, last: int, fitness_range: Range) -> Json:
    """`final` over the last tenth of these iterations or else their last score and, given a range, `regret`."""
    last = min(last, len(held_out))
    scored = np.array(scored_in(first, last), np.intp)
    scores = held_out[scored - 1]
    if fitness_range and (valid := np.isfinite(scores)).any():
        # Skipping an invalid score would flatter the run. With no range, a mean that holds one has no value.
        scores = np.where(valid, scores, min(fitness_range[0], scores[valid].min()))
    late = len(scored_in(first + (last - first + 1) * 9 // 10, last))
    found = {"final": _mean(scores[-max(late, 1) :])}
    if fitness_range:
        found["regret"] = None if (level := _mean(scores)) is None else fitness_range[1] - level
    return found


def summarize_phase(span: Span, held_out: Floats, fitness_range: Range) -> Json:
    summary = vars(span) | levels(held_out, span.first, span.last, fitness_range)
    if fitness_range:
        summary["recovery"] = recovery(held_out[span.first - 1 : span.last], fitness_range)
    return summary


def recovery(fitness: Floats, fitness_range: tuple[float, float]) -> int | None:
    """The iterations before the first that counts as recovered, or None if none does."""
    low, high = fitness_range
    reached = np.flatnonzero(fitness >= low + RECOVERED * (high - low))
    return int(reached[0]) if reached.size else None


@np.errstate(over="ignore", invalid="ignore")
def _mean(values: Floats) -> float | None:
    if not (values.size and np.isfinite(values).all()):
        return None
    mean = values.mean()
    return float(mean if np.isfinite(mean) else (values / values.size).sum())
