"""Where one measure lies, judged from a few runs."""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line prints estimates, and needs no NumPy for that
    from elude.contracts import Json

CONFIDENCE = 0.95


@cache
def t_factor(count: int) -> float:
    """Standard errors in half of Student's interval for the mean of `count` values; NaN for fewer than two."""
    if count < 2:
        return math.nan
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2))


def estimate(values: Sequence[float]) -> "Json":
    """An infinite value is a time that never came. It stays in the sample, and what it makes infinite is None."""
    ordered, count = sorted(values), len(values)
    mean = mean_of(ordered)
    spread = math.hypot(*(value - mean for value in ordered))
    margin = t_factor(count) * spread / math.sqrt(count * (count - 1)) if count > 1 else math.nan
    numbers = {
        "mean": mean,
        "low": mean - margin,
        "high": mean + margin,
        "median": mean_of(ordered[(count - 1) // 2 : count // 2 + 1]),
        "iqm": mean_of(ordered[count // 4 : count - count // 4]),
    }
    known = {name: number if math.isfinite(number) else None for name, number in numbers.items()}
    return {"n": count, "never": ordered.count(math.inf)} | known


def mean_of(values: Sequence[float]) -> float:
    mean = sum(values) / len(values) if values else math.nan
    return sum(value / len(values) for value in values) if math.isinf(mean) else mean  # a sum may overflow alone


def in_words(found: "Json | None") -> str:
    """An estimate for people: the mean and its margin, or how many runs never got there."""
    if found and found["never"]:
        median = "" if found["median"] is None else f"median {figure(found['median'])}; "
        return f"{median}never in {found['never']} of {found['n']}"
    if not found or found["mean"] is None:
        return "not measured"
    margin = "" if found["high"] is None else f" ± {figure(found['high'] - found['mean'], 2)}"
    return figure(found["mean"]) + margin


def figure(number: float, digits: int = 3) -> str:
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e9 else f"{number:.{digits}g}"
