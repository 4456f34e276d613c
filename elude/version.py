"""What a result depends on besides its spec."""

import platform

VERSION = "0.2.0"

ENGINE_VERSION = 1
"""That of the loops which all kinds share. Each kind has a `version` of its own."""

PLATFORM = f"{platform.system()}-{platform.machine()}".lower()
