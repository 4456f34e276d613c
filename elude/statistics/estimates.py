"""Where one measure lies, judged from a few runs."""

import math
from collections.abc import Sequence
from functools import cache

import scipy

from elude.core.contracts import Json

CONFIDENCE = 0.95


@cache
def t_factor(count: int) -> float:
    """Standard errors in half of Student's interval for the mean of `count` values; NaN for fewer than two."""
    if count < 2:
        return math.nan
    return float(scipy.special.stdtrit(count - 1, (1 + CONFIDENCE) / 2))


def estimate(values: Sequence[float], worst: float = math.inf) -> Json:
    """Infinity is a time that never came, and NaN a run with no valid value, which counts as `worst`.

    Both stay in the sample, and what they make infinite is None.
    """
    ordered, count = sorted(worst if math.isnan(value) else value for value in values), len(values)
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
    return {"n": count, "never": list(values).count(math.inf), "invalid": sum(map(math.isnan, values))} | known


def mean_of(values: Sequence[float]) -> float:
    mean = sum(values) / len(values) if values else math.nan
    return sum(value / len(values) for value in values) if math.isinf(mean) else mean  # a sum may overflow alone


def in_words(found: "Json | None") -> str:
    """An estimate for people: the mean and its margin, or how many runs never got there or have no value."""
    if not found or not found["n"]:
        return "not measured"
    if found["mean"] is None:
        parts = [] if found["median"] is None else [f"median {figure(found['median'])}"]
        lacking = {"never": found["never"], "no valid value": found.get("invalid")}
        parts += [f"{words} in {count} of {found['n']}" for words, count in lacking.items() if count]
        return "; ".join(parts) or "infinite"
    margin = "" if found["high"] is None else f" ± {figure(found['high'] - found['mean'], 2)}"
    return figure(found["mean"]) + margin


def figure(number: float, digits: int = 3) -> str:
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e9 else f"{number:.{digits}g}"
