"""Short names for settings and their values, and the order in which cells are listed."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from textwrap import shorten
from typing import Any

from elude.core.errors import counted_from_1
from elude.spec.sameness import fingerprint, without_dust

Scalar = float | int | bool | str | None

LONGEST_VALUE = 60


def sort_key(value: Scalar) -> tuple[int, float, str]:
    """Numbers in their own order, then text with F2 before F10, then missing values."""
    if isinstance(value, int | float):
        return 0, value, ""
    return (2, 0, "") if value is None else (1, 0, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold()))


def best_first(table: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Within each instance."""
    order = {name: place for place, name in enumerate(dict.fromkeys(row.get("instance") for row in table))}
    return sorted(table, key=lambda row: (order[row.get("instance")], row["rank"] or math.inf))


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        rest = ", ".join(f"{key}={as_text(item)}" for key, item in value.items() if key != "kind")
        return " ".join(filter(None, [str(value.get("kind", "")), rest and f"({rest})"])) or "()"
    if isinstance(value, list):
        return "+".join(map(as_text, value)) or "none"
    if isinstance(value, float):
        return repr(without_dust(value)).removesuffix(".0")
    return "default" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def as_scalar(value: Any, number: int) -> Scalar:
    """`value` fit for a table's cell. One too long for that is cut, and gets its `number` in the setting's values."""
    if value is None or isinstance(value, int | float):
        return without_dust(value)
    return text if _fits(text := as_text(value)) else f"{_gist(value)} #{number}"


def distinct_scalars(values: Sequence[Any]) -> list[Scalar]:
    """Each value fit for a table's cell, such that only equal values read the same."""
    numbers: dict[bytes, int] = {}
    places = [numbers.setdefault(fingerprint(value), len(numbers) + 1) for value in values]
    distinct = dict(zip(places, values, strict=True))
    shown = {place: as_scalar(value, place) for place, value in distinct.items()}
    texts = {place: value for place, value in distinct.items() if not isinstance(value, int | float)}
    long = {place: value for place, value in texts.items() if not _fits(as_text(value))}
    if len(long) > 1 and all(map(_fits, (apart := _set_apart(long)).values())):
        shown |= apart
    if texts and len(set(map(as_text, shown.values()))) < len(shown):
        shown = {place: f"{_gist(value)} #{place}" for place, value in distinct.items()}
    return [shown[place] for place in places]


def differences(path: str, values: Mapping[int, Any]) -> Iterator[tuple[str, Mapping[int, Any]]]:
    """The innermost dotted paths at which these values differ, with what each has there."""
    first, *others = values.values()
    if all(other == first or fingerprint(other) == fingerprint(first) for other in others):
        return
    if all(isinstance(value, dict) for value in values.values()):
        # Blocks of two kinds have different keys; `kind` says so, and listing the rest would bury it.
        same_kind = all(other.get("kind") == first.get("kind") for other in others)
        for key in dict.fromkeys(key for value in values.values() for key in value):
            inner = {index: value.get(key) for index, value in values.items() if same_kind or key in value}
            yield from differences(f"{path}.{key}", inner)
    elif all(map(_is_list_of_blocks, values.values())) and all(len(other) == len(first) for other in others):
        for place in range(len(first)):
            yield from differences(f"{path}.{place}", {index: value[place] for index, value in values.items()})
    else:
        yield path, values


def differing_settings(specs: Sequence[dict[str, Any]]) -> list[dict[str, Scalar]]:
    """For each stored spec, by dotted path, its settings that another spec has with another value."""
    found: list[dict[str, Scalar]] = [{} for _ in specs]
    for path, values in _spec_differences(specs) if specs else ():
        for index, shown in zip(values, distinct_scalars(list(values.values())), strict=True):
            found[index][path] = shown
    return found


def _spec_differences(specs: Sequence[dict[str, Any]]) -> Iterator[tuple[str, Mapping[int, Any]]]:
    """Problems of two kinds differ by that alone: settings of one name, such as `phases`, mean other things in each."""
    problems: dict[str, dict[int, dict[str, Any]]] = {}
    for index, spec in enumerate(specs):
        problems.setdefault(spec["problem"]["kind"], {})[index] = spec["problem"]
    yield from differences("problem.kind", {index: spec["problem"]["kind"] for index, spec in enumerate(specs)})
    for of_one_kind in problems.values():
        yield from differences("problem", of_one_kind)
    yield from differences("learner", {index: spec["learner"] for index, spec in enumerate(specs)})


def _is_list_of_blocks(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _fits(text: str) -> bool:
    return len(text) <= LONGEST_VALUE and "\n" not in text


def _set_apart(values: Mapping[int, Any]) -> dict[int, str]:
    """Each value by its kind and the settings within it that another has otherwise."""
    own = {place: {"kind": value.get("kind", "")} if isinstance(value, dict) else {} for place, value in values.items()}
    for path, found in islice(differences("", values), LONGEST_VALUE):
        for place, value in found.items():
            if value is not None:
                own[place][path[1:]] = value
    return {place: as_text(block) for place, block in own.items()}


def _gist(value: Any) -> str:
    return shorten(_outline(value)[: 2 * LONGEST_VALUE], LONGEST_VALUE - 6, placeholder="…")


def _outline(value: Any) -> str:
    """Values without their keys, and the size of a map or an array in place of its content."""
    if isinstance(value, dict):
        return " ".join(map(_outline, value.values()))
    if isinstance(value, str) and "\n" in value:
        return f"{len(value.splitlines())} lines"
    if not isinstance(value, list) or not value or (not _is_list_of_blocks(value) and _fits(as_text(value))):
        return as_text(value)[: LONGEST_VALUE - 6]
    if isinstance(value[0], list):
        return f"{len(value)} x {len(value[0])} values"
    return f"{len(value)} values" if isinstance(value[0], int | float) else ", ".join(map(_outline, value))


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each dotted path's last step, or more of it where that would be unclear."""
    steps = {path: path.split(".") for path in paths}
    last = Counter(parts[-1] for parts in steps.values())
    return {path: _short_name(parts, last[parts[-1]] == 1) for path, parts in steps.items()}


def _short_name(steps: Sequence[str], unique: bool) -> str:
    if steps[-1] == "kind":
        return ".".join(steps[:-1])
    if any(map(str.isdecimal, steps)):
        return counted_from_1(".".join(steps[1:]), " ")
    return steps[-1] if unique else ".".join(steps)


def label_of(settings: Mapping[str, Scalar], names: Mapping[str, str]) -> str:
    return ", ".join(f"{names[path]}={as_text(value)}" for path, value in settings.items())
