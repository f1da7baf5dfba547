"""exp and log for lanes, built from exactly rounded steps so that every processor gives the same bits."""

from math import factorial, inf, nan

from llvmlite import ir

from lagbandit.engine.lanes import (
    FLOATS,
    INTS,
    LANES,
    Vector,
    compiled,
    fma,
    ints,
    splat,
    vector_function,
    where,
)

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_LN2, _LN2_REST = 0.6931471805599453, 2.3190468138462996e-17
_TAYLOR = tuple(1 / factorial(n) for n in range(13))


def _add_to_exponent(builder: ir.IRBuilder, x: ir.Value, rounded: ir.Value) -> ir.Value:
    shifted = builder.shl(builder.bitcast(rounded, INTS), ints(52))
    return builder.bitcast(builder.add(builder.bitcast(x, INTS), shifted), FLOATS)


def _exponent_in_low_bits(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    exponent = builder.lshr(builder.bitcast(x, INTS), ints(52))
    return builder.bitcast(builder.or_(exponent, ints((1023 + 52) << 52)), FLOATS)


_times_power_of_two = vector_function(_add_to_exponent, LANES, LANES, LANES)
_shifted_exponent = vector_function(_exponent_in_low_bits, LANES, LANES)


@compiled
def decay(x: Vector) -> Vector:
    """`exp` without its check for overflow. It is 0 below -700, which avoids slow denormals."""
    rounded = fma(x, 1 / _LN2, _ROUNDER)
    n = rounded - _ROUNDER
    r = fma(n, -_LN2_REST, fma(n, -_LN2, x))
    square, even, odd = r * r, splat(_TAYLOR[12]), splat(_TAYLOR[11])
    for power in (9, 7, 5, 3, 1):
        even, odd = fma(even, square, _TAYLOR[power + 1]), fma(odd, square, _TAYLOR[power])
    series = fma(fma(even, r, odd), r, 1.0)
    return where(x < -700.0, 0.0, _times_power_of_two(series, rounded))


@compiled
def exp(x: Vector) -> Vector:
    """e^x, to about 1 part in 1e15."""
    return where(splat(x) > 709.0, inf, decay(splat(x)))


@compiled
def log(x: Vector) -> Vector:
    """ln x, to about 1 part in 1e15, for x from 1e-300 to 1e300 and for 0."""
    value = splat(x)
    n = _shifted_exponent(value * 2**0.5) - (2.0**52 + 1023)
    near_one = _times_power_of_two(value, _ROUNDER - n)
    s = (near_one - 1) / (near_one + 1)
    square, series = s * s, splat(2 / 19)
    for power in (17, 15, 13, 11, 9, 7, 5, 3, 1):
        series = fma(series, square, 2 / power)
    return where(value > 0, fma(n, _LN2, s * series), where(value == 0, -inf, nan))
