"""What the JSON views share: the reader's window on the charts, and figures as the scripts take them."""

import html
from collections.abc import Hashable, Mapping
from typing import Annotated

from fastapi import Depends, Query, Response

from elude.core.contracts import Json
from elude.figures import View
from elude_api.routes.results import LARGEST_CURSOR
from elude_store.runs import Run

Iteration = Annotated[int, Query(ge=1, le=LARGEST_CURSOR)]
Pixels = Annotated[int, Query(ge=100, le=4000)]


async def _view(first: Iteration = 1, last: Iteration = LARGEST_CURSOR, width: Pixels = 1000) -> View:
    return View(first, None if last == LARGEST_CURSOR else max(first, last), width)


TheView = Annotated[View, Depends(_view)]


def cards(figures: Mapping[str, Json], length: int | None = None, wide: bool = False) -> list[Json]:
    """`length` is given for figures against the iteration, which then zoom together."""
    titles = {name: html.unescape(figure["layout"]["title"]["text"]) for name, figure in figures.items()}
    shared = {"length": length, "wide": wide}
    return [{"name": name, "title": titles[name], "figure": figure} | shared for name, figure in figures.items()]


def cache_key(row: Run) -> Hashable:
    """What must never be shown stale. While a run is under way its iteration may be, since the stream has the rest."""
    return row.id, row.status, row.iteration > 0, None if row.status == "running" else (row.iteration, row.iterations)


def json_view(content: bytes) -> Response:
    return Response(content, media_type="application/json")


def points_for(view: View) -> int | None:
    """How far a whole curve may be downsampled before it is cut to the view."""
    return 2 * view.width if (view.first, view.last) == (1, None) else None
