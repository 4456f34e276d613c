"""The learners' compiled steps. Each module is imported at its first use, so reading a spec does not load Numba."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["mqso", "ring", "swarms"])
