"""What the JSON views share: figures as the scripts take them, the keys of cached views, and the answer."""

import html
from collections.abc import Hashable, Mapping
from typing import Annotated

import orjson
from fastapi import Query, Response

from elude.core.contracts import Json
from elude.spec import yaml_text
from elude_dashboard.cache import Cache
from elude_dashboard.patches import update_since
from elude_store.runs import Run

Since = Annotated[str | None, Query(max_length=100)]
"""The version of the view that a page holds."""
_spec_texts: Cache[str] = Cache(size=8)


def cards(figures: Mapping[str, Json], length: int | None = None, wide: bool = False) -> list[Json]:
    """`length` is given for figures against the iteration, which then zoom together."""
    titles = {name: html.unescape(figure["layout"]["title"]["text"]) for name, figure in figures.items()}
    shared = {"length": length, "wide": wide}
    return [{"name": name, "title": titles[name], "figure": figure} | shared for name, figure in figures.items()]


def cache_key(row: Run) -> Hashable:
    """What must never be shown stale. While a run is under way its iteration may be, since the stream has the rest."""
    return row.id, row.status, row.iteration > 0, None if row.status == "running" else (row.iteration, row.iterations)


def length_of(row: Run) -> int:
    """Where its charts end. A cancelled run gets no further than it is."""
    return int(row.status == "cancelled" and row.iteration) or int(row.iterations)


def spec_text(spec: Json) -> str:
    """A spec with thousands of phases is slow to write, and is in every view of its live run."""
    return _spec_texts.get(orjson.dumps(spec), None, lambda: yaml_text.write(spec))


def json_view(content: bytes, since: str | None = None) -> Response:
    return Response(update_since(since, content) if since else content, media_type="application/json")
