"""Logarithm, sine and power of two in double precision, as series, so that loops over them run on vectors."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from elude.kernels.compiling import stage

ATANH = tuple(2 / (2 * n + 1) for n in range(10))
SINE = tuple((-1) ** n * math.pi ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(10))
POWER = tuple(math.log(2) ** n / math.factorial(n) for n in range(13))
ROUNDER = 1.5 * 2**52
"""Adding this rounds a double to a whole number and leaves that in the low bits."""
ROOT_HALF, ROUNDER_BITS = np.array([math.sqrt(0.5), ROUNDER]).view(np.int64).tolist()


@intrinsic
def _fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    return types.float64(*[types.float64] * 3), lambda _, builder, __, values: builder.fma(*values)


@stage
def _bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


@stage
def _double(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


@stage
def _series(x: float, coefficients: tuple[float, ...]) -> float:
    total = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        total = _fma(total, x, coefficients[power])
    return total


@stage
def log(x: float) -> float:
    """Of a positive, normal number. For any other it is finite."""
    exponent = (_bits(x) - ROOT_HALF) >> 52
    mantissa = _double(_bits(x) - (exponent << 52))
    ratio = (mantissa - 1) / (mantissa + 1)
    return _fma(_double(ROUNDER_BITS + exponent) - ROUNDER, math.log(2), ratio * _series(ratio * ratio, ATANH))


@stage
def sin_pi(x: float) -> float:
    """The sine of pi x."""
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    return _double(_bits(rest * _series(rest * rest, SINE)) ^ (_bits(rounded) << 63))


@stage
def exp2(x: float) -> float:
    """For x within 1000 of zero."""
    rounded = x + ROUNDER
    return _double(_bits(_series(x - (rounded - ROUNDER), POWER)) + (_bits(rounded) << 52))
