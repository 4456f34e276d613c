"""When two values of a setting are the same, in spite of their spelling or of floating-point dust."""

import math
import re
from array import array
from collections.abc import Sequence
from typing import Any

import orjson

DUST = 1e-13
"""The relative error that a few hundred sums of doubles may leave."""
SINGLE_DUST = 2e-7
"""The same for a step or two in single precision."""

_MANY_DIGITS = re.compile(rb"\.\d{8}")
_POINT_ZERO = re.compile(rb'\.0(?=[\]}]|,[-"\d]|$)')


def fingerprint(value: Any) -> bytes:
    """Equal for plain data that differs only in the order of keys, in line ends, by dust, or as 1 does from 1.0."""
    text = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    # Few values need the slow walk, and a large sweep asks for thousands.
    if _MANY_DIGITS.search(text) or b"\\" in text or b"-0.0" in text:
        text = orjson.dumps(_rounded(value), option=orjson.OPT_SORT_KEYS)
    return _POINT_ZERO.sub(b"", text)


def in_effect(settings: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """What `Settings.in_effect` says. A plug-in's settings may be any pydantic model, which has no such method."""
    return settings.in_effect(stored) if hasattr(settings, "in_effect") else stored


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        meant = without_dust(value)
        return meant if meant.is_integer() else float(f"{meant:.12g}")
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list) and not _is_table(value):
        return list(map(_rounded, value))
    return "\n".join(value.splitlines()).rstrip("\n") if isinstance(value, str) else value


def without_dust(value: Any) -> Any:
    """Plain data with the numbers that were meant, such as 0.3 for 0.30000000000000004. A third stays as it is."""
    if isinstance(value, float):
        if math.isclose(value, short := float(f"{value:.7g}"), rel_tol=DUST):
            return short + 0.0  # not -0.0
        short = float(f"{value:.4g}")
        return short if math.isclose(value, short, rel_tol=SINGLE_DUST) and array("f", [value])[0] == value else value
    if isinstance(value, dict):
        return {key: without_dust(item) for key, item in value.items()}
    if isinstance(value, list) and not _is_table(value):
        items = list(map(without_dust, value))
        if (place := _place_of_zero(items)) is not None:
            items[place] = 0.0
        return items
    return value


def _is_table(items: Sequence[Any]) -> bool:
    """Long rows of numbers, such as weights, are data: every bit of them counts."""
    return bool(items) and isinstance(row := items[0], list) and len(row) > 2 and isinstance(row[0], float)


def _place_of_zero(items: Sequence[Any]) -> int | None:
    """Where evenly spaced numbers pass through zero. Dust there has no digits to be rounded to."""
    if len(items) < 3 or not all(isinstance(item, float) for item in items):
        return None
    first, step = items[0], (items[-1] - items[0]) / (len(items) - 1)
    if not all(abs(item - first - place * step) < abs(step) * 1e-9 for place, item in enumerate(items)):
        return None
    return next((place for place, item in enumerate(items) if place and abs(item) < abs(step) * 1e-9), None)
