"""Every Plotly figure, defined once for dashboard, report and notebook.

Figures are plain dicts that hold NumPy arrays, because Plotly's validation costs more than all the rest.
"""

import lazy_loader

from elude.core.style import label
from elude.figures.comparing import Band, bands_figure, grid_figure, overlay_figure
from elude.figures.encoding import as_plotly, to_json
from elude.figures.runs import plot, run_figures
from elude.figures.view import View

__getattr__, _, _ = lazy_loader.attach(__name__, ["printing", "report"])
__all__ = [
    "Band",
    "View",
    "as_plotly",
    "bands_figure",
    "grid_figure",
    "label",
    "overlay_figure",
    "plot",
    "run_figures",
    "to_json",
]
