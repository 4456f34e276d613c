"""The learners' compiled steps. Each module is imported at its first use, so reading a spec does not load Numba."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elude.learners.kernels import mqso as mqso
    from elude.learners.kernels import ring as ring
else:

    def __getattr__(name):
        if name not in {"mqso", "ring"}:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return import_module(f"{__name__}.{name}")
