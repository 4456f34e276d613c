"""Events under a chart: a track for each kind, with neighbours merged so that hundreds stay readable."""

from collections import defaultdict
from collections.abc import Sequence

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


def mark_events(figure: Json, events: Sequence[Json], view: View, length: int) -> None:
    """Adds the tracks to `figure`. Phase changes get none, because the shading shows them."""
    by_kind = defaultdict(list)
    for event in events:
        by_kind[event["kind"]].append(event)
    kinds = [kind for kind in dict.fromkeys([*LOOKS, *by_kind]) if kind in by_kind and kind != "phase_change"]
    if not (kinds := kinds[:MOST_TRACKS]):
        return
    merged = max(1, ((view.last or length) - view.first) * MARK_PIXELS // view.width)
    tracks = [_track(kind, row, by_kind[kind], view, merged) for row, kind in enumerate(kinds)]
    figure["data"] += tracks

    frame, pixels = figure["layout"], TRACK_PIXELS * len(tracks) + 8
    frame["height"] += pixels
    fraction = pixels / (frame["height"] - 140)
    names = {"tickvals": list(range(len(tracks))), "ticktext": [track["name"] for track in tracks]}
    place = {"domain": [0, fraction * 0.92], "range": [len(tracks) - 0.4, -0.6], "fixedrange": True}
    frame["yaxis2"] = axis("", tickfont={"size": 11}, **names, **place)
    frame["yaxis"]["domain"] = [fraction, 1]
    frame["xaxis"]["anchor"] = "y2"


def _track(kind: str, row: int, events: list[Json], view: View, merged: int) -> Json:
    name, symbol, colour = LOOKS.get(kind, (str(kind).replace("_", " ")[:20], "circle", NEUTRAL))
    iterations = np.array([event["iteration"] for event in events])
    rows = view.rows(iterations)
    events, iterations = events[rows], iterations[rows]
    crowded = len(events) * MARK_PIXELS > view.width * 1.5
    _, starts, counts = np.unique(iterations // (merged if crowded else 1), return_index=True, return_counts=True)
    stories = [
        _story(events[start]) if count == 1 else f"{count:,} times, up to {iterations[start + count - 1]:,}"
        for start, count in zip(starts.tolist(), counts.tolist(), strict=True)
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name),
        "uid": f"events-{kind.encode().hex()}",
        "x": iterations[starts],
        "y": np.full(len(starts), row),
        "yaxis": "y2",
        "marker": {"symbol": symbol, "color": colour, "size": 8},
        "text": stories,
        "customdata": [{"entry": events[start].get("entry")} for start in starts] if kind == "archive_store" else None,
        "hovertemplate": "%{text}",
        "showlegend": False,
    }


def _story(event: Json) -> str:
    details = (
        f"{key.replace('_', ' ')} {format(value, '.4g' if isinstance(value, float) else '')}"
        for key, value in event.items()
        if key not in UNTOLD and value is not None
    )
    return label(", ".join(details)[:120] or "once")
