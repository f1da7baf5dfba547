"""Tells LLVM which branches are rare, so that it keeps their work and their registers out of the loop."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """Returns the condition, which is expected to be false."""

    def emit(context: Any, builder: Any, sig: Any, given: Any) -> Any:
        bit = ir.IntType(1)
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1"
        )
        return builder.call(expect, [given[0], bit(0)])

    return types.boolean(types.boolean), emit
