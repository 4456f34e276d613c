"""The store's times, as the API gives them."""

from datetime import UTC, datetime


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(round(seconds, 3), UTC)
