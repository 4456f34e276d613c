"""Phases behind a chart: a tint for each task, so that a returning one is seen at once, and its name on top."""

from collections.abc import Sequence

from elude.core.contracts import Json
from elude.core.phases import Span
from elude.core.style import COLOURS, label, tint
from elude.figures.view import View

NARROWEST_PIXELS = 6
LETTER_PIXELS = 6.2
MARGIN_PIXELS = 80
LABEL_HEIGHT = 16


def phase_colours(spans: Sequence[Span]) -> dict[str, str]:
    labels = dict.fromkeys(span.label for span in spans)
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(labels)}


def shade_phases(layout: Json, spans: Sequence[Span], view: View, named: bool = True) -> None:
    """Adds the phases in view to `layout`. Where they are too many to tell apart, zooming in reveals them."""
    shown = [span for span in spans if view.overlaps(span.first, span.last)]
    if not shown or len(shown) * NARROWEST_PIXELS > view.width:
        return
    colours = phase_colours(spans)
    end = min(view.last or shown[-1].last, shown[-1].last)
    pixels = (view.width - MARGIN_PIXELS) / (end - view.first + 1)
    lines = 0
    for span in shown:
        box = {"type": "rect", "x0": span.first - 1, "x1": span.last, "yref": "paper", "y0": 0, "y1": 1}
        paint = {"fillcolor": tint(colours[span.label], 0.085), "line": {"width": 0}, "layer": "below"}
        layout.setdefault("shapes", []).append(box | paint)
        first, last = max(span.first, view.first), min(span.last, end)
        if named and (words := _fitted(span.label, int((last - first + 1) * pixels / LETTER_PIXELS))):
            place = {"x": (first + last) / 2, "y": 1, "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
            text = {"text": "<br>".join(map(label, words)), "hovertext": label(span.label), "font": {"size": 11}}
            layout.setdefault("annotations", []).append(place | text | {"showarrow": False})
            lines = max(lines, len(words))
    layout["margin"]["t"] += lines * LABEL_HEIGHT


def _fitted(name: str, letters: int) -> list[str]:
    """The name in at most two lines of that many letters."""
    if len(name) <= letters:
        return [name]
    if letters < 4:
        return []
    head, plus, rest = name.partition(" + ")
    lines = [head, f"+ {rest}"] if plus else [name]
    return [line if len(line) <= letters else f"{line[: letters - 1]}…" for line in lines]
