"""Fewer rows that still draw the same curves: no spike is lost."""

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Columns, Floats

Rows = NDArray[np.intp]


def downsample(columns: Columns, max_points: int) -> Columns:
    """At most `max_points` of the rows: a sparse series whole if it fits, and the others' extremes in each bucket."""
    count = len(columns["iteration"])
    if count <= max_points:
        return columns
    series = [values for name, values in columns.items() if name != "iteration"]
    rows = _rows_to_keep(series, count, max_points)
    return {name: values[rows] for name, values in columns.items()}


def outline(values: Floats, max_points: int) -> Rows:
    """The rows that draw one series alone: its known values if they fit, or else its ends and extremes."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) <= max_points:
        return known
    return np.union1d(_extremes(values, max(1, max_points // 2 - 1)), known[[0, -1]])


def _rows_to_keep(series: list[Floats], count: int, max_points: int) -> Rows:
    # Should not even each series' overall extremes fit, the earlier columns win.
    essential = dict.fromkeys([*(row for values in series for row in _extremes(values, 1).tolist()), count - 1, 0])
    kept = np.zeros(count, np.bool_)
    kept[list(essential)[:max_points]] = True

    dense = []
    for values, known in sorted(((values, ~np.isnan(values)) for values in series), key=lambda pair: pair[1].sum()):
        if np.count_nonzero(kept | known) <= max_points:
            kept |= known
        else:
            dense.append(values)
    # Each series' overall minimum and maximum are kept already, which pays for one of its buckets.
    room = max_points - int(np.count_nonzero(kept))
    if dense and (buckets := room // (2 * len(dense)) + 1) > 1:
        for values in dense:
            kept[_extremes(values, buckets)] = True
    return np.flatnonzero(kept)


def _extremes(values: Floats, buckets: int) -> Rows:
    """The row of the maximum and of the minimum in each of at most `buckets` equal shares of the known values."""
    unknown = np.isnan(values)
    if unknown.any():
        known = np.flatnonzero(~unknown)
        return known[_extremes(values[known], buckets)] if known.size else known
    size = -(-len(values) // buckets)
    # Rounded up to three binary digits, so that the buckets of a growing series mostly stay where they are.
    step = 1 << max(0, size.bit_length() - 3)
    size = -(-size // step) * step
    whole = len(values) // size * size
    table, starts, rest = values[:whole].reshape(-1, size), np.arange(0, whole, size), values[whole:]
    rows = [starts + table.argmax(axis=1), starts + table.argmin(axis=1)]
    if rest.size:
        rows.append(whole + np.array([rest.argmax(), rest.argmin()]))
    return np.concatenate(rows)
