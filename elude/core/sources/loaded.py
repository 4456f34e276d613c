"""Plug-in files and packages as this process loaded them, whatever has become of their files since."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import orjson

from elude.core.sources.files import Text
from elude.core.sources.values import UNKNOWN, hash_of_value, loaded_files

files: dict[Path, str] = {}
"""The hash that each of their files had."""


def note(text: Text, module: str) -> str:
    """The hash of a module that was just imported from `text`. Its tables count too: they may come from data files."""
    modules = [module, *(name for name in sorted(sys.modules) if name.partition(".")[0] in text.modules)]
    namespaces = [getattr(sys.modules[name], "__dict__", {}) for name in modules]
    data = [value for names in namespaces for name, value in names.items() if name[:2] != "__" and _is_data(value)]
    readable = [each for each in map(hash_of_value, data) if not each.startswith(UNKNOWN)]
    found = hash_of_value([text.hash, *sorted(set(readable))])
    files.update(text.files)
    loaded_files[module.partition(".")[0]] = found
    return found


def _is_data(value: object) -> bool:
    """Single numbers and text are left out, as they are often a time, a path or a process's number."""
    if isinstance(value, list | tuple | dict):
        with suppress(TypeError):
            return bool(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS))
    return isinstance(value, np.ndarray) or type(value).__name__ == "DataFrame"


@cache
def hash_of_package(top: str) -> str:
    (text := Text()).add_package(top)
    return note(text, top)
