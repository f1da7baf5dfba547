"""A pool of compiled objects of one type, which grows as compiled code asks for more. BOLD uses it."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit import limits
from lagbandit.errors import InputError
from lagbandit.jit.callback import Caller
from lagbandit.jit.guards import mistake
from lagbandit.jit.lane_tables import grown
from lagbandit.jit.lanes import I64
from lagbandit.jit.object_type import object_at
from lagbandit.jit.packing import Compiled, Packed

Item = TypeVar("Item", bound=Compiled)


@intrinsic
def _object_at(_: Any, prototype: Any, address: Any) -> Any:
    """Returns the packed object at this address, which has the type of `prototype`."""
    if prototype.is_one_lane:
        raise mistake("It makes new objects, which the seeds would share.")

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return object_at(builder, builder.inttoptr(values[1], I64.as_pointer()))

    return prototype(prototype, types.int64), emit


class ObjectPool(Caller, Generic[Item]):
    """`make(number)` makes an object. Before each block, `prepare(item, rounds)` may replace its arrays."""

    def __init__(self, make: Callable[[int], Item], prepare: Callable[[Item, int], None]) -> None:
        super().__init__()
        self.make, self.prepare, self.rounds = make, prepare, 0
        self.prototype = make(0)  # it never runs, and shows the compiler the type of the objects
        prepare(self.prototype, 1)
        self.objects: list[Item] = []
        self.packed_apart: list[Packed] = []
        self.addresses = np.zeros(0, np.int64)

    def reserve(self, rounds: int) -> None:
        """Makes room for this many rounds, each of which may ask for one new object."""
        self.rounds, self.addresses = rounds, grown(self.addresses, len(self.objects) + rounds)
        self.packed_apart = [self._pack(number) for number in range(len(self.objects))]

    def get(self, number: int) -> Item:
        """Returns the object with this number. New ones must be asked for in order, starting from 0."""
        if not self.addresses[number]:
            self.call(number, 0, 0)
        return _object_at(self.prototype, self.addresses[number])

    def answer(self, number: int, second: int, third: int) -> None:
        """Makes and packs a new object, in Python."""
        limits.refuse_above(limits.COPIES, number + 1, "The number of copies of the base")
        self.objects.append(self.make(number))
        self.packed_apart.append(self._pack(number))

    def _pack(self, number: int) -> Packed:
        self.prepare(self.objects[number], self.rounds)
        packed = Packed(self.objects[number])
        if packed.layout != Packed(self.prototype).layout:
            raise InputError("Every instance of the base must have the same attributes, of the same types.")
        self.addresses[number] = packed.words.ctypes.data
        return packed


def objects_in(owner: Compiled) -> Iterator[Compiled]:
    """Yields the object and all the compiled objects that it holds, as attributes or in a pool."""
    yield owner
    for value in [*vars(owner).values(), *(owner.objects if isinstance(owner, ObjectPool) else ())]:
        if isinstance(value, Compiled):
            yield from objects_in(value)
