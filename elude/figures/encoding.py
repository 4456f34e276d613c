"""Figures as JSON, with arrays in the binary form that plotly.js reads."""

import base64
from typing import Any

import numpy as np
import orjson
import plotly
from numpy.typing import NDArray

from elude.core.contracts import Json

INVISIBLE = 1e-5
"""The share of an array's range by which single precision may move a point."""


def to_json(content: object) -> bytes:
    """For drawing only: numbers may be rounded by less than a pixel."""
    return orjson.dumps(content, default=_encode)


def _encode(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or not value.size:
        return value.tolist()
    compact = np.ascontiguousarray(value, _smallest_type(value))
    encoded = {"dtype": compact.dtype.str[1:], "bdata": base64.b64encode(compact.data).decode()}
    return encoded | {"shape": ",".join(map(str, value.shape))} if value.ndim > 1 else encoded


def _smallest_type(values: NDArray[Any]) -> str:
    low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    size = max(-low, high)
    if values.dtype.kind != "f":
        return "<u2" if low >= 0 and high < 2**16 else "<i4" if size < 2**31 else "<f8"
    return "<f4" if 1e-30 < size < 1e30 and size * 2**-24 <= (high - low) * INVISIBLE else "<f8"


def as_plotly(figure: Json) -> Any:
    """The figure as a `plotly.graph_objects.Figure`, for notebooks and scripts."""
    return plotly.graph_objects.Figure(figure["data"], {"template": "none"} | figure["layout"])
