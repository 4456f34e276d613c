"""Events under a chart: a track for each kind, with neighbours merged so that hundreds stay readable."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from elude.core.contracts import Json
from elude.core.style import COLOURS, NEUTRAL, axis, label
from elude.figures.view import View

LOOKS = {
    "change_detected": ("detection", "triangle-down", COLOURS[3]),
    "archive_store": ("store", "diamond", COLOURS[2]),
    "archive_evict": ("evict", "x", COLOURS[4]),
    "archive_recall": ("recall", "line-ns-open", COLOURS[0]),
    "restart": ("restart", "line-ns-open", NEUTRAL),
}
UNTOLD = {"id", "iteration", "kind", "weights"}
MOST_TRACKS = 8
TRACK_PIXELS = 17
MARK_PIXELS = 4
LONGEST_STORY = 120


@dataclass(slots=True)
class _Mark:
    first: Json
    count: int
    last_iteration: int


class _Marks:
    """Those of one kind: one for each iteration until they crowd each other, and then one for each `merged`."""

    def __init__(self, view: View, merged: int) -> None:
        self._room, self._merged = view.width * 3 // (2 * MARK_PIXELS), merged
        self.by_place: dict[int, _Mark] = {}

    def add(self, event: Json) -> None:
        self._room -= 1
        if self._room == -1:
            marks, self.by_place = self.by_place, {}
            for mark in marks.values():
                self._put(mark.first, mark.count, mark.last_iteration)
        self._put(event, 1, event["iteration"])

    def _put(self, first: Json, count: int, last_iteration: int) -> None:
        place = last_iteration // self._merged if self._room < 0 else last_iteration
        if mark := self.by_place.get(place):
            mark.count, mark.last_iteration = mark.count + count, last_iteration
        else:
            self.by_place[place] = _Mark(abridged(first), count, last_iteration)


def abridged(event: Json) -> Json:
    """All that figures use of it: not its weights, and only the start of another long value but a recall's entries."""
    return {
        key: value[:LONGEST_STORY] if isinstance(value, list) and key != "entries" else value
        for key, value in event.items()
        if key != "weights"
    }


def mark_events(figure: Json, events: Iterable[Json], view: View, length: int) -> None:
    """Adds the tracks to `figure`. Phase changes get none, because the shading shows them."""
    merged = max(1, ((view.last or length) - view.first) * MARK_PIXELS // view.width)
    by_kind = defaultdict[str, _Marks](lambda: _Marks(view, merged))
    for event in events:
        marks, when = by_kind[event["kind"]], event["iteration"]
        if view.overlaps(when, when):
            marks.add(event)
    kinds = [kind for kind in dict.fromkeys([*LOOKS, *by_kind]) if kind in by_kind and kind != "phase_change"]
    if not (kinds := kinds[:MOST_TRACKS]):
        return
    tracks = [_track(kind, row, list(by_kind[kind].by_place.values())) for row, kind in enumerate(kinds)]
    figure["data"] += tracks

    frame, pixels = figure["layout"], TRACK_PIXELS * len(tracks) + 8
    frame["height"] += pixels
    fraction = pixels / (frame["height"] - 140)
    names = {"tickvals": list(range(len(tracks))), "ticktext": [track["name"] for track in tracks]}
    place = {"domain": [0, fraction * 0.92], "range": [len(tracks) - 0.4, -0.6], "fixedrange": True}
    frame["yaxis2"] = axis("", tickfont={"size": 11}, **names, **place)
    frame["yaxis"]["domain"] = [fraction, 1]
    frame["xaxis"]["anchor"] = "y2"


def _track(kind: str, row: int, marks: list[_Mark]) -> Json:
    name, symbol, colour = LOOKS.get(kind, (str(kind).replace("_", " ")[:20], "circle", NEUTRAL))
    stories = [
        _story(mark.first) if mark.count == 1 else f"{mark.count:,} times, up to {mark.last_iteration:,}"
        for mark in marks
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name),
        "uid": f"events-{kind.encode().hex()}",
        "x": np.array([mark.first["iteration"] for mark in marks], np.int64),
        "y": np.full(len(marks), row),
        "yaxis": "y2",
        "marker": {"symbol": symbol, "color": colour, "size": 8},
        "text": stories,
        "customdata": [{"entry": mark.first.get("entry")} for mark in marks] if kind == "archive_store" else None,
        "hovertemplate": "%{text}",
        "showlegend": False,
    }


def _story(event: Json) -> str:
    details = (
        f"{key.replace('_', ' ')} {format(value, '.4g' if isinstance(value, float) else '')}"
        for key, value in event.items()
        if key not in UNTOLD and value is not None
    )
    return label(", ".join(details)[:LONGEST_STORY] or "once")
