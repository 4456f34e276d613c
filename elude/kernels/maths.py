"""The polynomials that stand in for libm, whose coefficients are minimax fits, and a hash for random numbers."""

from typing import Any

import numpy as np

from elude.kernels.compiling import stage
from elude.kernels.lanes import Lanes, absolute, bits_of, fma, from_bits, minimum, signed_minimum

SIGN = 1 << 31
FORTY = int(np.float32(40).view(np.uint32))
SIGMOID2_SCALE = -1.4426950408889634
ROUNDER = 1.5 * 2**23 + 127
"""Adding this rounds a float to a whole number and leaves it in the low bits, biased like an exponent."""


@stage
def times_sign(value: Lanes, signed: Lanes) -> Lanes:
    return from_bits(bits_of(value) ^ (bits_of(signed) & SIGN))


@stage
def unsigned_angle(u: Lanes) -> Lanes:
    """|atan2(y, x)| / pi to within 1e-5. With u = x / (length + |y|) it is 1/2 - 2 atan(u) / pi in every quadrant."""
    s = u * u
    return fma(u, fma(fma(fma(fma(s, -0.01288886, 0.05345456), s, -0.11420214), s, 0.21016423), s, -0.63652779), 0.5)


@stage
def sigmoid(x: Lanes) -> Lanes:
    return sigmoid2(x * SIGMOID2_SCALE)


@stage
def sigmoid2(exponent: Lanes) -> Lanes:
    """1 / (1 + 2 ** exponent) to within 1e-6. With the exponent -x log2(e) it is the usual sigmoid of x."""
    # Cuts it to [-40, 40]. As integers, since the units that compare floats also have the polynomial to do.
    exponent = from_bits(minimum(signed_minimum(bits_of(exponent), FORTY), FORTY | SIGN))
    rounded = exponent + ROUNDER
    rest = exponent - (rounded - ROUNDER)
    power = fma(fma(fma(fma(rest, 0.00958287, 0.05590647), rest, 0.24024099), rest, 0.69312419), rest, 1.0)
    return 1.0 / fma(power, from_bits(bits_of(rounded) << 23), 1.0)


@stage
def direction(turn: Lanes) -> Lanes:
    """The cosine and sine of pi * turn, for turns in [-1, 1], to within 1e-6."""
    size = absolute(turn)
    return _sine(0.5 - size), times_sign(_sine(minimum(size, 1.0 - size)), turn)


@stage
def _sine(turn: Lanes) -> Lanes:
    s = turn * turn
    return turn * fma(fma(fma(s, -0.55463490, 2.54189854), s, -5.16714275), s, 3.14158202)


@stage
def splitmix(seed: Any, index: Any) -> np.uint64:
    """That output of SplitMix64 (Steele, Lea and Flood 2014), counted from 0."""
    bits = np.uint64(seed) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
