"""Checkpoints: nested JSON values and NumPy arrays as bytes, with no pickle."""

import io
import json
import zipfile
from collections.abc import Container, Mapping
from functools import lru_cache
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
    # The same file as `np.savez` writes, in half the time.
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, array in ({"outline": np.frombuffer(outline, np.uint8)} | arrays).items():
            content = npy_header(array.dtype, array.shape, array.flags.fnc) + array.tobytes("A")
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content)
    return packed.getvalue()


@lru_cache(maxsize=256)
def npy_header(dtype: np.dtype[Any], shape: tuple[int, ...], by_column: bool = False) -> bytes:
    described = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": by_column, "shape": shape}
    np.lib.format.write_array_header_1_0(header := io.BytesIO(), described)
    return header.getvalue()


def unpack(packed: bytes, keys: Container[str] | None = None) -> State:
    """Given `keys`, it has only those, and reads no other array."""
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        outline: bytes | str = arrays["outline"].tobytes()
        if keys is not None:
            outline = json.dumps({key: value for key, value in json.loads(outline).items() if key in keys})
        state: State = json.loads(outline, object_hook=lambda node: arrays[node[ARRAY]] if ARRAY in node else node)
    return state
