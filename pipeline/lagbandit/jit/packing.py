"""Runs the methods of ordinary Python objects as compiled code.

Attributes may be numbers, one-dimensional NumPy arrays, `Lanes`, `Table`s and other `Compiled` objects.
`run_compiled` packs them into an array of 64-bit words, compiles the methods for that layout, and copies the
numbers back afterwards.
"""

import hashlib
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from types import FunctionType
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from lagbandit.errors import InputError
from lagbandit.jit.compile_errors import Fault, explain, fault
from lagbandit.jit.disk_cache import cached, remembered
from lagbandit.jit.fingerprint import Frozen, is_core, members
from lagbandit.jit.guards import guarding, is_built_in
from lagbandit.jit.lane_tables import Lanes, Table, TableType
from lagbandit.jit.lanes import compiled
from lagbandit.jit.llvm_passes import EntryCompiler
from lagbandit.jit.object_type import LANES, ObjectType, object_at
from lagbandit.jit.widths import width


class Compiled:
    """The base class of objects whose methods compiled code may call."""

    # Read from the object that is run: patterns in Numba's errors, each with advice to add to the message.
    compile_hints: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The methods that only Python calls, unless a plug-in's compiled code names them.
    python_methods: ClassVar[tuple[str, ...]] = ("__new__", "__init__", "__repr__", "__str__")
    # Objects that compiled code reaches through this one by their addresses.
    packed_apart: Sequence["Packed"] = ()


# A class, and the name, form and offset of each attribute. A form is a class, an array's dtype or a layout.
# These are plain tuples because Numba's types are slow to hash, and a small game is packed for every run.
Layout = tuple[Any, tuple[tuple[str, Any, int], ...]]
MachineCode = Callable[[np.ndarray], None]

_loaded: dict[str, MachineCode] = {}  # by digest, so that every copy of a plug-in finds it
_faults: dict[str, tuple[Fault | None, Frozen | None]] = {}  # the copy keeps alive what the digest points to


class Packed:
    """An object and those that it holds, as `words`. A table or an array is its address and its length."""

    def __init__(self, root: Compiled) -> None:
        self._values: list[float] = []
        self._format = ""  # of the values, for `struct`
        self._numbers: list[tuple[Compiled, str, int]] = []  # the owner, name and word of each
        self._memory: list[Table | np.ndarray] = []  # kept alive while the words point to it
        self._placed: dict[int, tuple[Layout, int] | None] = {}  # so that two names share one object
        self._apart: list[Sequence[Packed]] = []
        self.layout, _ = self._lay_out(root)
        self.words = np.empty(len(self._values), np.int64)
        struct.pack_into(self._format, self.words.data, 0, *self._values)

    @property
    def kind(self) -> ObjectType:
        """Numba's type for the object."""
        return _object_type(self.layout, Frozen(_outline(self.layout).outside_core))

    def unpack(self) -> None:
        """Copies the numbers back to their attributes."""
        values = struct.unpack(self._format, self.words.data)
        for owner, name, word in self._numbers:
            setattr(owner, name, values[word])
        for others in self._apart:
            for packed in others:
                packed.unpack()

    def _lay_out(self, owner: Compiled) -> tuple[Layout, int]:
        """Packs an object, and returns its layout and its first word. It leaves out other types of value."""
        if id(owner) in self._placed:
            if placed := self._placed[id(owner)]:
                return placed
            raise InputError(f"A {type(owner).__name__} holds itself, which compiled code cannot follow.")
        self._placed[id(owner)] = None
        self._apart.append(owner.packed_apart)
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


@lru_cache(256)
def _form_of(cls: type) -> Any:
    """Returns the form in which a value of this class is packed, or None if it stays in Python."""
    if issubclass(cls, float | np.floating):
        return float
    if issubclass(cls, int | np.integer):
        return int
    return next((form for form in (Compiled, Lanes, Table, np.ndarray) if issubclass(cls, form)), None)


class _Outline(NamedTuple):
    """What a layout's machine code depends on, apart from a plug-in's own code."""

    digest: str
    classes: tuple[type, ...]
    outside_core: tuple[type, ...]  # the classes whose methods must be `Frozen`


@lru_cache(64)
def _outline(layout: Layout) -> _Outline:
    classes: list[type] = []

    def describe(layout: Layout) -> object:
        cls, fields = layout
        classes.extend([] if cls in classes else [cls])
        forms = [
            (name, describe(form) if isinstance(form, tuple) else form, offset)
            for name, form, offset in fields
        ]
        return classes.index(cls), _names_of(cls), forms

    digest = hashlib.sha256(repr(describe(layout)).encode()).hexdigest()
    return _Outline(digest, tuple(classes), tuple(cls for cls in classes if not is_core(cls)))


def _names_of(cls: type) -> str:
    """Returns the names of a class, its bases and its methods, which identify one in the core."""
    methods = {name: each.__qualname__ for name, each in members(cls).items() if type(each) is FunctionType}
    return repr(
        [[(is_built_in(base) and base.__module__, base.__qualname__) for base in cls.__mro__], methods]
    )


