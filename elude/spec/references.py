"""Settings that are given by reference, as a file or as earlier runs. They are filled in before validation.

A kind's JSON Schema says which settings those are, so a client needs neither the kind nor its plug-in.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from elude.core.errors import SpecError
from elude.core.text_files import text_of
from elude.spec.reading import Document, Source, read_document

FILE_ENDING = "_file"
RUNS_KEY = "from_runs"
FILLS = "x-fills"
"""In the schema of a reference, the setting beside it that it stands for."""

Schemas = Callable[[str], dict[str, Any]]
"""The schema of a kind such as `problem.maze`, or an empty one if there is no such kind."""
Steps = tuple[str, ...]

_SWEEP_PART = re.compile(r"^sweep\.(grid|variants|random\.axes)\b")
_NOT_A_SETTING = re.compile(r"-?\d*|\*")


def schemas_in(fetch: Callable[[], dict[str, Any]]) -> Schemas:
    """From the schema of a whole spec, such as a server's. It is fetched only if a spec may hold a reference."""
    whole = cache(fetch)
    return lambda kind: whole()["$defs"].get(kind, {})


def read_with_files(source: Source | Document, schemas: Schemas) -> Document:
    """The user's own spec, with each declared `x_file` replaced by an `x` of its text. This is never for a server."""
    document = source if isinstance(source, Document) else read_document(source)

    def read(name: Any, field: str) -> Any:
        if isinstance(name, list):
            return [read(each, field) for each in name]
        return text_of(document.folder / Path(str(name)).expanduser(), field)

    with document.naming_lines():
        return replace(document, data=References(document.data, schemas, FILE_ENDING, read).filled())


class References:
    """Replaces the references whose keys have this `ending`, in a sweep's axes and variants too."""

    def __init__(self, data: Any, schemas: Schemas, ending: str, fetch: Callable[[Any, str], Any]) -> None:
        self._data, self._schemas, self._ending, self._fetch = data, cache(schemas), ending, fetch

    def filled(self) -> Any:
        return self._filled(self._data, ())

    def _filled(self, node: Any, field: Steps) -> Any:
        if _holds_blocks(node):
            return [self._filled(item, (*field, str(index))) for index, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        targets = {key: self._target((*field, key)) for key in node if str(key).endswith(self._ending)}
        block = {key: self._filled(value, (*field, str(key))) for key, value in node.items() if not targets.get(key)}
        for key, target in targets.items():
            if target:
                place, target = ".".join((*field, key)), key.removesuffix(key.rpartition(".")[2]) + target
                found = self._fetched(node[key], place, is_axis=not any(map(str.isdecimal, field)))
                if target in block and not (isinstance(block[target], list) and isinstance(found, list)):
                    raise SpecError.at(place, f"give either '{key}' or '{target}', not both")
                block[target] = block[target] + found if target in block else found
        return block

    def _fetched(self, value: Any, field: str, is_axis: bool) -> Any:
        """An axis lists several values. Past an index of its list, we are inside one of them."""
        if is_axis and field.startswith("sweep.random.") and isinstance(value, dict) and "choices" in value:
            return value | {"choices": self._each_fetched(value["choices"], f"{field}.choices")}
        if is_axis and field.startswith("sweep.grid."):
            return self._each_fetched(value, field)
        return self._fetch(value, field)

    def _each_fetched(self, values: Any, field: str) -> list[Any]:
        return [self._fetch(value, f"{field}.{index}") for index, value in enumerate(listed(values))]

    def _target(self, field: Steps) -> str | None:
        role, *steps = _setting_at(field) or [""]
        parts = [self._schemas(f"{role}.{name}") for name in self._kinds(role, field)]
        for step in steps:
            parts = [found for part in parts for found in _properties_named(step, part)]
        return next((part[FILLS] for part in parts if FILLS in part), None)

    def _kinds(self, role: str, field: Steps) -> list[str]:
        """Those that the nearest block around `field` names, or else any that the spec may use."""
        named = [(block, name) for block, its_role, name in self._named if its_role == role]
        for depth in range(len(field), 0, -1):
            if nearest := [name for block, name in named if block == field[:depth]]:
                return nearest
        problems = (
            [self._schemas(f"problem.{name}") for name in self._kinds("problem", ())] if role == "learner" else []
        )
        return [name for _, name in named] + [problem["x-learner"] for problem in problems if problem]

    @cached_property
    def _named(self) -> list[tuple[Steps, str, str]]:
        return list(_kinds_named(self._data, (), ()))


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _holds_blocks(node: Any) -> bool:
    return isinstance(node, list) and any(isinstance(item, dict) for item in node)


def _setting_at(field: Sequence[str]) -> list[str]:
    """The setting's path from its role on, without indices, wherever in a spec it is written."""
    path = ".".join(field)
    path = path.replace(".choices", "", 1) if path.startswith("sweep.random.") else path
    return [step for step in _SWEEP_PART.sub("", path).split(".") if not _NOT_A_SETTING.fullmatch(step)]


def _kinds_named(node: Any, field: Steps, block: Steps) -> Iterator[tuple[Steps, str, str]]:
    """The block in which each is named, its role and its name."""
    setting = _setting_at(field)
    if setting[:1] != ["sweep"] and setting[1:] not in ([], ["kind"]):
        return
    if isinstance(node, str) and setting:
        yield block, setting[0], node.strip().lower()
    for key, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from _kinds_named(value, (*field, str(key)), field if isinstance(node, dict) else block)


def _properties_named(name: str, schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        if name in schema.get("properties", {}):
            yield schema["properties"][name]
        for inner in (schema.get("items"), *schema.get("anyOf", ()), *schema.get("oneOf", ())):
            yield from _properties_named(name, inner)
