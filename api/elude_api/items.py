"""Runs and sweeps by their ids. Unlike `connection`, this is light enough for every command to import."""

from urllib.parse import quote, urlsplit


def id_in(item: str) -> str:
    """An id, which may be given as the address of its page."""
    return urlsplit(item).path.rstrip("/").rpartition("/")[2] if item.startswith(("http://", "https://")) else item


def is_sweep(item: str) -> bool:
    """Only a sweep's id starts with this letter."""
    return item.startswith("s")


def run_path(run_id: str) -> str:
    return f"/api/runs/{quote(run_id, safe='')}"


def item_path(item: str) -> str:
    return f"/api/sweeps/{quote(item, safe='')}" if is_sweep(item) else run_path(item)
