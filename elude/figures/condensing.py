"""A stored run's rows cut down to what a chart can show, one part at a time."""

from collections.abc import Iterable, Sequence

import numpy as np

from elude.core.contracts import Columns
from elude.core.metrics import joined
from elude.statistics.downsampling import outline


def outlines(parts: Iterable[Columns], names: Sequence[str], count: int, points: int) -> Columns:
    """Of `count` rows in all, those that draw each of the named series with `points` points."""

    def kept(part: Columns) -> Columns:
        own = max(4, points * len(part["iteration"]) // count)
        rows = np.unique(np.concatenate([outline(part[name], own) for name in names]))
        return {name: values[rows] for name, values in part.items()}

    return joined(map(kept, parts))


def bucket_means(parts: Iterable[Columns], names: Sequence[str], count: int, buckets: int) -> Columns:
    """Of `count` rows in all, the mean of the known values in each bucket, at the iteration in its middle."""
    size = max(1, -(-count // buckets))
    sums, known = np.zeros((2, len(names), -(-count // size)))
    middles, done = [np.empty(0, np.int64)], 0
    for part in parts:
        bucket, place = np.divmod(done + np.arange(len(part["iteration"])), size)
        middles.append(part["iteration"][place == 0] + (size - 1) // 2)
        for row, name in enumerate(names):
            valid = ~np.isnan(part[name])
            sums[row] += np.bincount(bucket[valid], part[name][valid], sums.shape[1])
            known[row] += np.bincount(bucket[valid], minlength=sums.shape[1])
        done += len(bucket)
    means = np.divide(sums, known, out=np.full_like(sums, np.nan), where=known > 0)
    return {"iteration": np.concatenate(middles)} | dict(zip(names, means, strict=True))
