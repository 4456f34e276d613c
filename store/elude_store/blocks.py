"""Metrics, stored as blocks of float64 columns: 8 bytes a point, and few rows to read."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection, Executable, LargeBinary, bindparam, delete, func, insert, select

from elude.core.contracts import Columns, Floats
from elude_store.errors import NotFound
from elude_store.tables import blocks

FULL_BLOCK_BYTES = 256 * 1024
MOST_SMALL_BLOCKS = 16
FLOAT = np.dtype("<f8")

_OWN = blocks.c.run_id == bindparam("run")
_ADD = insert(blocks)
_NEWEST = select(blocks.c.first, blocks.c.length).where(_OWN).order_by(blocks.c.first.desc()).limit(MOST_SMALL_BLOCKS)
_IN_TAIL = (_OWN, blocks.c.first >= bindparam("start"))
_TAIL, _DELETE_TAIL = select(blocks).where(*_IN_TAIL).order_by(blocks.c.first), delete(blocks).where(*_IN_TAIL)


def append(connection: Connection, run_id: str, first: int, rows: Floats) -> None:
    """Adds (iterations, columns) rows, starting at iteration `first`."""
    step = _full_length(rows.shape[1]) * 2
    pieces = [(first + start, rows[start : start + step]) for start in range(0, len(rows), step)]
    if pieces:
        values = [
            {"run_id": run_id, "first": start, "length": len(piece), "data": piece.T.astype(FLOAT).tobytes()}
            for start, piece in pieces
        ]
        connection.execute(_ADD, values)


def _full_length(width: int) -> int:
    return max(1, FULL_BLOCK_BYTES // (FLOAT.itemsize * width))


def merge_tail(connection: Connection, run_id: str, width: int, at_least: int = MOST_SMALL_BLOCKS) -> None:
    """Joins the trailing small blocks if there are `at_least` so many, so that frequent commits do not slow reads."""
    small = []
    for first, length in connection.execute(_NEWEST, {"run": run_id}).all():
        if length >= _full_length(width):
            break
        small.append(first)
    if len(small) >= at_least:
        tail = {"run": run_id, "start": small[-1]}
        parts = [np.frombuffer(block.data, FLOAT).reshape(width, -1) for block in connection.execute(_TAIL, tail)]
        connection.execute(_DELETE_TAIL, tail)
        append(connection, run_id, small[-1], np.concatenate(parts, axis=1).T)


def read(
    connection: Connection, run_id: str, names: Sequence[str], wanted: Sequence[str], after: int, until: int
) -> Columns:
    """Iterations `after` + 1 to `until`, which must be committed, of the `wanted` among the run's `names`."""
    places = [names.index(name) for name in wanted]
    whole = len(places) * 2 > len(names)
    query = _reading(None if whole else tuple(places))

    values = np.full((len(places), max(0, until - after)), np.nan)
    if values.size:
        found = connection.execute(query, {"run": run_id, "start": after + 1, "until": until})
        filled = 0
        for first, length, *parts in found:
            block = np.frombuffer(b"".join(parts), FLOAT).reshape(-1, length)
            low, high = max(first - 1, after), min(first - 1 + length, until)
            rows = places if whole else slice(None)
            values[:, low - after : high - after] = block[rows, low - first + 1 : high - first + 1]
            filled += high - low
        if filled < until - after:
            raise NotFound(f"run {run_id} has just been deleted")
    return {"iteration": np.arange(after + 1, until + 1)} | dict(zip(wanted, values, strict=True))


@lru_cache(maxsize=256)
def _reading(places: tuple[int, ...] | None) -> Executable:
    """The query for the columns at `places`, or for whole blocks. Building it takes longer than running it."""
    width = blocks.c.length * FLOAT.itemsize
    parts = [func.substr(blocks.c.data, width * place + 1, width, type_=LargeBinary) for place in places or ()]
    start = select(func.max(blocks.c.first)).where(_OWN, blocks.c.first <= bindparam("start")).correlate(None)
    within = blocks.c.first.between(start.scalar_subquery(), bindparam("until"))
    return select(blocks.c.first, blocks.c.length, *(parts or (blocks.c.data,))).where(_OWN, within)
