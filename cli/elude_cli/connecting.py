"""Reaching the server. The client loads httpx, which is too slow to import for every command."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elude_api.client import Client


def connect() -> "Client":
    from elude_api.client import Client

    return Client()
