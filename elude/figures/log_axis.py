"""A logarithmic axis for errors that span decades."""

import numpy as np

from elude.core.contracts import Floats, Json

LEAST_SPAN = 30
"""The ratio of the largest value to the smallest."""


def with_log_axis(figure: Json) -> Json:
    """Changes a figure of such errors. Counts, values below zero and those with a fixed range are none."""
    y_axis, bands = figure["layout"]["yaxis"], [trace for trace in figure["data"] if "fill" in trace]
    lines = [np.asarray(trace["y"], np.float64) for trace in figure["data"] if "fill" not in trace]
    lines = [line[np.isfinite(line)] for line in lines]
    values = np.concatenate([[], *lines])
    if "range" in y_axis or (values < 0).any() or (values % 1 == 0).all():
        return figure
    low, high = float(values[values > 0].min()), float(values.max())
    if high < LEAST_SPAN * low or not ("error" in y_axis["title"]["text"].casefold() or any(map(_decays, lines))):
        return figure
    y_axis |= {"type": "log", "autorangeoptions": {"clipmin": low / 2, "clipmax": high * 2}}
    y_axis |= {"exponentformat": "power", "minorloglabels": "complete"}  # or 0.02 and 0.2 both read "2"
    for band in bands:
        band["y"] = np.maximum(band["y"], low / 100)  # an interval may reach below zero
    return figure


def _decays(line: Floats) -> bool:
    """How an error looks under another name: a quarter of it lies below a tenth of its start."""
    return bool(line.any() and np.quantile(line[line > 0], 0.25) < line[0] / 10)
