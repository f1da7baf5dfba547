"""Random numbers for lanes: SplitMix64 of (key, counter), so that any seed replays alone."""

import numpy as np
from llvmlite import ir
from numba import types

from lagbandit.jit.lanes import (
    DOUBLE,
    I64,
    Vector,
    broadcast,
    constant,
    each,
    ints,
    lanes,
    vector_function,
)
from lagbandit.jit.packing import Compiled
from lagbandit.jit.table import Lanes


def _splitmix(builder: ir.IRBuilder, key: ir.Value, counter: ir.Value, arm: ir.Value) -> ir.Value:
    """The bits of `arm`, as a float, shift the stream by a multiple of 2^35: past any horizon."""
    step = broadcast(builder, builder.mul(counter, I64(0x9E3779B97F4A7C15 - 2**64)))
    z = builder.add(builder.add(builder.bitcast(key, each(I64)), step), builder.bitcast(arm, each(I64)))
    z = builder.mul(builder.xor(z, builder.lshr(z, ints(30))), ints(0xBF58476D1CE4E5B9))
    z = builder.mul(builder.xor(z, builder.lshr(z, ints(27))), ints(0x94D049BB133111EB))
    mantissa = builder.lshr(builder.xor(z, builder.lshr(z, ints(31))), ints(12))
    one_to_two = builder.bitcast(builder.or_(mantissa, ints(1023 << 52)), each(DOUBLE))
    return builder.fsub(one_to_two, constant(DOUBLE, 1.0))


_uniform = vector_function(_splitmix, lanes, lanes, lambda: types.int64, lanes)


class Coins(Compiled):
    def __init__(self, keys: np.ndarray) -> None:
        self.key = Lanes()
        bits = self.key.values[0].view(np.uint64)
        bits[:], bits[: len(keys)] = keys[-1], keys  # spare lanes repeat the last seed

    def uniform(self, counter: int) -> Vector:
        """Each seed's number in [0, 1) for `counter`. The same counter gives the same number."""
        return _uniform(self.key, counter, 0.0)

    def of_arm(self, t: int, arm: Vector) -> Vector:
        """An entry of each seed's own T x K table of such numbers."""
        return _uniform(self.key, t, arm)
