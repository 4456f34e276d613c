"""Tables as CSV or Parquet, exact to the bit, written a part at a time so that any length fits in memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain
from typing import Any, Literal

import numpy as np
import orjson

from elude.core.contracts import Json
from elude.core.errors import EludeError, InputError, suggest
from elude.results.files.packing import Outlet
from elude.spec.description import Run

Table = Mapping[str, Any]
"""Columns of equal length by name: arrays, or sequences of JSON values."""
Format = Literal["csv", "parquet"]

MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
EVENT_KEYS = ("id", "iteration", "kind")
VALUES_PER_CSV_PIECE = 2**15
"""Other threads cannot run while these are written."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
# Where a decimal comma is the custom, spreadsheets split at semicolons instead, and so start a cell after one.
_FORMULA_WITHIN = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[-+=@])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class MissingExtra(EludeError):
    """An optional package is not installed."""


def data_extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        fix = """run 'pip install ".[data]"' in elude's folder, or use CSV"""
        raise MissingExtra(f"this needs {package}: {fix}") from None


def as_table(rows: Sequence[Json], leading: Sequence[str] = ()) -> dict[str, list[Any]]:
    """Rows with differing keys as columns, with None where a row lacks one."""
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain(leading, *rows))}


def table_of(run: Run, name: str) -> Table:
    """`metrics`, `events`, or one of the problem's own tables."""
    if name in {"metrics", "events"}:
        return run.metrics if name == "metrics" else as_table(list(run.events), EVENT_KEYS)
    if name not in (tables := run.tables()):
        raise InputError(f"this run has no table {name[:100]!r}; {suggest(name, ['metrics', 'events', *tables])}")
    return tables[name]


def encode(parts: Iterable[Table], form: Format, examples: Table | None = None) -> Iterator[bytes]:
    """The file's bytes. There is at least one part, and all have the same columns.

    If a column's sorts of value differ between parts, `examples` must have one of each.
    """
    if form == "csv":
        return _csv(parts)
    return _parquet(parts, examples or {}, data_extra("pyarrow"), data_extra("pyarrow.parquet"))


def encode_events(pages: Callable[[], Iterable[Sequence[Json]]], form: Format) -> Iterator[bytes]:
    """A first pass finds the table's columns, and gives an empty piece for each page."""
    sorts: dict[str, dict[object, Any]] = {key: {} for key in EVENT_KEYS}
    for page in pages():
        for key, value in chain.from_iterable(map(dict.items, page)):
            sorts.setdefault(key, {})[_sort_of(value)] = value
        yield b""
    rows = pages() if sorts["id"] else [[]]
    parts = ({key: [event.get(key) for event in page] for key in sorts} for page in rows)
    yield from encode(parts, form, {key: list(values.values()) for key, values in sorts.items()})


def _sort_of(value: Any) -> object:
    """Equal for values that have the same bearing on their column's type."""
    if type(value) is list:
        kinds = frozenset(map(type, value))
        return frozenset(map(_sort_of, value)) if int in kinds else kinds
    return (value < 0, abs(value) > 2**53, abs(value) >= 2**63) if type(value) is int else type(value)


def _csv(parts: Iterable[Table]) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        if number == 0:
            yield (",".join(map(_cell, part)) + "\n").encode(errors="replace")
        step = max(1, VALUES_PER_CSV_PIECE // max(1, len(part)))
        for start in range(0, len(next(iter(part.values()), ())), step):
            columns = [column[start : start + step] for column in part.values()]
            yield _numeric_lines(columns) if _plain_numbers(columns) else _lines(columns)


def _plain_numbers(columns: Sequence[Any]) -> bool:
    """Whether they are a count and then floats, as metrics are, with no infinity, which JSON cannot write."""
    kinds = "".join(column.dtype.kind if isinstance(column, np.ndarray) else "?" for column in columns)
    return bool(re.fullmatch("if+", kinds)) and not any(np.isinf(column).any() for column in columns)


def _numeric_lines(columns: Sequence[Any]) -> bytes:
    # orjson writes the shortest digits that read back exactly, many times faster than Python's `repr`.
    values = orjson.dumps(np.stack(columns[1:], axis=1, dtype=np.float64), option=orjson.OPT_SERIALIZE_NUMPY)
    rows = values.translate(None, b"[nul")[:-2].split(b"],")
    return b"".join(map(b"%d,%b\n".__mod__, zip(columns[0].tolist(), rows, strict=True)))


def _lines(columns: Sequence[Any]) -> bytes:
    rows = zip(*(map(_cell, _values(column)) for column in columns), strict=True)
    # A line with nothing on it would be skipped by most readers.
    return "".join((",".join(row) or '""') + "\n" for row in rows).encode(errors="replace")


def _values(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray):
        return list(column.tolist())
    return [value.item() if isinstance(value, np.generic) else value for value in column]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if type(value) in (int, float):
        return repr(value)
    text = _FORMULA_WITHIN.sub("'", _as_text(value))
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text  # a spreadsheet would run it otherwise
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _parquet(parts: Iterable[Table], examples: Table, arrow: Any, parquet: Any) -> Iterator[bytes]:
    def typed(name: str, column: Any) -> Any:
        ahead = examples.get(name, ())
        return _arrow_column(arrow, [*ahead, *column] if ahead else column)[len(ahead) :]

    tables = (arrow.table({name: typed(name, column) for name, column in part.items()}) for part in parts)
    first, outlet = next(tables), Outlet()
    with parquet.ParquetWriter(outlet, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            yield outlet.drain()
    yield outlet.drain()


def _arrow_column(arrow: Any, column: Any) -> Any:
    """NaN becomes null. A column that mixes kinds of value, or holds blocks of settings, becomes text."""
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype.kind in "iufb":
        return arrow.array(column, from_pandas=True)
    values = _values(column)
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int, float} or kinds == {bool} or (kinds == {list} and _lists_of_numbers(values)):
        try:
            return arrow.array(values, from_pandas=True)
        except (arrow.ArrowInvalid, OverflowError):  # whole numbers too large for the column's type
            pass
    return arrow.array([None if value is None else _as_text(value) for value in values], arrow.string())


def _lists_of_numbers(values: Sequence[list[Any] | None]) -> bool:
    return set(map(type, chain.from_iterable(filter(None, values)))) <= {int, float}
