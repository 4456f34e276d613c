"""Estimates, comparisons and mean curves over groups of runs, as strict JSON, for any kind of problem."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["grouping", "table"])
