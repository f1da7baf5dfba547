"""Finds the places where Numba would silently convert a number, as it does 0.004 for an integer array."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import ir as statements
from numba.np.numpy_support import as_dtype

_KEEP_WHOLE = (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)


class Conversion(NamedTuple):
    """A variable that a statement converts. The run stops with `words` if that changes its value."""

    source: statements.Var | None  # None for a whole array, whose values cannot be checked
    target: types.Type
    words: str


def conversions(statement: statements.Stmt, typemap: Any, calltypes: Any) -> Iterator[Conversion]:
    """Yields each conversion in the statement that could change a value."""
    match statement:
        case statements.SetItem() | statements.StaticSetItem():
            yield from _stored(typemap[statement.target.name], statement.value, typemap)
            index = statement.index if isinstance(statement, statements.SetItem) else statement.index_var
            yield from _whole([statement.target, index], calltypes.get(statement), typemap)
        case statements.Assign(value=statements.Expr(op="getitem") as read):
            yield from _whole([read.value, read.index], calltypes.get(read), typemap)
        case statements.Assign(value=statements.Expr(op="static_getitem") as read):
            yield from _whole([read.value, read.index_var], calltypes.get(read), typemap)
        case statements.Assign(value=statements.Expr(op="inplace_binop") as update):
            array, operand = typemap[update.lhs.name], _element(typemap[update.rhs.name])
            is_whole = update.immutable_fn in _KEEP_WHOLE and _fits(operand, types.int64)
            if not (is_whole and _element(array) == types.int64):
                yield from _filled(array)
        case statements.Assign(value=statements.Expr(op="call") as call):
            callee = typemap[call.func.name]
            yield from _whole(call.args, calltypes.get(call), typemap)
            if isinstance(callee, types.BoundFunction) and callee.typing_key == (types.Array, "fill"):
                yield from _stored(callee.this, call.args[0], typemap)
            elif isinstance(ufunc := getattr(callee, "typing_key", None), np.ufunc):
                for out in call.args[ufunc.nin :]:
                    yield from _filled(typemap[out.name])


def _stored(container: types.Type, value: statements.Var, typemap: Any) -> Iterator[Conversion]:
    """Yields the conversion of a value that is stored in an array."""
    array, given = getattr(container, "array_type", container), typemap[value.name]  # the array of `flat`
    if not isinstance(array, types.Array) or _fits(_element(given), array.dtype):
        return
    if isinstance(given, types.Number):
        words = f"an array of {array.dtype} cannot hold this value. Make it an array of float64."
        yield Conversion(value, array.dtype, words)
    else:
        yield from _filled(array)


def _filled(array: types.Type) -> Iterator[Conversion]:
    """Yields the conversion of an operation that writes to a whole array."""
    if isinstance(array, types.Array) and not _fits(types.float64, array.dtype):
        words = f"An array of {array.dtype} may not hold these values. Make it of float64, or loop over it."
        yield Conversion(None, array.dtype, words)


def _whole(arguments: list[statements.Var | None], signature: Any, typemap: Any) -> Iterator[Conversion]:
    """Yields the conversions of floats that are given for an index or a count."""
    for argument, wanted in zip(arguments, signature.args if signature else (), strict=False):
        if argument and isinstance(wanted, types.Integer) and isinstance(typemap[argument.name], types.Float):
            yield Conversion(argument, wanted, "an index or a count is not a whole number.")


def _element(kind: types.Type) -> types.Type:
    return types.unliteral(getattr(kind, "dtype", kind))


def _fits(given: types.Type, target: types.Type) -> bool:
    """Returns whether every value of one type is also a value of the other."""
    numbers = types.Number | types.Boolean
    if not (isinstance(given, numbers) and isinstance(target, numbers)):
        return not isinstance(target, numbers) or target == types.float64
    return bool(np.can_cast(as_dtype(given), as_dtype(target)))
