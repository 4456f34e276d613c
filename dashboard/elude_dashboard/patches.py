"""A view as its difference from the one that the page has already. static/lib/patches.js applies these."""

import base64
import hashlib
from typing import Any

import numpy as np
import orjson

from elude_dashboard.cache import Cache

_sent: Cache[bytes] = Cache(size=32)


def update_since(held: str, view: bytes) -> bytes:
    """The view's `version`, and the `patch` that makes it from version `held`: all of it, if that is not known here."""
    version = hashlib.sha256(view).hexdigest()[:24]
    earlier = _sent.get(held, None, lambda: b"null")
    _sent.get(version, None, lambda: view)
    changes = {} if held == version else patch(orjson.loads(earlier), orjson.loads(view))
    return orjson.dumps({"version": version, "patch": changes})


def patch(old: Any, new: Any) -> Any:
    """`[value]` replaces a value, and an object holds patches for those of its keys, items or lines that differ."""
    before, after = _parts(old), _parts(new)
    if type(old) is not type(new) or not after or before.keys() != after.keys():
        return [new]
    return {
        str(key): (_splice if key == "bdata" else patch)(before[key], part)
        for key, part in after.items()
        if part != before[key]
    }


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, str) and "\n" in value:
        value = value.split("\n")
    return dict(enumerate(value)) if isinstance(value, list) else value if isinstance(value, dict) else {}


def _splice(old: str, new: str) -> list[int | str]:
    """For a binary array: where the bytes that differ start and end, and those that take their place."""
    before, after = (np.frombuffer(base64.b64decode(text), np.uint8) for text in (old, new))
    start = _agreeing(before, after)
    tail = _agreeing(before[start:][::-1], after[start:][::-1])
    return [start, len(before) - tail, base64.b64encode(after[start : len(after) - tail].tobytes()).decode()]


def _agreeing(one: Any, other: Any) -> int:
    """How many bytes two arrays start with in common."""
    size = min(len(one), len(other))
    return int(np.append(one[:size] != other[:size], True).argmax())
