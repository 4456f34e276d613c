"""Lists and counts as a verdict says them."""

from collections.abc import Sequence

from elude.core.contracts import Json

MOST_NAMED = 3


def names(rows: Sequence[Json]) -> str:
    return listed([f"'{row['label']}'" for row in rows])


def listed(items: Sequence[str]) -> str:
    if len(items) > MOST_NAMED:
        items = [*items[: MOST_NAMED - 1], f"{len(items) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
