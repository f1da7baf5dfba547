"""Any number of compiled objects of one kind, made as compiled code asks for them."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.lanes import I64
from lagbandit.jit.packing import Compiled, Packed
from lagbandit.jit.table import grown

Copy = TypeVar("Copy", bound=Compiled)


@intrinsic
def _at(_: Any, model: Any, address: Any) -> Any:
    """The object of the model's kind whose words are at this address."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return builder.inttoptr(values[1], I64.as_pointer())

    return model(model, types.int64), emit


class Copies(Caller, Generic[Copy]):
    """`make(number)` makes a copy. Between runs, `prepare(copy, rounds)` may replace its arrays."""

    def __init__(self, make: Callable[[int], Copy], prepare: Callable[[Copy, int], None]) -> None:
        super().__init__()
        self.make, self.prepare, self.rounds = make, prepare, 0
        self.model = make(0)  # it never runs, and shows the compiler what a copy is
        prepare(self.model, 1)
        self.made: list[Copy] = []
        self.packed: list[Packed] = []
        self.addresses = np.zeros(0, np.int64)

    def reserve(self, rounds: int) -> None:
        """Before this many rounds, each of which uses one copy."""
        self.rounds, self.addresses = rounds, grown(self.addresses, len(self.made) + rounds)
        for number, packed in enumerate(self.packed):
            packed.unpack()
            self.packed[number] = self._pack(number)

    def get(self, number: int) -> Copy:
        """Copies are numbered from 0, and first asked for in that order."""
        if not self.addresses[number]:
            self.call(number, 0, 0)
        return _at(self.model, self.addresses[number])

    def answer(self, number: int, second: int, third: int) -> None:
        limits.refuse_above(limits.COPIES, number + 1, "The number of copies of the base")
        self.made.append(self.make(number))
        self.packed.append(self._pack(number))

    def _pack(self, number: int) -> Packed:
        self.prepare(self.made[number], self.rounds)
        packed = Packed(self.made[number])
        if packed.kind != Packed(self.model).kind:
            raise InputError("Every instance of the base must have the same attributes, of the same types.")
        self.addresses[number] = packed.words.ctypes.data
        return packed
