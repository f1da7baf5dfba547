"""exp and log for lanes, built from exactly rounded steps so that every processor gives the same bits."""

from math import inf, nan

from llvmlite import ir

from lagbandit.jit.lanes import (
    DOUBLE,
    I64,
    Vector,
    compiled,
    fma,
    int_constant,
    lanes,
    per_seed,
    splat,
    vector_function,
    where,
)

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
LN2, LOG2_E = 0.6931471805599453, 1.4426950408889634
# The Taylor series of (2^r - 1) / r, economised to degree 9 with Chebyshev polynomials on |r| <= 1/2.
_SERIES = (
    0.6931471805599462,
    0.24022650695910097,
    0.05550410866465165,
    0.009618129107606887,
    0.001333355820079878,
    0.00015403530441738847,
    1.5252672922171308e-05,
    1.3215442586429446e-06,
    1.020590594966105e-07,
    7.0725862145606216e-09,
)


def _add_to_exponent(builder: ir.IRBuilder, x: ir.Value, rounded: ir.Value) -> ir.Value:
    shifted = builder.shl(builder.bitcast(rounded, per_seed(I64)), int_constant(52))
    return builder.bitcast(builder.add(builder.bitcast(x, per_seed(I64)), shifted), per_seed(DOUBLE))


def _exponent_in_low_bits(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    exponent = builder.lshr(builder.bitcast(x, per_seed(I64)), int_constant(52))
    return builder.bitcast(builder.or_(exponent, int_constant((1023 + 52) << 52)), per_seed(DOUBLE))


_times_power_of_two = vector_function("times_power_of_two", _add_to_exponent, lanes, lanes, lanes)
_shifted_exponent = vector_function("shifted_exponent", _exponent_in_low_bits, lanes, lanes)


@compiled
def exp2(x: Vector) -> Vector:
    """Returns 2^x for x below 1023, to about 1 part in 1e15. Below -1000 it is 0, to avoid denormals."""
    rounded = x + _ROUNDER
    r = x - (rounded - _ROUNDER)
    square, even, odd = r * r, splat(_SERIES[8]), splat(_SERIES[9])
    for power in (6, 4, 2, 0):
        even, odd = fma(even, square, _SERIES[power]), fma(odd, square, _SERIES[power + 1])
    return where(x < -1000.0, 0.0, _times_power_of_two(fma(fma(odd, r, even), r, 1.0), rounded))


@compiled
def exp(x: Vector) -> Vector:
    """Returns e^x, which is infinite above 709."""
    return where(splat(x) > 709.0, inf, exp2(splat(x) * LOG2_E))


@compiled
def _reduced(x: Vector) -> tuple[Vector, Vector]:
    """Returns the whole n and the small s for which ln x = n ln 2 + 2 (s + s^3 / 3 + s^5 / 5 + ...)."""
    n = _shifted_exponent(x * 2**0.5) - (2.0**52 + 1023)
    near_one = _times_power_of_two(x, _ROUNDER - n)
    return n, (near_one - 1) / (near_one + 1)


@compiled
def log(x: Vector) -> Vector:
    """Returns ln x, to about 1 part in 1e15, for x from 1e-300 to 1e300 and for 0."""
    value = splat(x)
    n, s = _reduced(value)
    square, series = s * s, splat(2 / 19)
    for power in (17, 15, 13, 11, 9, 7, 5, 3, 1):
        series = fma(series, square, 2 / power)
    return where(value > 0, fma(n, LN2, s * series), where(value == 0, -inf, nan))


@compiled
def quick_log(x: Vector) -> Vector:
    """Returns ln x for positive x, to about 1 part in 1e13, with half the latency of `log`."""
    n, s = _reduced(x)
    square = s * s
    fourth, even, odd = square * square, splat(2 / 13), splat(2 / 15)
    for power in (9, 5, 1):
        even, odd = fma(even, fourth, 2 / power), fma(odd, fourth, 2 / (power + 2))
    return fma(s, fma(odd, square, even), n * LN2)
