"""Objects that are built in Python and whose methods run compiled.

Attributes may be numbers, NumPy vectors, `Lanes`, `Table`s and other such objects. `run` lays them out as
machine words, compiles the methods for that layout, and copies the numbers back afterwards.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, models, register_model

from lagbandit.caching import cached
from lagbandit.engine.fingerprint import fingerprint
from lagbandit.engine.guards import guarding, mistake
from lagbandit.engine.guards import is_built_in as is_built_in
from lagbandit.engine.lanes import DOUBLE, I64, alignment, compiled, each, lanes, width
from lagbandit.engine.libraries import EntryCompiler
from lagbandit.engine.mistakes import explained
from lagbandit.engine.table import Lanes, Table, TableType
from lagbandit.errors import InputError

LANES = types.Opaque("lanes")  # the kind of a `Lanes` attribute, which is reached through a pointer


class Compiled:
    """Marks a class whose methods compiled code may call."""


Field = tuple[str, types.Type, int]  # a name, a type, and an offset in words from the start of its object


class ObjectType(types.Type):
    """A class together with the types of an instance's attributes and their offsets."""

    def __init__(self, cls: type, seeds: int, fields: tuple[Field, ...]) -> None:
        self.cls, self.fingerprint = cls, fingerprint(cls)
        self.fields = {name: (kind, offset) for name, kind, offset in fields}
        layout = [(name, kind.name, offset) for name, kind, offset in fields]
        described = repr([self.fingerprint or id(cls), seeds, layout])
        super().__init__(f"{cls.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:20]}")

    @property
    def key(self) -> tuple[type, str]:
        return self.cls, self.name


@register_model(ObjectType)
class ObjectModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: ObjectType) -> None:
        super().__init__(manager, numba_type, I64.as_pointer())


@cache
def _method(function: FunctionType) -> type[AbstractTemplate]:
    method = compiled(function)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        result = method.dispatcher.overloads[sig.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, values)

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            args = (self.this, *map(types.unliteral, args))
            dispatcher = method.dispatcher
            dispatcher.compile(args)
            return signature(dispatcher.overloads[args].signature.return_type, *args[1:], recvr=self.this)

    return Template


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> types.Type | None:
        if name in owner.fields:
            kind = owner.fields[name][0]
            return lanes() if kind == LANES else kind
        method = getattr(owner.cls, name, None)
        return types.BoundFunction(_method(method), owner) if isinstance(method, FunctionType) else None


def _word(builder: ir.IRBuilder, base: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(base, [I64(offset)]), kind.as_pointer())


