"""Phases behind a chart: a tint for each task, so that a returning one is seen at once, and its name on top."""

from collections.abc import Iterable, Mapping, Sequence

from elude.core.contracts import Json
from elude.core.phases import Span
from elude.core.style import COLOURS, label, tint
from elude.figures.view import View

NARROWEST_PIXELS = 6
LETTER_PIXELS = 6.2
MARGIN_PIXELS = 80
LABEL_HEIGHT = 16
MOST_NAMED = 6
"""More phases than this get a key, unless each task's name fits above one of them."""


def phase_colours(spans: Sequence[Span]) -> dict[str, str]:
    labels = dict.fromkeys(span.label for span in spans)
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(labels)}


def shade_phases(layout: Json, spans: Sequence[Span], view: View, named: bool = True) -> None:
    """Adds the phases in view to `layout`. Where they are too many to tell apart, zooming in reveals them."""
    shown = [span for span in spans if view.overlaps(span.first, span.last)]
    if not shown:
        return
    if len(shown) * NARROWEST_PIXELS > view.width:
        if named:
            _write_above(layout, [f"{len(shown):,} phases: zoom in to see them"])
        return
    colours = phase_colours(spans)
    end = min(view.last or shown[-1].last, shown[-1].last)
    pixels = (view.width - MARGIN_PIXELS) / (end - view.first + 1)
    ends = [(max(span.first, view.first), min(span.last, end)) for span in shown]
    names = [
        _fitted(span.label, int((last - first + 1) * pixels / LETTER_PIXELS))
        for span, (first, last) in zip(shown, ends, strict=True)
    ]
    whole = {span.label for span, words in zip(shown, names, strict=True) if " ".join(words) == span.label}
    keyed = named and len(shown) > MOST_NAMED and bool({span.label for span in shown} - whole)
    for span in shown:
        box = {"type": "rect", "x0": span.first - 1, "x1": span.last, "yref": "paper", "y0": 0, "y1": 1}
        paint = {"fillcolor": tint(colours[span.label], 0.17 if keyed else 0.085), "line": {"width": 0}}
        layout.setdefault("shapes", []).append(box | paint | {"layer": "below"})
    if keyed:
        _write_above(layout, _key({span.label: colours[span.label] for span in shown}, view))
    elif named:
        for span, (first, last), words in zip(shown, ends, names, strict=True):
            place = {"x": (first + last) / 2, "xanchor": "center", "hovertext": label(span.label)}
            layout.setdefault("annotations", []).extend([_text(map(label, words)) | place] if words else [])
        layout["margin"]["t"] += max(map(len, names)) * LABEL_HEIGHT


def _text(lines: Iterable[str]) -> Json:
    place = {"y": 1, "yref": "paper", "yanchor": "bottom"}
    return place | {"text": "<br>".join(lines), "font": {"size": 11}, "showarrow": False}


def _write_above(layout: Json, lines: Sequence[str]) -> None:
    place = {"x": 0, "xref": "paper", "xanchor": "left", "align": "left"}
    layout.setdefault("annotations", []).append(_text(lines) | place)
    layout["margin"]["t"] += len(lines) * LABEL_HEIGHT


def _key(colours: Mapping[str, str], view: View) -> list[str]:
    """Lines of names, each after a square of its colour. There are only so many colours."""
    names = list(colours)[: len(COLOURS)]
    entries = [f'<span style="color:{colours[name]}">\N{BLACK SQUARE}</span> {label(name[:40])}' for name in names]
    entries += [f"and {len(colours) - len(names):,} more"] if len(colours) > len(names) else []
    across = max(1, int((view.width - MARGIN_PIXELS) / LETTER_PIXELS / (min(40, max(map(len, names))) + 4)))
    return ["   ".join(entries[start : start + across]) for start in range(0, len(entries), across)]


def _fitted(name: str, letters: int) -> list[str]:
    """The name in at most two lines of that many letters."""
    if len(name) <= letters:
        return [name]
    if letters < 4:
        return []
    head, plus, rest = name.partition(" + ")
    lines = [head, f"+ {rest}"] if plus else [name]
    return [line if len(line) <= letters else f"{line[: letters - 1]}…" for line in lines]
