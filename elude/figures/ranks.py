"""The critical-difference diagram of Demšar (JMLR 7, 2006)."""

from textwrap import wrap

from elude.core.contracts import Json
from elude.core.style import COLOURS, NEUTRAL, axis, label, layout

LETTERS, MOST_LINES = 18, 4
LETTER_PIXELS, LINE_PIXELS, BAR_PIXELS = 7, 15, 9


def ranks_figure(overall: Json, measure: str) -> Json:
    """Each learner hangs from its average rank, and a bar joins those that are not told apart. y is in pixels."""
    learners, difference = overall["learners"], overall["critical_difference"]
    ranks, end = [each["rank"] for each in learners], max(len(learners), 1 + difference)
    names = [
        wrap(f"{each['learner']} ({each['rank']:.2f})", LETTERS, max_lines=MOST_LINES, placeholder="…")
        for each in learners
    ]
    top, row = BAR_PIXELS * (len(overall["groups"]) + 1), LINE_PIXELS * max(map(len, names)) + 8
    half, data, notes = (len(learners) + 1) // 2, [], []
    for place, (rank, lines) in enumerate(zip(ranks, names, strict=True)):
        left = place < half
        edge, y = 1 if left else end, top + row * (0.5 + (place if left else len(learners) - 1 - place))
        data.append(_line([rank, rank, edge], [0, y, y], NEUTRAL, 1.2))
        notes.append(_note(edge, y, lines, xanchor="right" if left else "left", xshift=-4 if left else 4))
    for place, (first, last) in enumerate(overall["groups"], 1):
        ends = [ranks[first] - end / 150, ranks[last] + end / 150]
        data.append(_line(ends, [BAR_PIXELS * place] * 2, COLOURS[0], 4))
    y = top + row * half + 2 * LINE_PIXELS
    data.append(_line([1, 1, 1, *[1 + difference] * 3], [y - 4, y + 4, y, y, y - 4, y + 4], COLOURS[0], 1.5))
    notes.append(_note(1 + difference / 2, y, [f"CD = {difference:.2f}"], yanchor="bottom"))

    ticks = list(range(1, len(learners) + 1, (len(learners) + 9) // 10))
    ruler = {"side": "top", "tickvals": ticks, "ticks": "outside", "tickcolor": NEUTRAL, "linecolor": NEUTRAL}
    x_axis = axis("", range=[1 - end / 100, end * 1.01], showgrid=False, showline=True, fixedrange=True, **ruler)
    side = 16 + LETTER_PIXELS * max(len(line) for lines in names for line in lines)
    frame = layout(
        f"Average rank on {measure}, over {len(overall['instances']):,} instances",
        xaxis=x_axis,
        yaxis=axis("", range=[y + 8, 0], visible=False, fixedrange=True),
        annotations=notes,
        showlegend=False,
        margin={"l": side, "r": side, "t": 80, "b": 8},
        height=y + 96,
    )
    return {"data": data, "layout": frame}


def _line(x: list[float], y: list[float], colour: str, width: float) -> Json:
    style = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def _note(x: float, y: float, lines: list[str], **place: object) -> Json:
    return {"x": x, "y": y, "text": "<br>".join(map(label, lines)), "showarrow": False} | place
