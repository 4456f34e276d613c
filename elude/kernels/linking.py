"""Lets a learner's kernel call a problem's, though each is compiled and cached without the other."""

from functools import cache
from typing import Any

from numba import types
from numba.extending import intrinsic

FITNESS = (types.float64[:, ::1], types.float64[:, ::1], types.float64[::1])
"""A fitness kernel takes candidates and its own data, and fills the last array."""


@cache
def fitness_address(kernel: Any) -> int:
    """Where its machine code is in this process."""
    kernel.compile(FITNESS)
    result = kernel.overloads[FITNESS]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic
def call_fitness(_: Any, address: Any, candidates: Any, data: Any, fitness: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        convention = context.call_conv
        kernel = builder.inttoptr(values[0], convention.get_function_type(types.none, FITNESS).as_pointer())
        status, _ = convention.call_function(builder, kernel, types.none, FITNESS, values[1:])
        with builder.if_then(status.is_error, likely=False):  # out of memory
            convention.return_status_propagate(builder, status)

    return types.none(types.intp, *FITNESS), emit
