"""Sending a script's or notebook's own functions and classes to a fresh child, as they are now."""

import io
import marshal
import pickle
import pkgutil
import sys
import warnings
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from elude.core.blame import Frame, explain
from elude.core.errors import EludeError


class Unsendable(EludeError):
    """It holds something such as a lock or an open file."""


def pack(value: object) -> bytes:
    """Code that is not installed goes by value: the program may have changed its globals, or the user its file."""
    try:
        with ExitStack() as stack:
            registered = cloudpickle.list_registry_pickle_by_value()
            for name, module in loose_modules().items():
                if name not in registered:
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            _Pickler(file := io.BytesIO()).dump((value, _environments()))
            return file.getvalue()
    except Exception as error:
        raise Unsendable(explain(error)) from error


def unpack(packed: bytes) -> Any:
    try:
        value, environments = pickle.loads(packed)
    except Exception as error:
        raise Unsendable(explain(error)) from error
    if environments:
        import_module("gymnasium").registry.update(environments)
        warnings.filterwarnings("ignore", ".*Overriding environment")  # when their modules are imported
    return value


def loose_modules() -> dict[str, ModuleType]:
    """The imported modules that are neither ours, nor installed, nor in the standard library."""
    return {name: module for name, module in sys.modules.copy().items() if _is_loose(module, name)}


def _is_loose(module: object, name: str) -> bool:
    facts = vars(module) if type(module) is ModuleType else {}
    frame = Frame(facts.get("__file__") or "<none>", 0, "")
    return facts.get("__name__") == name and not frame.package and frame.foreign


def _environments() -> dict[str, Any]:
    """What is registered with Gymnasium, since any code may ask for it by name."""
    recipes = dict(getattr(sys.modules.get("gymnasium"), "registry", {}))
    for name, recipe in recipes.items():
        module = str(recipe.entry_point).partition(":")[0]
        if module == "__main__" or _is_loose(sys.modules.get(module), module):
            recipes[name] = replace(recipe, entry_point=pkgutil.resolve_name(recipe.entry_point))
    return recipes


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the file's name, which a failure must give.
            return marshal.loads, (marshal.dumps(value),)
        if not (isinstance(value, ModuleType) and _is_loose(value, value.__name__)):
            return super().reducer_override(value)
        # cloudpickle would part a module from its functions' globals, so that they missed `model.rate = 2`.
        shared = self.globals_ref.setdefault(id(vars(value)), {})
        own = {
            name: held for name, held in vars(value).items() if name not in {"__builtins__", "__loader__", "__spec__"}
        }
        return _Module, (shared,), own


class _Module:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.__dict__ = namespace
