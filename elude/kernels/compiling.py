"""Numba kernels that release the GIL and are compiled once per machine.

Numba's own disk cache writes beside the source, watches only the kernel's own file (so it serves stale stages) and
shares one index file between processes. This one keeps a self-contained file per kernel in the user's cache folder.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite.binding import address_of_symbol
from numba.core import event
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from elude.core.driving import working_time

Function = TypeVar("Function", bound=Callable[..., Any])


def cache_folder() -> Path:
    """Where compiled kernels are kept. It is safe to delete."""
    return Path(os.environ.get("ELUDE_CACHE") or platformdirs.user_cache_path("elude")) / "kernels"


def stage(function: Function) -> Function:
    """Marks a part of a kernel. It is inlined there, and cannot be called from Python."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy", **options))


class Compiler:
    """Compiles kernels whose stages and constants all stand in `sources`: Python files, or folders of them.

    Make it when the kernel's module is imported, so that it reads the same sources as Python did:

        compiled = Compiler(Path(__file__).parent)

        @compiled
        def kernel(...): ...
    """

    def __init__(self, *sources: Path) -> None:
        files = [file for path in sources for file in (sorted(path.glob("*.py")) if path.is_dir() else [path])]
        self._sources = _digest([file.read_bytes() for file in (Path(__file__), *files)])

    def __call__(self, function: Function, *specialisation: object, **options: object) -> Function:
        """The kernel, compiled or loaded at its first call with each set of argument types.

        `specialisation` lists the values that it freezes and the sources do not show, such as a closure's variables.
        `options` go to `numba.njit`.
        """
        key = _digest(self._sources, function.__qualname__, specialisation, options, numba.__version__, sys.version)
        # Machine code is looked up by name, so two specialisations in one process must not share theirs.
        function.__qualname__ += f"_{key}"
        kernel = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        kernel._cache = _KernelCache(function.__name__, key)
        return cast(Function, kernel)


class _KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, name: str, key: str) -> None:
        self._name, self._key = name, key

    def _path(self, arguments: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        return cache_folder() / f"{self._name}-{_digest(self._key, str(arguments), processor)}"

    def load_overload(self, arguments: Any, context: Any) -> Any:
        path = self._path(arguments, context)
        try:
            checksum, _, content = path.read_bytes().partition(b"\n")
            if checksum != _checksum(path, content):
                return None
            symbols, saved = pickle.loads(content)
        except (OSError, ImportError):  # the latter, if its module has moved
            return None
        # Numba's own cache always refreshes, which takes half a second to import all that the compiler might need.
        if not _all_known(symbols):
            rtsys.initialize(context)
        if not _all_known(symbols):
            context.refresh()
        return CompileResult._rebuild(context, *saved)

    def save_overload(self, arguments: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses that are valid in this process only
            return
        path = self._path(arguments, result.target_context)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # without a writable cache, each process compiles for itself
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            content = dumps((_outside_symbols(result.library), result._reduce()))
            draft.write_bytes(_checksum(path, content) + b"\n" + content)
            draft.replace(path)


def _checksum(path: Path, content: bytes) -> bytes:
    """Damaged machine code would run, and give other numbers or crash. The name tells one kernel from another."""
    return hashlib.sha256(path.name.encode() + content).hexdigest().encode()


def _outside_symbols(library: Any) -> list[str]:
    """What its machine code is linked to when it is loaded."""
    module = library._get_module_for_linking()
    declared = (value.name for value in (*module.functions, *module.global_variables) if value.is_declaration)
    return [name for name in declared if not name.startswith("llvm.")]


def _all_known(symbols: Iterable[str]) -> bool:
    return all(map(address_of_symbol, symbols))


class _ClockStopper(event.TimingListener):  # type: ignore[misc]
    def on_end(self, happening: Any) -> None:
        super().on_end(happening)
        working_time.set_aside = self.duration if self.done else 0.0


event.register("numba:compiler_lock", _ClockStopper())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
