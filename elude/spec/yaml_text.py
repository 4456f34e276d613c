"""YAML 1.2 with limits, and with messages for the mistakes that people make in it."""

import io
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.emitter import Emitter
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.representer import SafeRepresenter

from elude.core.errors import SpecError

MAX_DEPTH = 32
MAX_VALUES = 250_000
"""Counted with every alias expanded."""
MAX_YAML_NODES = 15_000
"""Keys and values as written. YAML takes 50 µs for each, so it has a lower limit than JSON."""
LONGEST_TEXT_TO_LOCATE_IN = 50_000

COMMA = "a number has a comma in it; write a decimal point and no thousands separator, as in 0.5 or 1000"
_NAMES = re.compile(r"(^|\.)(name|label|notes|tags(\.[-*\d]+)?)$")
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("null", "bool", "int", "float", "str", "seq", "map", "merge")}


def too_deep() -> SpecError:
    return SpecError.at("", f"the spec is nested deeper than the limit of {MAX_DEPTH} levels")


def holds_names(key: str, around: bool) -> bool:
    """Whether values under this key, which may be an axis, are text however they look. `around` is its block's."""
    return bool(_NAMES.search(key)) or (around and key == "choices")


def check_size(data: Any) -> None:
    """Refuses data or YAML nodes past the limits, level by level, so that aliases are never expanded far."""
    level, total = [data], 0
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            below += _children(item)
            if total + len(below) > MAX_VALUES:
                raise SpecError.at("", f"the spec holds more than the limit of {MAX_VALUES:,} values, aliases expanded")
        if not below:
            return
        level, total = below, total + len(below)
    raise too_deep()


def _children(item: Any) -> Sequence[Any]:
    if isinstance(item, MappingNode):
        return [part for pair in item.value for part in pair]
    item = item.value if isinstance(item, SequenceNode) else item
    return list(item.values()) if isinstance(item, dict) else item if isinstance(item, list) else ()


class _CountingComposer(Composer):
    nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.nodes += 1
        if self.nodes > MAX_YAML_NODES:
            raise SpecError.at("", f"past YAML's limit of {MAX_YAML_NODES:,} keys and values; write the spec as JSON")
        return super().compose_node(parent, index)


def _reader() -> YAML:
    reader = YAML(typ="safe", pure=True)
    reader.Composer, reader.max_depth = _CountingComposer, MAX_DEPTH
    return reader


_PASTED = {
    "^ *\xa0": "the line is indented with a non-breaking space; retype it with plain spaces",
    r"^[\w.]+:\xa0": "the colon is followed by a non-breaking space; retype it as a plain space",
    "^```": "this is a Markdown fence; remove it",
}
_CAUSES = {
    "'\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": "a colon is out of place; put text that holds one in quotes, or else check "
    "this line's indentation, and that the key above ends in a colon and a plain space",
}


def _check_pasting(text: str) -> None:
    """Refuses what comes along when a spec is copied from a page."""
    for pattern, message in _PASTED.items():
        if found := re.search(pattern, text, re.MULTILINE):
            raise SpecError.at("", message, text.count("\n", 0, found.start()) + 1)


def read(text: str) -> Any:
    _check_pasting(text)
    reader = _reader()
    try:
        root = reader.compose(text)
        if root is None:
            return None
        check_size(root)
        _review(root, as_text=False)
        return reader.constructor.construct_document(root)
    except MaxDepthExceededError:
        raise too_deep() from None
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = next((words for sign, words in _CAUSES.items() if sign in str(error.problem)), error.problem)
        start = error.context_mark
        context = f" ({error.context}, from line {start.line + 1})" if error.context and start else ""
        raise SpecError.at("", f"not valid YAML: {cause}{context}", mark.line + 1 if mark else None) from None
    except ReaderError as error:
        cause = "the file's encoding is not UTF-8; save it as UTF-8" if not error.character else "remove it"
        line = text.count("\n", 0, error.position) + 1
        raise SpecError.at("", f"control character {error.character:#04x}: {cause}", line) from None
    except SpecError:
        raise
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, OverflowError) as error:
        raise SpecError.at("", f"not valid YAML: {str(error)[:200]}") from None


