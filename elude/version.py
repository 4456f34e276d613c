"""What a result depends on besides its spec."""

import platform

VERSION = "0.2.0"

ENGINE_VERSION = 1
"""Rises whenever the same spec and seed would give another result."""

PLATFORM = f"{platform.system()}-{platform.machine()}".lower()
