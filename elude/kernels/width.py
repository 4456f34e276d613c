"""How many 32-bit lanes a kernel works on at once."""

import os

from llvmlite import binding


def _register_lanes() -> int:
    """Follows Numba's own choice of target, without the cost of importing it."""
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        generic = os.environ.get("NUMBA_CPU_NAME") == "generic"
        features = "" if generic else binding.get_host_cpu_features().flatten()
    return 16 if "+avx512bw" in features else 8 if "+avx2" in features else 4


WIDTH = int(os.environ.get("ELUDE_LANES") or _register_lanes())
"""The lanes of a register. It changes speed and never a result."""

LANES = 4 * WIDTH
"""The lanes of a value in a kernel. Four registers at a time keep a core's pipelines full."""

if WIDTH not in (4, 8, 16):
    raise ValueError(f"ELUDE_LANES must be 4, 8 or 16, not {WIDTH}")
