"""Lets compiled code call back into Python."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit.jit.lanes import I64
from lagbandit.jit.packing import Compiled

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@intrinsic
def _call(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Calls the C function at `address` with three integers, and returns its integer."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return builder.call(
            builder.inttoptr(values[0], ir.FunctionType(I64, [I64] * 3).as_pointer()), values[1:]
        )

    return types.int64(*[types.int64] * 4), emit


class Interrupted(Exception):
    """Ends the compiled loop after a callback has failed. The original exception is in `Caller.error`."""


class Caller(Compiled):
    """An object whose compiled methods can run Python: `call` passes three integers to `answer`.

    `answer` may fill the object's arrays. It may not replace them, since compiled code holds their addresses.
    """

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self.callback = _Callback(self._answer_or_keep_error)
        self.address = ctypes.cast(self.callback, ctypes.c_void_p).value

    def call(self, first: int, second: int, third: int) -> None:
        if _call(self.address, first, second, third) != 1:
            raise Interrupted

    def answer(self, first: int, second: int, third: int, /) -> None:
        raise NotImplementedError

    def _answer_or_keep_error(self, first: int, second: int, third: int) -> int:
        """Returns 1 if `answer` succeeds. An exception cannot cross compiled code, so `error` keeps it."""
        try:
            self.answer(first, second, third)
        except BaseException as error:
            self.error = error
            return 0
        return 1
