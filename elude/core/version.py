"""What a result depends on besides its spec."""

import math
import os
import platform
from contextlib import suppress
from pathlib import Path

VERSION = "0.3.0.dev0"

ENGINE_VERSION = 1
"""That of the loops which all kinds share. Each kind has a `version` of its own."""

SINE_WITHOUT_FMA = 62.75, float.fromhex("-0x1.4ee55b72307e3p-4")
"""glibc has other code for processors that cannot fuse a multiply and an add. It rounds this sine the wrong way."""
KERNEL_CHOICES = "NPY_DISABLE_CPU_FEATURES", "NPY_ENABLE_CPU_FEATURES", "OPENBLAS_CORETYPE"


def platform_name(flags: list[str]) -> str:
    """The system and the machine, then whatever makes libm, NumPy or BLAS run other code than with AVX2 and FMA."""
    parts = [platform.system(), platform.machine()]
    if "sse2" in flags:
        parts.append("avx512" if "avx512vl" in flags else "" if "avx2" in flags else "avx" if "avx" in flags else "sse")
        parts.append("nofma" if math.sin(SINE_WITHOUT_FMA[0]) == SINE_WITHOUT_FMA[1] else "")
    parts += [f"{name}={value}" for name in KERNEL_CHOICES if (value := os.environ.get(name))]
    return "-".join(filter(None, parts)).lower()


def _processor_flags() -> list[str]:
    """Those of an x86 processor under Linux. NumPy knows them too, but is slow to import."""
    with suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as lines:
        return next((line.split() for line in lines if line.startswith("flags")), [])
    return []


PLATFORM = platform_name(_processor_flags())