def _review(node: Node, as_text: bool) -> None:
    """Refuses what would be misread, and keeps dates, and names that look like numbers, as they were typed."""
    line = node.start_mark.line + 1
    if isinstance(node, ScalarNode) and (node.tag == _TAG + "timestamp" or (as_text and node.value not in {"", "~"})):
        node.tag = _TAG + "str"
    if node.tag not in _PLAIN_TAGS:
        raise SpecError.at("", f"a spec is plain data and cannot hold the tag {str(node.tag)[:100]}", line)
    if isinstance(node, SequenceNode):
        # "[10,20]" is two numbers, but in "[0,5, 0,7]" the commas are of two sorts.
        tight = [_joined_by_comma(*pair) for pair in pairwise(node.value)]
        if not as_text and any(tight) and not all(tight) and not any(map(all, pairwise(tight))):
            raise SpecError.at("", f"{COMMA}, or put a space after every comma of the list", line)
        for item in node.value:
            _review(item, as_text)
    elif isinstance(node, MappingNode):
        seen: dict[str, int] = {}
        previous = None
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                raise SpecError.at("", "a key must be a name, not a list or block", line)
            if previous and _joined_by_comma(previous, key):
                raise SpecError.at("", COMMA, line)
            if key.value in seen:
                message = f"duplicate key '{key.value[:100]}', first given on line {seen[key.value]}; keep one"
                raise SpecError.at("", message, line)
            seen[key.value], previous = line, value
            _review(key, as_text=key.tag != _TAG + "merge")
            left_out = key.value in {"notes", "tags"} and value.tag == _TAG + "null"
            _review(value, holds_names(key.value, as_text) and not left_out)


def _joined_by_comma(left: Node, right: Node) -> bool:
    digits = all(
        isinstance(node, ScalarNode) and not node.style and re.fullmatch(r"[-+]?\d+", node.value)
        for node in (left, right)
    )
    return digits and right.start_mark.index == left.end_mark.index + 1


def lines_of(text: str, fields: Sequence[str]) -> list[int | None]:
    """The line of each dotted field, or of the nearest block around it, where `text` is YAML or JSON."""
    try:
        root = _reader().compose(text) if len(text) <= LONGEST_TEXT_TO_LOCATE_IN else None
    except (YAMLError, SpecError):
        root = None
    return [_line_of(root, field) for field in fields]


def _line_of(node: Node | None, field: str) -> int | None:
    entries = []
    if isinstance(node, MappingNode):
        entries = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, SequenceNode):
        entries = [(str(index), item, item) for index, item in enumerate(node.value)]
    for name, start, value in entries:
        if f"{field}.".startswith(f"{name}."):
            return _line_of(value, field[len(name) + 1 :]) or int(start.start_mark.line) + 1
    return None


class _Representer(SafeRepresenter):
    """Writes text of several lines, such as a maze, as it looks."""

    def represent_scalar(self, tag: Any, value: Any, style: Any = None, anchor: Any = None) -> Any:
        # Only double quotes can hold every text, such as one with Windows line ends or a leading blank line.
        if not value.replace("\n", "").isprintable() or ("\n" in value and value[0].isspace()):
            style = '"'
        elif "\n" in value:
            style = "|"
        elif value.startswith((":", "?")):  # which ruamel would leave bare within braces, and then refuse
            style = "'"
        return super().represent_scalar(tag, value, style, anchor)

    def represent_mapping(self, tag: Any, mapping: Any, flow_style: Any = None) -> Any:
        node = super().represent_mapping(tag, mapping, flow_style)
        for key, value in node.value:
            if value.tag == _TAG + "null" and holds_names(key.value, False):
                value.value = "~"  # "null" would be read back as a name
        return node


class _Emitter(Emitter):
    """Breaks long lists, but no text: ruamel's folding adds and drops spaces."""

    def process_scalar(self) -> None:
        width, self.best_width = self.best_width, sys.maxsize
        super().process_scalar()
        self.best_width = width


def write(data: Any) -> str:
    """`data` as YAML for people to read and edit, in its own order."""
    writer, out = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.Representer, writer.Emitter, writer.width = _Representer, _Emitter, 100
    writer.dump(data, out)
    return out.getvalue()
