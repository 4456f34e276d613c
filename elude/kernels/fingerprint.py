"""What the machine code of a stage from elsewhere depends on, for the compile cache's key."""

import inspect
import linecache
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

IN_THE_KEY_ALREADY = ("elude.kernels.", "numba.", "llvmlite.", "numpy.")


def fingerprint(value: Any, names: tuple[str, ...] = (), path: tuple[int, ...] = ()) -> object:
    """A function's source and code, and the same of every function and constant that it reads.

    A file alone would miss a helper module, a notebook's cell, and an edit made since Python read it.
    """
    if id(value) in path:
        return None
    path += (id(value),)
    if isinstance(value, ModuleType):
        return value.__name__, [fingerprint(vars(value)[name], names, path) for name in names if name in vars(value)]
    if isinstance(value, tuple | list):
        return [fingerprint(part, names, path) for part in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if not (callable(value) and isinstance(function := inspect.unwrap(value), FunctionType)):
        return repr(value)
    if f"{function.__module__}.".startswith(IN_THE_KEY_ALREADY):
        return [name for name, known in vars(sys.modules[function.__module__]).items() if known is value]
    codes = list(_nested(function.__code__))
    names = tuple(name for code in codes for name in code.co_names)
    constants = [each for code in codes for each in code.co_consts if not isinstance(each, CodeType)]
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    read = fingerprint([*map(function.__globals__.get, names), cells, function.__defaults__], names, path)
    source = function.__module__, linecache.getlines(codes[0].co_filename)
    return source, [code.co_code for code in codes], names, constants, read


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
