"""The hash of a script's or notebook's functions and classes as they are now, with everything that they refer to.

Their files would not do: a notebook has none, and a program changes its globals. Nor would a pickle, whose bytes
differ from one process to the next.
"""

import copyreg
import dis
import functools
import hashlib
import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from elude.core.sources.files import Text, hash_of_library, is_library

UNKNOWN = "unknown-"
"""Begins a hash that equals no other, for code that holds something which cannot be looked into."""

PLAIN = frozenset({type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes})
LOCKS = (type(threading.Lock()), type(threading.RLock()))
WRAPPERS = (staticmethod, classmethod, type(functools.cache(int)))
LOOKUPS = {"globals", "eval", "exec"}
"""With these, a function can reach globals that it does not name."""

loaded_files: dict[str, str] = {}
"""The hashes of the modules that were hashed as a plug-in loaded them, by top-level name."""


def hash_of_value(value: object) -> str:
    try:
        return _Hasher().add(value).hash
    except Exception:  # whatever an object raises when it is asked how to copy it
        return UNKNOWN + secrets.token_hex(4)


class _Hasher:
    def __init__(self, seen: Mapping[int, tuple[int, object]] = MappingProxyType({})) -> None:
        self._digest = hashlib.sha256()
        self._seen = dict(seen)
        """It holds on to each object, whose id could otherwise pass to another."""

    @property
    def hash(self) -> str:
        return self._digest.hexdigest()[:16]

    def add(self, value: Any) -> "_Hasher":
        kind = type(value)
        if kind in PLAIN or (kind in {list, tuple} and PLAIN.issuperset(map(type, value))):
            self._digest.update(f"{value!a},".encode())
        elif id(value) in self._seen:
            self._digest.update(b"@%d," % self._seen[id(value)][0])
        elif kind is np.ndarray and not value.dtype.hasobject:
            self.add((str(value.dtype), value.shape))._digest.update(value.ravel().view("B").data)
        else:
            if kind not in {tuple, frozenset, CodeType}:  # whether equal ones are shared is Python's whim
                self._seen[id(value)] = len(self._seen), value
            self._digest.update(f"{kind.__name__}(".encode())
            for part in self._parts(value):
                self.add(part)
            self._digest.update(b")")
        return self

    def _parts(self, value: Any) -> Any:
        kind = type(value)
        if kind in {list, tuple}:
            return value
        if kind in {dict, MappingProxyType}:
            return list(value), list(value.values())
        if kind in {set, frozenset}:
            return sorted(ascii(item) if type(item) in PLAIN else _Hasher(self._seen).add(item).hash for item in value)
        if isinstance(value, ModuleType):
            return _module(value)
        if isinstance(value, type):
            return _class(value)
        if kind is FunctionType:
            return _function(value)
        if kind is CodeType:
            named = value.co_names, value.co_varnames, value.co_freevars
            return value.co_code, value.co_exceptiontable, value.co_consts, named
        return _object(value)


def _hashed_elsewhere(module: str) -> str | None:
    top = module.partition(".")[0]
    return loaded_files.get(top) or (f"{module} {hash_of_library(top)}" if is_library(module) else None)


def _module(module: ModuleType) -> Any:
    if known := _hashed_elsewhere(module.__name__):
        return [known]
    return _text_of(module.__name__), _own(vars(module))


def _text_of(module: str) -> str:
    (text := Text()).add_import(module)
    return text.hash


def _own(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Without what Python, `abc` and pydantic keep there for themselves."""
    return {
        name: value
        for name, value in namespace.items()
        if name != "_abc_impl" and (not name.startswith("__") or isinstance(value, (FunctionType, *WRAPPERS)))
    }


def _class(kind: type) -> Any:
    home = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    made_later = kind.__qualname__.partition(".")[0] not in home and kind.__module__ != "builtins"
    if not made_later and (known := _hashed_elsewhere(kind.__module__)):
        return known, kind.__qualname__
    fields = getattr(kind, "__pydantic_fields__", {}).values()
    members = {name: value for name, value in _own(vars(kind)).items() if not hasattr(value, "__objclass__")}
    return kind.__bases__, members, [field.default for field in fields]


def _function(function: FunctionType) -> Any:
    held = [cell.cell_contents for cell in function.__closure__ or ()], function.__defaults__, function.__kwdefaults__
    if known := _hashed_elsewhere(function.__globals__.get("__name__", "")):
        return known, function.__code__.co_qualname, function.__code__.co_firstlineno, held
    named, imported = {}, []
    for step in _instructions(function.__code__):
        if step.opname == "IMPORT_NAME":
            module = step.argval or function.__globals__["__package__"]
            imported += [_text_of(module), None if is_library(module) else sys.modules.get(module)]
        elif step.opname in {"LOAD_GLOBAL", "LOAD_NAME"}:
            named[step.argval] = function.__globals__.get(step.argval)
    return (
        function.__code__,
        held,
        _own(function.__globals__) if LOOKUPS & set(named) else named,
        imported,
        vars(function),
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _object(value: Any) -> Any:
    if isinstance(value, LOCKS):
        return ()
    if isinstance(value, WRAPPERS):
        return [value.__wrapped__]
    if isinstance(value, property):
        return value.fget, value.fset
    if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
        return value.__wrapped__, getattr(value, "targetoptions", None)
    reduce = copyreg.dispatch_table.get(type(value))
    recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(recipe, str):  # the name of a global, such as a compiled function
        return recipe, sys.modules[getattr(value, "__module__", None) or type(value).__module__]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
