"""Numba's type for a packed object, whose attributes are words at fixed offsets and whose methods inline."""

import hashlib
from collections.abc import Mapping
from functools import cache
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model

from lagbandit.jit.guards import mistake
from lagbandit.jit.lane_tables import TableType
from lagbandit.jit.lanes import DOUBLE, I64, alignment, compiled, lanes, per_seed
from lagbandit.jit.widths import at_width, table_width, width

LANES = types.Opaque("lanes")  # the type of a `Lanes` attribute, which is reached through a pointer
Field = tuple[str, types.Type, int]  # a name, a type, and an offset in words from the start of its object


class ObjectType(types.Type):
    """A class, with its methods and the type and offset of each attribute.

    `identity` stands for the code of the methods. The type's name hashes it and the attributes.
    """

    is_one_lane = False  # see one_lane.py

    def __init__(self, cls: type, methods: Mapping[str, Any], identity: str, fields: list[Field]) -> None:
        self.cls, self.methods = cls, methods
        self.fields = {name: (kind, offset) for name, kind, offset in fields}
        described = repr([identity, [(name, kind.name, offset) for name, kind, offset in fields]])
        super().__init__(f"{cls.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:20]}")
        self.widths = width(), table_width()  # at which its methods are compiled


@register_model(ObjectType)
class ObjectModel(models.PrimitiveModel):
    """An object is a pointer to its words, and the first lane of its tables that the code is about."""

    def __init__(self, manager: Any, numba_type: ObjectType) -> None:
        super().__init__(manager, numba_type, ir.LiteralStructType([I64.as_pointer(), I64]))


@cache
def _method(function: FunctionType) -> type[AbstractTemplate]:
    """Returns the template by which Numba types a call to this method, which compiles the method."""
    method = compiled(function)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        with at_width(*sig.args[0].widths):
            result = method.dispatcher.overloads[sig.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, values)

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            args = (self.this, *map(types.unliteral, args))
            with at_width(*self.this.widths):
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
        method = owner.methods.get(name)
        return types.BoundFunction(_method(method), owner) if isinstance(method, FunctionType) else None


def _word(builder: ir.IRBuilder, base: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    """Emits a pointer to the word at an offset from `base`, as the given type."""
    return builder.bitcast(builder.gep(base, [I64(offset)]), kind.as_pointer())


def _constant(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """Emits the load of a word that compiled code never changes, so LLVM may keep it in a register."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _rows(builder: ir.IRBuilder, base: ir.Value, offset: int, lane: ir.Value) -> ir.Value:
    """Emits a pointer to a lane of the first row of the table whose address is at this offset."""
    first = _constant(builder, _word(builder, base, offset, DOUBLE.as_pointer()))
    return builder.bitcast(builder.gep(first, [lane], inbounds=True), per_seed(DOUBLE).as_pointer())


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: ir.IRBuilder, owner: ObjectType, value: ir.Value, name: str) -> ir.Value:
    """Emits the code that reads an attribute."""
    (kind, offset), (base, lane) = owner.fields[name], cgutils.unpack_tuple(builder, value, 2)
    if isinstance(kind, ObjectType):
        return cgutils.make_anonymous_struct(builder, [_word(builder, base, offset, I64), lane])
    if isinstance(kind, types.Number):
        return builder.load(_word(builder, base, offset, context.get_value_type(kind)))
    if kind == LANES:
        return builder.load(_rows(builder, base, offset, lane), align=alignment())
    length = _constant(builder, _word(builder, base, offset + 1, I64))
    if isinstance(kind, TableType):
        return cgutils.make_anonymous_struct(builder, [_rows(builder, base, offset, lane), length])
    element = context.get_data_type(kind.dtype)
    data = _constant(builder, _word(builder, base, offset, element.as_pointer()))
    array, size = context.make_array(kind)(context, builder), I64(context.get_abi_sizeof(element))
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: ir.IRBuilder, sig: Any, values: Any, name: str) -> None:
    """Emits the code that writes an attribute, which must be a number or `Lanes`."""
    (base, lane), value = cgutils.unpack_tuple(builder, values[0], 2), values[1]
    kind, offset = sig.args[0].fields[name]
    if kind == LANES:
        builder.store(value, _rows(builder, base, offset, lane), align=alignment())
    elif kind not in (types.float64, types.int64):
        raise mistake(f"Compiled code cannot replace self.{name}. Change what it holds instead.")
    elif sig.args[0].is_one_lane:
        raise mistake(f"It changes self.{name}, which the seeds share. Start it as Lanes().")
    else:
        builder.store(value, _word(builder, base, offset, value.type))


def object_at(builder: ir.IRBuilder, words: ir.Value) -> ir.Value:
    """Emits the object that is packed in these words."""
    return cgutils.make_anonymous_struct(builder, [words, I64(0)])
