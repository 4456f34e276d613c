"""A run's metrics in JSON, which has one column after another, though the store has one block of rows after another."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from elude.core.contracts import Columns
from elude.core.metrics import Metrics, in_parts, joined
from elude.statistics.downsampling import downsample
from elude_api.bodies import to_json
from elude_api.jobs.streaming import json_list

MOST_VALUES_HELD = 2**21
VALUES_PER_PIECE = 2**15


def whole(metrics: Metrics, names: Sequence[str], rows: range) -> Iterator[bytes]:
    """`rows` count from 0. Each pass over them takes as many columns as can be held, or else streams one."""
    step = max(1, MOST_VALUES_HELD // max(1, len(rows)))
    for start in range(0, len(names), step):
        group = names[start : start + step]
        parts: Iterable[Columns] = in_parts(metrics, group, rows.start, rows.stop)
        parts = list(parts) if len(group) > 1 else parts
        for name in group:
            yield b"%b%b:" % (b"{" if name == names[0] else b",", to_json(name))
            yield from json_list(
                to_json(part[name][at : at + VALUES_PER_PIECE])[1:-1]
                for part in parts
                for at in range(0, len(part[name]), VALUES_PER_PIECE)
            )
    yield b"}"


def sampled(metrics: Metrics, names: Sequence[str], rows: range, max_points: int) -> Iterator[bytes]:
    """As `downsample` chooses them. Each part of a long run is first cut down to twice its due of the points."""
    if len(rows) * len(names) <= MOST_VALUES_HELD:
        kept = list(in_parts(metrics, names, rows.start, rows.stop))
    else:
        max_points, known, kept = min(max_points, max(1, MOST_VALUES_HELD // 2 // len(names))), np.zeros(len(names)), []
        for part in in_parts(metrics, names, rows.start, rows.stop):
            known += [np.count_nonzero(~np.isnan(part[name])) for name in names]
            yield b""
        sparse = [name for name, count in zip(names, known, strict=True) if count <= max_points]
        for part in in_parts(metrics, names, rows.start, rows.stop):
            due = 2 * max_points * len(part["iteration"]) // len(rows) + 2 * len(names)
            chosen = np.isin(part["iteration"], downsample(part, due)["iteration"])
            for name in sparse:
                chosen |= ~np.isnan(part[name])
            kept.append({name: values[chosen] for name, values in part.items()})
            yield b""
    yield to_json(downsample(joined(kept), max_points))
