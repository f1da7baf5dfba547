"""Random numbers for lanes: SplitMix64 of (key, counter), so that any seed replays alone."""

import numpy as np
from llvmlite import ir
from numba import types

from lagbandit.engine.lanes import FLOATS, I64, INTS, LANES, WIDTH, Vector, broadcast, ints, vector_function
from lagbandit.engine.state import Compiled
from lagbandit.engine.table import Lanes


def _splitmix(builder: ir.IRBuilder, key: ir.Value, counter: ir.Value) -> ir.Value:
    step = broadcast(builder, builder.mul(counter, I64(0x9E3779B97F4A7C15 - 2**64)))
    z = builder.add(builder.bitcast(key, INTS), step)
    z = builder.mul(builder.xor(z, builder.lshr(z, ints(30))), ints(0xBF58476D1CE4E5B9))
    z = builder.mul(builder.xor(z, builder.lshr(z, ints(27))), ints(0x94D049BB133111EB))
    mantissa = builder.lshr(builder.xor(z, builder.lshr(z, ints(31))), ints(12))
    one_to_two = builder.bitcast(builder.or_(mantissa, ints(1023 << 52)), FLOATS)
    return builder.fsub(one_to_two, ir.Constant(FLOATS, [1.0] * WIDTH))


_uniform = vector_function(_splitmix, LANES, LANES, types.int64)


class Coins(Compiled):
    def __init__(self, keys: np.ndarray) -> None:
        self.key = Lanes()
        bits = self.key.values[0].view(np.uint64)
        bits[:], bits[: len(keys)] = keys[-1], keys  # spare lanes repeat the last seed

    def uniform(self, counter: int) -> Vector:
        """Each seed's number in [0, 1) for `counter`. The same counter gives the same number."""
        return _uniform(self.key, counter)
