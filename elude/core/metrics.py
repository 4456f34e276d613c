"""A run's metrics as named columns, and their digest."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Columns, Floats

VALUES_PER_PART = 2**19


class FetchedColumns(Mapping[str, NDArray[Any]]):
    """Metrics that stay in a store. A column is fetched each time that it is asked for, and nothing is kept."""

    def __init__(self, names: Sequence[str], length: int, read: Callable[[Sequence[str], int, int], Columns]) -> None:
        """`read` gives `iteration` and the named columns, for the rows after one iteration and up to another."""
        self._names, self.length, self.read = dict.fromkeys(["iteration", *names]), length, read

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise KeyError(name)
        return np.arange(1, self.length + 1) if name == "iteration" else self.read([name], 0, self.length)[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


Metrics = Mapping[str, NDArray[Any]]


def length_of(metrics: Metrics) -> int:
    return metrics.length if isinstance(metrics, FetchedColumns) else len(metrics["iteration"])


def in_parts(
    metrics: Metrics, names: Sequence[str] | None = None, after: int = 0, until: int | None = None
) -> Iterator[Columns]:
    """`iteration` and the named columns, for the rows in this range. The only part is empty if there are none."""
    names = list(dict.fromkeys(["iteration", *(metrics if names is None else names)]))
    end = length_of(metrics) if until is None else min(until, length_of(metrics))
    step = max(1, VALUES_PER_PART // len(names))
    for start in range(after, max(end, after + 1), step):
        stop = min(start + step, end)
        if isinstance(metrics, FetchedColumns):
            yield metrics.read(names, start, stop)
        else:
            yield {name: metrics[name][start:stop] for name in names}


def joined(parts: Iterable[Columns]) -> Columns:
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


def as_columns(names: Sequence[str], blocks: Sequence[Floats]) -> Columns:
    """Consecutive (iterations, columns) blocks from iteration 1 on, as contiguous columns."""
    values = np.concatenate([np.empty((len(names), 0)), *(rows.T for rows in blocks)], axis=1)
    return {"iteration": np.arange(1, values.shape[1] + 1)} | dict(
        zip(names, np.ascontiguousarray(values), strict=True)
    )


def digest_of(metrics: Metrics) -> str:
    return digest_of_parts(metrics.keys() - {"iteration"}, in_parts(metrics))


def digest_of_parts(columns: Iterable[str], parts: Iterable[Columns]) -> str:
    """SHA-256 of the column names in sorted order and then the rows, with one form of NaN and of zero."""
    names = sorted(columns)
    digest = hashlib.sha256(",".join(names).encode())
    for part in parts:
        rows = np.column_stack([part[name] for name in names])
        digest.update(np.where(np.isnan(rows), np.nan, rows + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()
