"""A run's metrics as named columns, and their digest."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from elude.core.contracts import Columns, Floats

ROWS_PER_HASH_STEP = 8192


def as_columns(names: Sequence[str], blocks: Sequence[Floats]) -> Columns:
    """Consecutive (iterations, columns) blocks from iteration 1 on, as contiguous columns."""
    values = np.concatenate([np.empty((len(names), 0)), *(rows.T for rows in blocks)], axis=1)
    return {"iteration": np.arange(1, values.shape[1] + 1)} | dict(
        zip(names, np.ascontiguousarray(values), strict=True)
    )


def digest_of(metrics: Columns) -> str:
    steps = range(0, len(metrics["iteration"]), ROWS_PER_HASH_STEP)
    parts = ({name: column[start : start + ROWS_PER_HASH_STEP] for name, column in metrics.items()} for start in steps)
    return digest_of_parts(metrics.keys() - {"iteration"}, parts)


def digest_of_parts(columns: Iterable[str], parts: Iterable[Columns]) -> str:
    """SHA-256 of the column names in sorted order and then the rows, with one form of NaN and of zero."""
    names = sorted(columns)
    digest = hashlib.sha256(",".join(names).encode())
    for part in parts:
        rows = np.column_stack([part[name] for name in names])
        digest.update(np.where(np.isnan(rows), np.nan, rows + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()
