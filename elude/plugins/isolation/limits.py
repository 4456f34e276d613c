"""How much time and memory outside code may take in a child process."""

import os
import resource
import sys
from contextlib import suppress

from elude.core.errors import InputError

SECONDS_VARIABLE = "ELUDE_PLUGIN_SECONDS"
MEMORY_VARIABLE = "ELUDE_PLUGIN_GIGABYTES"
GENERATION_SECONDS = 300.0
HOOK_SECONDS = 30.0
LOADING_SECONDS = 120.0


def generation_seconds() -> float:
    return _setting(SECONDS_VARIABLE, "seconds", GENERATION_SECONDS)


def hook_seconds() -> float:
    return min(HOOK_SECONDS, generation_seconds())


def gigabytes() -> float:
    """By default half of the machine's memory, but enough for elude's own libraries."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return _setting(MEMORY_VARIABLE, "gigabytes", max(round(machine / 2, 1), 2))


def limit_memory() -> None:
    """Counts what this process may write to. A limit on all addresses would stop libraries that merely reserve some."""
    if sys.platform == "linux":
        present, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if present == resource.RLIM_INFINITY or present > gigabytes() * 1e9:
            resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes() * 1e9), ceiling))


def _setting(variable: str, unit: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    with suppress(ValueError):
        if 0 < float(text) <= 1e6:
            return float(text)
    raise InputError(f"{variable} must be a number of {unit} above 0 and at most 1000000, not '{text}'")
