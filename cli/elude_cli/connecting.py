"""Reaching the server. The client loads httpx, which is too slow to import for every command."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elude_api.client import Client


def connect() -> "Client":
    # httpx would load its own command line too, which takes a sixth of the time of `elude ls`. It copes without.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from elude_api.client import Client

    return Client()
