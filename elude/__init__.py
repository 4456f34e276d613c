"""Experiments on agents that keep learning while their world changes.

The public names are listed in `__init__.pyi`, and imported on first use, which keeps the command line quick.
"""

import lazy_loader

from elude.core.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
