"""Random numbers for lanes. Each is a SplitMix64 hash of a seed's key and a counter, so it has no state.

A seed therefore draws the same numbers whichever seeds run beside it.
"""

import numpy as np
from llvmlite import ir
from numba import types

from lagbandit.jit.lane_tables import Lanes
from lagbandit.jit.lanes import (
    DOUBLE,
    I64,
    Vector,
    broadcast,
    constant,
    int_constant,
    lanes,
    per_seed,
    vector_function,
)
from lagbandit.jit.packing import Compiled


def _splitmix(builder: ir.IRBuilder, key: ir.Value, counter: ir.Value, arm: ir.Value) -> ir.Value:
    """Emits the code for a number in [0, 1).

    The bits of `arm`, as a float, move the counter by a multiple of 2^35, which is past any horizon.
    """
    step = broadcast(builder, builder.mul(counter, I64(0x9E3779B97F4A7C15 - 2**64)))
    z = builder.add(
        builder.add(builder.bitcast(key, per_seed(I64)), step), builder.bitcast(arm, per_seed(I64))
    )
    z = builder.mul(builder.xor(z, builder.lshr(z, int_constant(30))), int_constant(0xBF58476D1CE4E5B9))
    z = builder.mul(builder.xor(z, builder.lshr(z, int_constant(27))), int_constant(0x94D049BB133111EB))
    mantissa = builder.lshr(builder.xor(z, builder.lshr(z, int_constant(31))), int_constant(12))
    one_to_two = builder.bitcast(builder.or_(mantissa, int_constant(1023 << 52)), per_seed(DOUBLE))
    return builder.fsub(one_to_two, constant(DOUBLE, 1.0))


_uniform = vector_function("uniform", _splitmix, lanes, lanes, lambda: types.int64, lanes)


class Coins(Compiled):
    """A stream of random numbers for each seed. A compiled learner receives one as `rng`."""

    def __init__(self, keys: np.ndarray) -> None:
        self.key = Lanes()
        bits = self.key.values[0].view(np.uint64)
        bits[:], bits[: len(keys)] = keys[-1], keys  # spare lanes repeat the last seed

    def uniform(self, counter: int) -> Vector:
        """Returns each seed's number in [0, 1) for `counter`. The same counter gives the same number."""
        return _uniform(self.key, counter, 0.0)

    def of_arm(self, t: int, arm: Vector) -> Vector:
        """Returns each seed's number in [0, 1) for a round and an arm."""
        return _uniform(self.key, t, arm)
