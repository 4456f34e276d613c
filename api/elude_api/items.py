"""Runs and sweeps by their ids. Unlike `connection`, this is light enough for every command to import."""

from urllib.parse import quote


def is_sweep(item: str) -> bool:
    """Only a sweep's id starts with this letter."""
    return item.startswith("s")


def run_path(run_id: str) -> str:
    return f"/api/runs/{quote(run_id, safe='')}"


def item_path(item: str) -> str:
    return f"/api/sweeps/{quote(item, safe='')}" if is_sweep(item) else run_path(item)
