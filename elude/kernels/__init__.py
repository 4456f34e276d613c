"""What every kind's compiled code is built from: vector `lanes`, their `width`, `memory` access and `maths`.

Results have the same bits on every processor and at every vector width, because these use only integer arithmetic
and the floating-point operations that IEEE 754 fixes exactly. `fastmath` or libm would break that.
"""

from pathlib import Path

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["compiling", "lanes", "maths"])

SOURCES = Path(__file__).parent
"""A kernel that uses any of this gives it to its `Compiler`, beside its own folder."""
