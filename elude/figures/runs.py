"""All the figures of one run."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from elude import figures
from elude.core.contracts import Json
from elude.core.errors import InputError, suggest
from elude.core.metrics import Metrics, length_of
from elude.core.style import layout
from elude.figures.archive import archive_entries, archive_figure
from elude.figures.curves import chart_figure
from elude.figures.encoding import as_plotly
from elude.figures.events import mark_events
from elude.figures.view import COLUMN_PIXELS, WHOLE, View
from elude.spec.description import Description, Run

MAIN_HEIGHT = 400


def run_figures(record: Run, view: View = WHOLE) -> dict[str, Json]:
    """The figures against the iteration by name, the main one first."""
    about, metrics, events = record.description, record.metrics, record.events
    done = length_of(metrics)
    drawn = main_figure(about, metrics, events, done, view) | side_figures(about, metrics, events, done, view)
    return {name: view.zoom(figure) for name, figure in drawn.items()}


def main_figure(
    about: Description, metrics: Metrics, events: Iterable[Json], length: int, view: View
) -> dict[str, Json]:
    """The first chart with the events beneath it, under its name. `length` is how far the run is to go."""
    chart = about.charts[0]
    figure = chart_figure(chart, metrics, about.spans, view)
    figure["layout"]["height"] = MAIN_HEIGHT
    mark_events(figure, events, view, length)
    return {chart.name: figure}


def side_figures(
    about: Description, metrics: Metrics, events: Iterable[Json], done: int, view: View
) -> dict[str, Json]:
    spans, charts = about.spans, about.charts[1:]
    entries = archive_entries(events, spans, done, view)
    archive = {"archive": archive_figure(entries, spans, view)} if entries else {}
    return archive | {chart.name: chart_figure(chart, metrics, spans, view) for chart in charts}


def printed_charts(record: Run, form: str, view: View = WHOLE) -> bytes:
    """As PDF or SVG, without the events."""
    about, view = record.description, replace(view, width=COLUMN_PIXELS)
    drawn = [view.zoom(chart_figure(chart, record.metrics, about.spans, view)) for chart in about.charts]
    return figures.printing.printed(drawn, form)


def run_pictures(record: Run) -> dict[str, Json]:
    """The problem's own figures, in the common style wherever they set none."""
    pictures = record.pictures()
    return {name: picture | {"layout": layout(name) | picture.get("layout", {})} for name, picture in pictures.items()}


def plot(record: Run, name: str | None = None) -> Any:
    """A Plotly figure of a run: its main chart, or the chart or picture of that name."""
    drawn = run_figures(record)
    if name is not None and name not in drawn:
        drawn |= run_pictures(record)
        if name not in drawn:
            raise InputError(f"this run has no figure '{name}'; {suggest(name, drawn)}")
    return as_plotly(drawn[name or next(iter(drawn))])
