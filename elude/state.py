"""Checkpoints: nested JSON values and NumPy arrays as bytes, with no pickle."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

State = dict[str, Any]
"""Dicts with string keys, lists, numbers (infinite ones too), strings, None and numeric arrays, nested freely."""

ARRAY = "$array"
"""The key of a block that stands for an array."""


def as_plain(value: object) -> Any:
    """Strict JSON values, with None for NaN and infinity."""
    return orjson.loads(orjson.dumps(value, default=_listed, option=orjson.OPT_NON_STR_KEYS))


def _listed(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def pack(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a checkpoint holds numeric arrays and JSON values only, not {type(value).__name__}")
        name = str(len(arrays))
        arrays[name] = value
        return {ARRAY: name}

    outline = json.dumps(state, default=set_aside).encode()
    packed = io.BytesIO()
    np.savez(packed, outline=np.frombuffer(outline, np.uint8), **arrays)
    return packed.getvalue()


def unpack(packed: bytes) -> State:
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        state: State = json.loads(
            arrays["outline"].tobytes(), object_hook=lambda node: arrays[node[ARRAY]] if ARRAY in node else node
        )
    return state
