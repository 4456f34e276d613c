"""A logarithmic axis for errors that span decades."""

import numpy as np

from elude.core.contracts import Json

LEAST_SPAN = 30
"""The ratio of the largest value to the smallest."""


def with_log_axis(figure: Json) -> Json:
    """Changes the figure if a linear axis would press a quarter of its points into its lowest tenth.

    Counts, values below zero and those with a fixed range are no errors, and stay as they are.
    """
    y_axis, bands = figure["layout"]["yaxis"], [trace for trace in figure["data"] if "fill" in trace]
    values = np.concatenate([[], *(trace["y"] for trace in figure["data"] if "fill" not in trace)])
    values = values[np.isfinite(values)]
    if "range" in y_axis or (values < 0).any() or (values % 1 == 0).all():
        return figure
    positive = values[values > 0]
    low, high = float(positive.min()), float(positive.max())
    if high < LEAST_SPAN * low or np.quantile(positive, 0.25) > high / 10:
        return figure
    y_axis |= {"type": "log", "exponentformat": "power", "autorangeoptions": {"clipmin": low / 2, "clipmax": high * 2}}
    for band in bands:
        band["y"] = np.maximum(band["y"], low / 100)  # an interval may reach below zero
    return figure
