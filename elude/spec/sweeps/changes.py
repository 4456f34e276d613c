"""Changing a spec's plain data at a dotted path. Whatever is not changed stays shared, not copied."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from elude.core.contracts import Json
from elude.core.errors import SpecError
from elude.spec.model import ROLES, Spec
from elude.spec.yaml_text import MAX_DEPTH

EVERY_ITEM = "*"


class Change(NamedTuple):
    path: str
    value: Any
    source: str
    """The field of the sweep block that asks for it, for messages."""

    def touches(self, field: str) -> bool:
        """Whether `field` lies on this change's path or within its value."""
        return overlap(self.path, field)


def overlap(first: str, second: str) -> bool:
    """Whether two dotted paths are the same, or one lies within the other."""
    steps = zip(first.split("."), second.split("."), strict=False)
    return all(one == other or EVERY_ITEM in {one, other} for one, other in steps)


@lru_cache(256)
def _steps(path: str, source: str) -> list[str]:
    steps = path.split(".")
    if steps[0] == "seed":
        raise SpecError.at(source, "every cell runs on the same seeds; list them under sweep.seeds alone")
    if not all(steps) or len(steps) > MAX_DEPTH:
        raise SpecError.at(source, "name a setting by its dotted path, as in learner.restart_every")
    return steps


class _DefaultListNeededError(Exception):
    """The path goes into a list that the spec leaves at its default."""


def changed(data: Json, changes: Sequence[Change]) -> Json:
    """Outer changes come first, so that an axis within a block also applies to a block that another axis sets."""
    for change in sorted(changes, key=lambda change: change.path.count(".")):
        steps = _steps(change.path, change.source)
        if steps[0] in ROLES and isinstance(data.get(steps[0]), str):
            data = data | {steps[0]: {"kind": data[steps[0]]}}  # as in "learner: pso"
        try:
            data = _set(data, steps, change)
        except _DefaultListNeededError:
            blocks = {role: data[role] for role in ("problem", steps[0]) if role in data}
            data = _set(data, steps, change, Spec.parse(blocks).to_dict())
    return data


def _set(node: Any, steps: Sequence[str], change: Change, defaults: Any = None) -> Any:
    if not steps:
        return _merged(node, change.value) if isinstance(change.value, dict) else change.value
    step, rest = steps[0], steps[1:]
    if defaults is None and step.isidentifier() and isinstance(node, dict):  # the usual case, many times in a sweep
        return node | {step: _set(node.get(step), rest, change)}
    if step == EVERY_ITEM or step.removeprefix("-").isdecimal():
        if not isinstance(node, list):
            if defaults is None:
                raise _DefaultListNeededError
            if not isinstance(defaults, list):
                return {step: change.value}  # no list at all; validation says what is wrong with the path
            node = defaults
        places = _places(node, step, change)
        spare = dict(enumerate(defaults)) if isinstance(defaults, list) else {}
        return [
            _set(item, rest, change, None if defaults is None else spare.get(place) or {}) if place in places else item
            for place, item in enumerate(node)
        ]
    if isinstance(node, list):
        raise SpecError.at(change.source, f"'{step[:100]}' follows a list; put an index from 0, or *, before it")
    if node is not None and not isinstance(node, dict):
        raise SpecError.at(change.source, f"'{step[:100]}' follows a setting that is a single value, not a block")
    block = node or {}
    inner = defaults.get(step) if isinstance(defaults, dict) else None
    inner = {} if inner is None and defaults is not None else inner
    return block | {step: _set(block.get(step), rest, change, inner)}


def _places(items: list[Any], step: str, change: Change) -> Sequence[int]:
    if step == EVERY_ITEM:
        return range(len(items))
    if len(step) > 9 or not -len(items) <= int(step) < len(items):
        raise SpecError.at(change.source, f"the list has {len(items)} items, numbered from 0, so no item {step[:100]}")
    return [int(step) % len(items)]


def _merged(old: Any, new: Any) -> Any:
    """A block that names its kind stands alone; any other changes only the settings that it names."""
    if not isinstance(new, dict) or "kind" in new or not isinstance(old, dict):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def paths_in(block: Json, prefix: str = "") -> dict[str, Any]:
    """A block of changes as dotted paths. A block that names its kind stays whole."""
    flat: dict[str, Any] = {}
    for key, value in block.items():
        merges = isinstance(value, dict) and value and "kind" not in value
        flat |= paths_in(value, f"{prefix}{key}.") if merges else {f"{prefix}{key}": value}
    return flat
