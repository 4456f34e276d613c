"""Finding and sorting runs and sweeps by what people call them."""

import re
import unicodedata
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Table, or_

SHORTEST_ID = 6
"""The start of an id is searched for from this length on. Less would be met by chance."""

_TAG_MARK = "\x1f"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().replace("\0", "")


def search_text(words: Sequence[str], tags: Sequence[str]) -> str:
    return _folded(_TAG_MARK.join(["\n".join(words).replace(_TAG_MARK, ""), *tags, ""]))


def sort_name(name: str) -> str:
    """A number is led by the length of its whole part, so that 2 comes before 10, and 0.25 before 0.5."""
    return re.sub(
        r"0*([0-9]+)(\.[0-9]+)?", lambda number: f"{len(number[1]):03}{number[1]}{number[2] or ''}", _folded(name)
    )


def matching(table: Table, search: str, tag: str | None) -> list[ColumnElement[bool]]:
    """Each word of `search` occurs in the row's search text or starts its id, in any letter case."""

    def holds(text: str) -> ColumnElement[bool]:
        return table.c.search.contains(text, autoescape=True)

    words = [
        or_(holds(word), table.c.id.startswith(word, autoescape=True)) if len(word) >= SHORTEST_ID else holds(word)
        for word in _folded(search).split()[:20]
    ]
    return words + ([holds(_folded(f"{_TAG_MARK}{tag}{_TAG_MARK}"))] if tag else [])
