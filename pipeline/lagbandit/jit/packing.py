"""Runs the methods of ordinary Python objects as compiled code.

Attributes may be numbers, one-dimensional NumPy arrays, `Lanes`, `Table`s and other `Compiled` objects.
`run_compiled` packs them into an array of 64-bit words, compiles the methods for that layout, and copies the
numbers back afterwards.
"""

import struct
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import FunctionType
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from lagbandit.errors import InputError
from lagbandit.jit.compile_errors import explain
from lagbandit.jit.disk_cache import cached
from lagbandit.jit.fingerprint import fingerprint
from lagbandit.jit.guards import guarding, is_built_in
from lagbandit.jit.lane_tables import Lanes, Table, TableType
from lagbandit.jit.lanes import width
from lagbandit.jit.llvm_passes import EntryCompiler
from lagbandit.jit.object_type import LANES, ObjectType


class Compiled:
    """The base class of objects whose methods compiled code may call."""

    # Read from the object that is run: patterns in Numba's errors, each with advice to add to the message.
    compile_hints: ClassVar[tuple[tuple[str, str], ...]] = ()


# A class, and the name, form and offset of each attribute. A form is a class, an array's dtype or a layout.
# These are plain tuples because Numba's types are slow to hash, and a small game is packed for every run.
Layout = tuple[type, tuple[tuple[str, Any, int], ...]]


class Packed:
    """An object and those that it holds, as `words`. A table or an array is its address and its length."""

    def __init__(self, root: Compiled) -> None:
        self._values: list[float] = []
        self._format = ""  # of the values, for `struct`
        self._numbers: list[tuple[Compiled, str, int]] = []  # the owner, name and word of each
        self._memory: list[Table | np.ndarray] = []  # kept alive while the words point to it
        self._placed: dict[int, tuple[Layout, int] | None] = {}  # so that two names share one object
        layout, _ = self._lay_out(root)
        self.kind = _object_type(layout, width())
        self.words = np.empty(len(self._values), np.int64)
        struct.pack_into(self._format, self.words.data, 0, *self._values)

    def unpack(self) -> None:
        """Copies the numbers back to their attributes."""
        values = struct.unpack(self._format, self.words.data)
        for owner, name, word in self._numbers:
            setattr(owner, name, values[word])

    def _lay_out(self, owner: Compiled) -> tuple[Layout, int]:
        """Packs an object, and returns its layout and its first word. It leaves out other types of value."""
        if id(owner) in self._placed:
            if placed := self._placed[id(owner)]:
                return placed
            raise InputError(f"A {type(owner).__name__} holds itself, which compiled code cannot follow.")
        self._placed[id(owner)] = None
        start, fields = len(self._values), []
        for name, value in vars(owner).items():
            form, word = _form_of(value.__class__), len(self._values)
            if form is int or form is float:
                self._values.append(value)
                self._format += "q" if form is int else "d"
                self._numbers.append((owner, name, word))
            elif form is Compiled:
                form, word = self._lay_out(value)
            elif form is Table or form is Lanes:
                if value.width != width():
                    raise InputError(
                        f"{type(owner).__name__}.{name} must be made when its learner is, not before."
                    )
                self._point_to(value, value.address)
            elif form is np.ndarray and value.ndim == 1 and value.flags.c_contiguous:
                form = value.dtype
                self._point_to(value, value.__array_interface__["data"][0])
            else:
                continue
            fields.append((name, form, word - start))
        self._placed[id(owner)] = placed = (type(owner), tuple(fields)), start
        return placed

    def _point_to(self, memory: Table | np.ndarray, address: int) -> None:
        self._memory.append(memory)
        self._values += address, len(memory)
        self._format += "qq"


@cache
def _form_of(cls: type) -> Any:
    """Returns the form in which a value of this class is packed, or None if it stays in Python."""
    if issubclass(cls, float | np.floating):
        return float
    if issubclass(cls, int | np.integer):
        return int
    return next((form for form in (Compiled, Lanes, Table, np.ndarray) if issubclass(cls, form)), None)


@cache
def _object_type(layout: Layout, seeds: int) -> ObjectType:
    """Returns Numba's type for a layout, at a width of `seeds`."""

    def numba_type(form: Any) -> types.Type:
        if isinstance(form, tuple):
            return _object_type(form, seeds)
        if isinstance(form, np.dtype):
            return types.Array(numba.from_dtype(form), 1, "C")
        return {int: types.int64, float: types.float64, Lanes: LANES, Table: TableType()}[form]

    cls, fields = layout
    return ObjectType(cls, seeds, tuple((name, numba_type(form), offset) for name, form, offset in fields))


def object_types(kind: ObjectType) -> Iterator[ObjectType]:
    """Yields this type, and the types of all the objects that it holds."""
    yield kind
    for field, _ in kind.fields.values():
        if isinstance(field, ObjectType):
            yield from object_types(field)


def _enter(words: np.ndarray) -> None:
    root(words).run()  # type: ignore[name-defined]  # noqa: F821  # `_entry_point` supplies it


@cache
def _entry_point(kind: ObjectType) -> Callable[[np.ndarray], None]:
    """Returns the machine code that calls `run` on a packed object, from the disk cache if possible."""

    def first_word(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        builder.function.attributes.alignstack = 64  # or each vector spilled there spans two cache lines
        return context.make_array(sig.args[0])(context, builder, values[0]).data

    root = intrinsic(lambda _, words: (kind(words), first_word))
    function = FunctionType(_enter.__code__, {"root": root, "__name__": __name__})
    function.__qualname__ = kind.name  # names the cache file, so that workers never race for one index
    plug_ins = [each for each in object_types(kind) if not is_built_in(each.cls)]
    # A global may have changed since the type was named.
    keep = all(each.fingerprint and each.fingerprint == fingerprint(each.cls) for each in object_types(kind))
    try:
        with guarding(bool(plug_ins)):
            options = {"pipeline_class": EntryCompiler, "no_cfunc_wrapper": True, "_nrt": False}
            return (cached if keep else njit)(types.void(types.int64[::1]), **options)(function)
    except Exception as error:
        if not (plug_ins or isinstance(error, NumbaError)):
            raise
        refusal = explain(error, (plug_ins or [kind])[0].cls, dict(kind.cls.compile_hints))
        return partial(_refuse, refusal, error)  # cached too, because failing takes as long as compiling


def _refuse(refusal: InputError, cause: Exception, words: np.ndarray) -> None:
    raise refusal from cause


def run_compiled(root: Compiled) -> None:
    """Calls `root.run()` as compiled code, at the current width."""
    packed = Packed(root)
    try:
        _entry_point(packed.kind)(packed.words)
    finally:
        packed.unpack()
