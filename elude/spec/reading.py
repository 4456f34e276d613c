"""From a spec's bytes to plain data, within limits. Light enough for the command line's client side."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from elude.core.errors import SpecError
from elude.core.text_files import bytes_of, decode
from elude.spec import yaml_text

Source = str | os.PathLike[str] | Mapping[str, Any]

_JSON_START = re.compile(r'\s*(\{\s*["/]|/[/*])')
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(?<!:)(/[/*])')


@dataclass(frozen=True)
class Document:
    """A spec as it was written, not yet validated."""

    data: dict[str, Any]
    text: str = ""
    folder: Path = Path()
    """Where the paths in it start."""

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Gives a `SpecError` raised inside this text's line numbers, in place of any from a copy sent to a server."""
        try:
            yield
        except SpecError as error:
            lines = yaml_text.lines_of(self.text, [fault.field for fault in error.faults])
            faults = (replace(fault, line=line) for fault, line in zip(error.faults, lines, strict=True))
            raise SpecError(*faults) from None


def read_document(source: Source) -> Document:
    """A spec from the user's own YAML, JSON or TOML file, or from a dict."""
    if isinstance(source, Mapping):
        return Document(dict(source))
    path = Path(source).expanduser()
    return replace(read_bytes(bytes_of(path, ""), toml=path.suffix.lower() == ".toml"), folder=path.parent)


def read_bytes(raw: bytes, toml: bool = False) -> Document:
    """Reads YAML or JSON, or else TOML. It opens no file, so a server can use it."""
    text = decode(raw, "")
    try:
        data = _read_toml(text) if toml else _read_json_or_yaml(text)
    except RecursionError:
        raise yaml_text.too_deep() from None
    if not isinstance(data, dict):
        found = "is empty" if data is None else "is not a block of 'key: value' settings"
        raise SpecError.at("", f"the spec {found}; the shortest one is 'problem: {{kind: world}}'")
    return Document(data, text)


def _read_toml(text: str) -> Any:
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else None
        written = text.split("\n")[line - 1] if line else ""
        cause = str(error).replace("Cannot overwrite a value", "duplicate key")
        if re.search(r"=\s*[-+]?\d+,\d", written):
            cause = yaml_text.COMMA
        elif "Invalid value" in cause or "Expected newline" in cause:
            cause += "; text goes in straight quotes"
        raise SpecError.at("", f"not valid TOML: {cause}", line) from None
    return _with_names_as_typed(data, text, partial(tomllib.loads, text, parse_float=str))


def _read_json_or_yaml(text: str) -> Any:
    # JSON is YAML, but its own parser is a hundred times faster. What that refuses, YAML reads or explains.
    try:
        data = json.loads(text, object_pairs_hook=_without_duplicates)
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and _JSON_START.match(text):
            return _read_faulty_json(text, error)
        return yaml_text.read(text)
    return _with_names_as_typed(data, text, partial(json.loads, text, parse_float=str))


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    block = dict(pairs)
    if len(block) < len(pairs):
        raise ValueError("duplicate key")
    return block


def _read_faulty_json(text: str, mistake: json.JSONDecodeError) -> Any:
    """YAML forgives a trailing comma or a bare word, but would take a comment for part of a key or a value."""
    if comment := next((found for found in _STRING_OR_COMMENT.finditer(text) if found[1]), None):
        line = text.count("\n", 0, comment.start()) + 1
        raise SpecError.at("", f"JSON has no {comment[1]} comments; remove this one, or put it in 'notes'", line)
    try:
        return yaml_text.read(text)
    except SpecError as error:
        if "YAML" not in str(error):
            raise
        raise SpecError.at("", f"not valid JSON: {mistake.msg} (column {mistake.colno})", mistake.lineno) from None


def _with_names_as_typed(data: Any, text: str, read_floats_as_text: Callable[[], Any]) -> Any:
    """JSON or TOML `data` within the limits, where a name such as 1.10 that lacks its quotes is text."""
    yaml_text.check_size(data)
    floats_as_text = cache(read_floats_as_text)

    def typed(path: tuple[Any, ...]) -> str:
        value = floats_as_text()
        for step in path:
            value = value[step]
        if (spelling := str(value).lower() if isinstance(value, bool) else str(value)) in words():
            return spelling
        raise SpecError.at(".".join(map(str, path)), "put this text in quotes, so that it stays as you typed it")

    @cache
    def words() -> set[str]:
        return set(re.findall(r"[\w.+-]+", text))

    def visit(node: Any, path: tuple[Any, ...], is_name: bool) -> None:
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            within = is_name if isinstance(node, list) else yaml_text.holds_names(str(key), is_name)
            if isinstance(value, dict | list):
                visit(value, (*path, key), within)
            elif within and not isinstance(value, str | None):
                node[key] = typed((*path, key))

    if isinstance(data, dict):
        visit(data, (), False)
    return data
