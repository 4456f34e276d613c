"""A sweep's curves as a figure."""

import numpy as np

from elude.core.charts import Chart
from elude.core.contracts import Json
from elude.core.phases import Span
from elude.figures.comparing import Band, bands_figure
from elude.figures.view import WHOLE, View


def curves_figure(found: Json, title: str | None = None, view: View = WHOLE) -> Json:
    """`found` is what `Study.curves` gives."""
    y_range = found["y_range"] and tuple(found["y_range"])
    title = title or found["label"] + (f" on {found['instance']}" if found["instance"] else "")
    arrays = {"x": found["by"], "mean": "mean", "low": "low", "high": "high", "n": "n"}
    chart = Chart("sweep", title, (), found["y_label"], found["x_label"], y_range, found["levels"])
    bands = [
        Band(_name(each), cell=each["cell"], **{name: np.array(each[key], np.float64) for name, key in arrays.items()})
        for each in found["curves"]
    ]
    return bands_figure(chart, bands, [Span(**span) for span in found["phases"]], view)


def _name(curve: Json) -> str:
    missing = max(curve.get("missing", ()), default=0)
    return str(curve["label"]) + (f" (lacks valid values from up to {missing:,} of its runs)" if missing else "")
