"""The compiled steps of `race`. They are imported at their first use, so reading a spec does not load Numba."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["rounds"])
