"""What every kind's compiled code is built from: vector `lanes`, their `width`, `memory` access and `maths`.

Results have the same bits on every processor and at every vector width, because these use only integer arithmetic
and the floating-point operations that IEEE 754 fixes exactly. `fastmath` or libm would break that.
"""

from pathlib import Path

SOURCES = Path(__file__).parent
"""A kernel that uses any of this gives it to its `Compiler`, beside its own folder."""
