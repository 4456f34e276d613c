"""Which attributes an environment's `reset` and `step` can read, in any state, judging by their code.

Playing would not tell: a goal's reward is read only at the goal. Where the code is unclear, a name counts as read.
"""

import ast
import dis
import inspect
import sys
import textwrap
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy"}
"""These know nothing of an environment's attributes."""
REFLECTION = {"getattr", "setattr", "vars", "__dict__", "attrgetter"}
IMMUTABLE = bool, int, float, str, type(None)


def attributes_read(layers: Sequence[Any]) -> set[str]:
    """For an environment, which is the last of `layers`, and its wrappers.

    A branch is left out if attributes that nothing assigns rule it out: the wind's switch, or `render_mode`.
    """
    core = layers[-1]
    names, functions = _reach(layers, lambda function: _mentioned(function.__code__))
    homes = {kind.__module__ for layer in layers for kind in type(layer).__mro__} - {"gymnasium.core"}
    if any(function.__module__ in homes and _mentioned(function.__code__) & REFLECTION for function in functions):
        return names.union(*map(dir, layers))
    assigned = {name for each in functions if each.__name__ != "__init__" for name in _assigned(each.__code__)}
    members = inspect.getmembers_static(core)
    fixed = SimpleNamespace(**{k: v for k, v in members if isinstance(v, IMMUTABLE) and k not in assigned})
    methods = {function for kind in type(core).__mro__ for function in _functions_in(vars(kind).values())}

    def live(function: FunctionType) -> Iterable[str]:
        tree = _tree(function.__code__) if function in methods else None
        unread = _written_out(tree).difference(_live([tree], fixed)) if tree else set()
        return _mentioned(function.__code__) - unread

    return _reach(layers, live)[0]


def _reach(
    layers: Sequence[Any], names_in: Callable[[FunctionType], Iterable[str]]
) -> tuple[set[str], set[FunctionType]]:
    """The names in, and the functions among, all the code that `reset` and `step` lead to."""
    # The members of these count only where they are named.
    seen = {id(holder): holder for layer in layers for holder in (layer, *type(layer).__mro__)}
    names, scopes = {"reset", "step"}, list(map(vars, seen.values()))
    functions: set[FunctionType] = set()
    pending = [scope[name] for scope in scopes for name in names if name in scope]
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen[id(item)] = item
        if not isinstance(item, FunctionType):
            pending += _leads(item)
        elif not _is_library(item):
            functions.add(item)
            used, outer = set(names_in(item)), ChainMap(_enclosed(item), item.__globals__)
            used -= {"__init__"} & {item.__name__}  # A helper's constructor calls its parent's, not the environment's.
            modules = [vars(module) for name in used if isinstance(module := outer.get(name), ModuleType)]
            pending += [scope[name] for scope in (*scopes, outer, *modules) for name in used if name in scope]
            names |= used
    return names, functions


def _enclosed(function: FunctionType) -> dict[str, Any]:
    with suppress(ValueError):  # a variable that was never assigned
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        return {name: cell.cell_contents for name, cell in cells}
    return {}


def _leads(item: Any) -> list[Any]:
    """What using `item` may run. Any method of a helper may, since an engine can call it back."""
    match item:
        case property():
            return [item.fget, item.fset]
        case cached_property() | partial():
            return [item.func]
        case staticmethod() | classmethod() | MethodType():
            return [item.__func__]
        case dict() | list() | tuple():
            return [
                part for part in (item.values() if isinstance(item, dict) else item) if not isinstance(part, IMMUTABLE)
            ]
        case type():
            return [*_functions_in(m for kind in item.__mro__ if not _is_library(kind) for m in vars(kind).values())]
    return [] if _is_library(type(item)) else [type(item), getattr(item, "__dict__", None)]


def _functions_in(members: Iterable[Any]) -> Iterator[FunctionType]:
    for member in members:
        if isinstance(member, FunctionType):
            yield member
        elif isinstance(member, property | cached_property | staticmethod | classmethod):
            yield from _functions_in(_leads(member))


def _is_library(item: Any) -> bool:
    module = str(getattr(item, "__module__", "builtins"))
    of_gymnasium = module.startswith("gymnasium.") and not module.startswith(("gymnasium.envs.", "gymnasium.wrappers."))
    return module.partition(".")[0] in LIBRARIES or (of_gymnasium and module != "gymnasium.core")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _mentioned(code: CodeType) -> set[str]:
    words = (word for part in _nested(code) for word in (*part.co_names, *part.co_freevars, *part.co_consts))
    return {word for word in words if isinstance(word, str)}


@lru_cache(4096)
def _assigned(code: CodeType) -> set[str]:
    return {step.argval for part in _nested(code) for step in dis.get_instructions(part) if step.opname == "STORE_ATTR"}


@lru_cache(1024)
def _tree(code: CodeType) -> ast.AST | None:
    with suppress(OSError, SyntaxError):  # Code typed at a prompt has no source.
        return ast.parse(textwrap.dedent(inspect.getsource(code)))
    return None


def _written_out(tree: ast.AST) -> set[str]:
    return {value for node in ast.walk(tree) for _, value in ast.iter_fields(node) if isinstance(value, str)}


def _live(nodes: Iterable[ast.AST], fixed: object) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.If(test, body, orelse) if (holds := _truth(test, fixed)) is not None:
                yield from _live([test, *(branch := body if holds else orelse)], fixed)
                if branch and isinstance(branch[-1], ast.Return):
                    return
                continue
            case ast.IfExp(test, body, orelse) if (holds := _truth(test, fixed)) is not None:
                yield from _live([test, body if holds else orelse], fixed)
                continue
            case ast.BoolOp(op, values):
                for value in values:
                    yield from _live([value], fixed)
                    if _truth(value, fixed) is isinstance(op, ast.Or):
                        break
                continue
            case ast.Attribute(attr=name, ctx=ast.Load()) | ast.Name(id=name, ctx=ast.Load()):
                yield name
            case ast.Call(args=[ast.Constant(str(name)), *_]):  # as in `get_wrapper_attr("mass")`
                yield name
            case ast.AugAssign(target=ast.Attribute(attr=name)):
                yield name
        yield from _live(ast.iter_child_nodes(node), fixed)


def _truth(test: ast.expr, fixed: object) -> bool | None:
    """None if it depends on more than the attributes in `fixed`."""
    if isinstance(test, ast.BoolOp):
        decisive, parts = isinstance(test.op, ast.Or), {_truth(value, fixed) for value in test.values}
        return decisive if decisive in parts else None if None in parts else not decisive
    with suppress(Exception):
        return bool(eval(compile(ast.Expression(test), "<test>", "eval"), {"__builtins__": {}, "self": fixed}))
    return None
