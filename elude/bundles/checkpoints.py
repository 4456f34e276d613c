"""Checkpoints from elsewhere, which a worker will hand to compiled kernels."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from elude.bundles.container import check_json_size, damaged, open_zip
from elude.errors import InputError
from elude.state import ARRAY, State, unpack


def state_of(checkpoint: bytes, run_id: str) -> State:
    """A checkpoint is a zip file too, and must not grow when it is read."""
    try:
        entries = open_zip(io.BytesIO(checkpoint)).infolist()
        packed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
        if packed or sum(entry.file_size for entry in entries) > len(checkpoint):
            raise ValueError("it is compressed")
        with np.load(io.BytesIO(checkpoint), allow_pickle=False) as arrays:
            outline = arrays["outline"].tobytes()
        check_json_size(outline)
        named: list[str] = []
        json.loads(outline, object_hook=lambda node: named.append(node[ARRAY]) if ARRAY in node else None)
        if sorted(named) != sorted(map(str, range(len(entries) - 1))):
            raise ValueError("it does not name each of its arrays once")
        return dict(unpack(checkpoint))
    except Exception as error:  # zipfile, NumPy and json each have their own ways to refuse
        raise damaged(f"the checkpoint of run {run_id}: {error}") from None


def check_form(saved: Any, fresh: Any, path: str = "checkpoint") -> None:
    """Kernels check no index, so an array keeps the type and shape with which it starts, unless that is empty.

    Its values can spoil only its own run, because kernels bound whatever index they derive from one.
    """
    if isinstance(fresh, dict):
        for name, part in fresh.items():
            check_form(saved[name], part, f"{path}.{name}")
    elif isinstance(fresh, np.ndarray) and fresh.size:
        found = (saved.shape, saved.dtype) if isinstance(saved, np.ndarray) else None
        if found != (fresh.shape, fresh.dtype):
            raise InputError(f"{path} is not a {fresh.dtype} array of shape {fresh.shape}")


def check_counters(saved: State, fresh: State) -> None:
    """What an experiment counts goes into the database, and decides how much is left to do."""
    for name, start in fresh.items():
        if type(start) is int and not (type(saved[name]) is int and 0 <= saved[name] < 2**63):
            raise InputError(f"checkpoint.{name} is not a count")
