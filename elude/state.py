"""Checkpoints: nested JSON values and NumPy arrays as bytes, with no pickle."""

import io
import json
from typing import Any

import numpy as np

State = dict[str, Any]
"""Dicts with string keys, lists, numbers (infinite ones too), strings, None and numeric arrays, nested freely."""

ARRAY = "$array"
"""The key of a block that stands for an array."""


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
