"""The archive's slots over time, told by its events: what each held, for how long, and where that came from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from elude.core.contracts import Json
from elude.core.phases import Span, phase_at
from elude.core.style import NEUTRAL, axis, label, layout
from elude.figures.curves import iteration_axis
from elude.figures.phases import phase_colours, shade_phases
from elude.figures.view import WHOLE, View

MOST_BARS = 400
LABELLED_BARS = 40
MOST_ENTRIES_KEPT = 10_000


@dataclass
class Entry:
    number: int
    slot: int
    origin: str
    """The task in which it was learned, or else how it got here."""
    fitness: float | None
    stored: int
    until: int
    held: bool = True
    recalls: int = 0

    @property
    def age(self) -> int:
        return self.until - self.stored


def archive_entries(events: Iterable[Json], spans: Sequence[Span], now: int, view: View = WHOLE) -> list[Entry]:
    """Of very many, those that a figure of this view would not draw are left out."""
    entries: dict[int, Entry] = {}
    most = MOST_ENTRIES_KEPT
    for event in events:
        if len(entries) > most:
            entries = _still_needed(entries, view)
            most = len(entries) + MOST_ENTRIES_KEPT
        kind, when = event["kind"], event["iteration"]
        if kind == "archive_store" and "entry" in event:
            origin = str(event.get("origin", "learned"))
            if spans and origin != "given":
                # A learner that stores upon noticing a change says when the strategy last worked.
                origin = spans[phase_at(spans, event.get("learned_at") or when)].label
            number = event["entry"]
            entries[number] = Entry(number, event.get("slot") or number, origin, event.get("fitness"), when, now)
        elif kind == "archive_evict" and (entry := entries.get(event.get("entry", 0))):
            entry.until, entry.held = when, False
        elif kind == "archive_recall":
            for number in event.get("entries", [event.get("entry")]):
                if number in entries:
                    entries[number].recalls += 1
    return list(entries.values())


def _still_needed(entries: dict[int, Entry], view: View) -> dict[int, Entry]:
    """An entry that is still held may yet be evicted before the view, so it takes no other's place."""
    evicted = [
        number for number, entry in entries.items() if not entry.held and view.overlaps(entry.stored, entry.until)
    ]
    drawn = set(evicted[-MOST_BARS - 1 :])  # one more, so that the figure can tell that it leaves some out
    return {number: entry for number, entry in entries.items() if entry.held or number in drawn}


def archive_figure(entries: Sequence[Entry], spans: Sequence[Span], view: View) -> Json:
    in_view = [entry for entry in entries if view.overlaps(entry.stored, entry.until)]
    by_origin = defaultdict(list)
    for entry in in_view[-MOST_BARS:]:
        by_origin[entry.origin].append(entry)
    colours = phase_colours(spans)
    bars = [
        _bars(origin, group, colours.get(origin, NEUTRAL), len(in_view) <= LABELLED_BARS)
        for origin, group in by_origin.items()
    ]
    slots = max(entry.slot for entry in entries)
    y_axis = axis("slot", range=[slots + 0.6, 0.4], dtick=max(1, slots // 10), showgrid=False, fixedrange=True)
    title = "Archive" if len(in_view) <= MOST_BARS else f"Archive: the last {MOST_BARS} entries in view"
    frame = layout(title, xaxis=iteration_axis(), yaxis=y_axis, barmode="overlay", showlegend=True)
    frame["uniformtext"] = {"mode": "hide", "minsize": 10}
    shade_phases(frame, spans, view, named=False)
    return {"data": bars, "layout": frame}


def _bars(origin: str, entries: list[Entry], colour: str, labelled: bool) -> Json:
    return {
        "type": "bar",
        "orientation": "h",
        "name": label(origin),
        "uid": f"origin-{origin.encode().hex()}",
        "base": [entry.stored for entry in entries],
        "x": [max(entry.age, 1) for entry in entries],
        "y": [entry.slot for entry in entries],
        "width": 0.62,
        "marker": {"color": colour, "cornerradius": 4, "line": {"color": "rgba(255,255,255,0.7)", "width": 1}},
        "text": [f"#{entry.number}" for entry in entries] if labelled else None,
        "textposition": "inside",
        "insidetextanchor": "start",
        "textangle": 0,
        "textfont": {"size": 11},
        "hovertext": [_story(entry) for entry in entries],
        "hoverinfo": "text",
        "customdata": [{"entry": entry.number} for entry in entries],
    }


def _story(entry: Entry) -> str:
    fitness = "" if entry.fitness is None else f" with fitness {entry.fitness:.3g}"
    return (
        f"<b>Entry {entry.number}</b>: {label(entry.origin)}<br>stored at {entry.stored:,}{fitness}<br>"
        f"{'age' if entry.held else 'evicted at age'} {entry.age:,}, recalled {entry.recalls:,} times"
    )