def _object_type(layout: Layout, frozen: Frozen) -> ObjectType:
    """Returns Numba's type for a layout, at the current width."""

    def numba_type(form: Any) -> types.Type:
        if isinstance(form, tuple):
            return _object_type(form, frozen)
        if isinstance(form, np.dtype):
            return types.Array(numba.from_dtype(form), 1, "C")
        return {int: types.int64, float: types.float64, Lanes: LANES, Table: TableType()}[form]

    cls, fields = layout
    methods, identity = members(cls), f"{_names_of(cls)} {width()}"
    if cls in frozen.methods:
        methods, identity = frozen.methods[cls], f"{identity} {frozen.digest} {[*frozen.methods].index(cls)}"
    return ObjectType(cls, methods, identity, [(name, numba_type(form), at) for name, form, at in fields])


def object_types(kind: ObjectType) -> Iterator[ObjectType]:
    """Yields this type, and the types of all the objects that it holds."""
    yield kind
    for field, _ in kind.fields.values():
        if isinstance(field, ObjectType):
            yield from object_types(field)


def _enter(words: np.ndarray) -> None:
    root(words).run()  # type: ignore[name-defined]  # noqa: F821  # `_entry_point` supplies it


def _identify(layout: Layout) -> tuple[Frozen | None, str]:
    """Returns a copy of the layout's plug-ins as they are now, if it has any, and the digest of its code."""
    outline = _outline(layout)
    frozen = Frozen(outline.outside_core) if outline.outside_core else None
    return frozen, f"{outline.digest} {width()} {frozen and frozen.digest}"


def _plug_ins(layout: Layout) -> list[type]:
    return [cls for cls in _outline(layout).classes if not is_built_in(cls)]


def machine_code(layout: Layout) -> MachineCode:
    """Returns the code that calls `run` on an object of this layout, with its globals as they are now."""
    frozen, digest = _identify(layout)
    if digest not in _loaded:
        _loaded[digest] = _entry_point(layout, frozen or Frozen([]), digest)
    return _loaded[digest]


def first_fault(root: Compiled, *methods: str) -> Fault | None:
    """Returns the first of these methods that does not compile, and why. It makes no machine code."""
    layout = Packed(root).layout
    frozen, digest = _identify(layout)

    def find() -> Fault | None:
        kind, plug_ins = _object_type(layout, frozen or Frozen([])), _plug_ins(layout)
        for method in methods:
            try:
                with guarding(bool(plug_ins)):
                    compiled(kind.methods[method]).dispatcher.compile((kind,))
            except Exception as error:
                return Fault(method, *fault(error, (plug_ins or [kind.cls])[0], {}))
        return None

    if (key := f"{digest} {methods}") not in _faults:
        _faults[key] = find() if frozen and not frozen.portable else remembered(key, find), frozen
    return _faults[key][0]


def _entry_point(layout: Layout, frozen: Frozen, digest: str) -> MachineCode:
    """Compiles `run`, or loads it from the disk cache."""
    kind = _object_type(layout, frozen)

    def first_word(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        builder.function.attributes.alignstack = 64  # or each vector spilled there spans two cache lines
        return object_at(builder, context.make_array(sig.args[0])(context, builder, values[0]).data)

    root = intrinsic(lambda _, words: (kind(words), first_word))
    function = FunctionType(_enter.__code__, {"root": root, "__name__": __name__})
    # The name of the cache's file, and part of its key.
    function.__qualname__ = f"{kind.cls.__name__}_{hashlib.sha256(digest.encode()).hexdigest()[:20]}"
    function.frozen = frozen  # type: ignore[attr-defined]  # the machine code may point to its values
    plug_ins = _plug_ins(layout)
    try:
        with guarding(bool(plug_ins)):
            options = {"pipeline_class": EntryCompiler, "no_cfunc_wrapper": True, "_nrt": False}
            return (cached if frozen.portable else njit)(types.void(types.int64[::1]), **options)(function)
    except Exception as error:
        if not (plug_ins or isinstance(error, NumbaError)):
            raise
        refusal = explain(error, (plug_ins or [kind.cls])[0], dict(layout[0].compile_hints))
        return partial(_refuse, refusal, error, frozen)  # kept too, since failing takes as long as compiling


def _refuse(refusal: InputError, cause: Exception, frozen: Frozen, words: np.ndarray) -> None:
    raise refusal.with_traceback(None) from cause


def run_compiled(root: Compiled) -> None:
    """Calls `root.run()` as compiled code, at the current width."""
    run_with(root, {})


def run_with(root: Compiled, known: dict[Layout, MachineCode]) -> None:
    """Like `run_compiled`, but reads the globals only for a layout that is not yet among the `known`."""
    packed = Packed(root)
    if (code := known.get(packed.layout)) is None:
        code = known[packed.layout] = machine_code(packed.layout)
    try:
        code(packed.words)
    finally:
        packed.unpack()