def _constant(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """Load a word that compiled code never changes, so that LLVM may keep it in a register."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: ir.IRBuilder, owner: ObjectType, base: ir.Value, name: str) -> ir.Value:
    kind, offset = owner.fields[name]
    if isinstance(kind, ObjectType):
        return _word(builder, base, offset, I64)
    if isinstance(kind, types.Number):
        return builder.load(_word(builder, base, offset, context.get_value_type(kind)))
    element = context.get_data_type(kind.dtype) if isinstance(kind, types.Array) else each(DOUBLE)
    data = _constant(builder, _word(builder, base, offset, element.as_pointer()))
    length = _constant(builder, _word(builder, base, offset + 1, I64))
    if kind == LANES:
        return builder.load(data, align=alignment())
    if isinstance(kind, TableType):
        return cgutils.make_anonymous_struct(builder, [data, length])
    array, size = context.make_array(kind)(context, builder), I64(context.get_abi_sizeof(element))
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: ir.IRBuilder, sig: Any, values: Any, name: str) -> None:
    base, value = values
    kind, offset = sig.args[0].fields[name]
    if kind not in (LANES, types.float64, types.int64):
        raise mistake(f"Compiled code cannot replace self.{name}. Change what it holds instead.")
    if kind == LANES:
        builder.store(
            value,
            _constant(builder, _word(builder, base, offset, value.type.as_pointer())),
            align=alignment(),
        )
    else:
        builder.store(value, _word(builder, base, offset, value.type))


_object_type: Callable[..., ObjectType] = cache(ObjectType)
_array_type = cache(lambda dtype: types.Array(numba.from_dtype(dtype), 1, "C"))
_table_type = cache(lambda _width: TableType())


class Packed:
    """An object, and those that it holds, as two machine words for each attribute that compiled code sees."""

    def __init__(self, root: Compiled) -> None:
        self._slots: list[tuple[Compiled, str, Any]] = []
        self._placed: dict[int, tuple[ObjectType, int] | None] = {}  # so that two names share one object
        self.kind, _ = self._lay_out(root)
        self.words = np.zeros(2 * len(self._slots), np.int64)
        words = self.words.reshape(-1, 2)
        floats = words.view(np.float64)
        for index, (_, _, value) in enumerate(self._slots):
            if isinstance(value, Table):
                words[index] = value.address, len(value)
            elif isinstance(value, np.ndarray):
                words[index] = value.__array_interface__["data"][0], len(value)
            else:
                (floats if isinstance(value, float | np.floating) else words)[index, 0] = value

    def unpack(self) -> None:
        """Copy the numbers back to their attributes."""
        wholes, reals = self.words[::2].tolist(), self.words.view(np.float64)[::2].tolist()
        for (owner, name, value), whole, real in zip(self._slots, wholes, reals, strict=True):
            if not isinstance(value, Table | np.ndarray):
                setattr(owner, name, real if isinstance(value, float | np.floating) else whole)

    def _lay_out(self, owner: Compiled) -> tuple[ObjectType, int]:
        """Its type and its first word. Attributes of other types stay in Python."""
        if id(owner) in self._placed:
            if placed := self._placed[id(owner)]:
                return placed
            raise InputError(f"A {type(owner).__name__} holds itself, which compiled code cannot follow.")
        self._placed[id(owner)] = None
        start, fields = 2 * len(self._slots), []
        for name, value in vars(owner).items():
            if isinstance(value, Compiled):
                kind, first = self._lay_out(value)
                fields.append((name, kind, first - start))
            elif stored_as := _type_of(owner, name, value):
                fields.append((name, stored_as, 2 * len(self._slots) - start))
                self._slots.append((owner, name, value))
        self._placed[id(owner)] = placed = _object_type(type(owner), width(), tuple(fields)), start
        return placed


def _type_of(owner: Compiled, name: str, value: object) -> types.Type | None:
    if isinstance(value, float | np.floating):
        return types.float64
    if isinstance(value, int | np.integer):
        return types.int64
    if isinstance(value, Table):
        if value.width != width():
            raise InputError(f"{type(owner).__name__}.{name} must be made when its learner is, not before.")
        return LANES if isinstance(value, Lanes) else _table_type(value.width)
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.flags.c_contiguous:
        return _array_type(value.dtype)
    return None


def object_types(kind: ObjectType) -> Iterator[ObjectType]:
    """This one, and those of the objects that it holds."""
    yield kind
    for field, _ in kind.fields.values():
        if isinstance(field, ObjectType):
            yield from object_types(field)


def _enter(words: np.ndarray) -> None:
    root(words).run()  # type: ignore[name-defined]  # noqa: F821  # `_entry_point` supplies it


@cache
def _entry_point(kind: ObjectType) -> Callable[[np.ndarray], None]:
    def first_word(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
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
        # Remembered, because failing takes as long as compiling.
        return partial(_refuse, explained(error, (plug_ins or [kind])[0].cls), error)


def _refuse(refusal: InputError, cause: Exception, words: np.ndarray) -> None:
    raise refusal from cause


def run(root: Compiled) -> None:
    """Call `root.run()` as compiled code, at the current width."""
    packed = Packed(root)
    try:
        _entry_point(packed.kind)(packed.words)
    finally:
        packed.unpack()
