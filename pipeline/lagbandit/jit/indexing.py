"""Reads and updates the row of a table that each seed's own arm selects.

With few arms, the quickest way is a pass over every row that masks the other arms. With many, it is one
scalar step for each seed. Both give the same bits.
"""

import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic

from lagbandit.jit.disk_cache import FEATURES
from lagbandit.jit.guards import guarded
from lagbandit.jit.lane_tables import Table, TableType
from lagbandit.jit.lanes import (
    DOUBLE,
    I1,
    I32,
    I64,
    Emit,
    LanesType,
    Vector,
    any_lane,
    broadcast,
    compiled,
    constant,
    define_operation,
    lanes,
    per_seed,
    primitive,
    splat,
    where,
)
from lagbandit.jit.widths import table_width, width

FEW_ARMS = 16 if "+avx512f" in FEATURES else 4
OUTSIDE = "an arm is outside the table, or is not a whole number."


@intrinsic
def by_scalars(_: Any, table: Any) -> Any:
    """Returns whether scalar steps are quicker than masked passes on this table. For one seed they are."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        rows = builder.extract_value(values[0], 1)
        return I1(1) if width() == 1 else builder.icmp_signed(">", rows, I64(FEW_ARMS))

    return (types.boolean(table), emit) if isinstance(table, TableType) else None


def _scalars(builder: ir.IRBuilder, vector: ir.Value) -> Iterator[ir.Value]:
    if width() == 1:
        return iter([vector])
    return (builder.extract_element(vector, I32(lane)) for lane in range(width()))


def _check_arm(context: Any, builder: ir.IRBuilder, rows: ir.Value, arm: ir.Value) -> None:
    """Emits a check, for plug-ins only, that each seed's arm is a whole number within the table."""
    if not guarded():
        return
    last = broadcast(builder, builder.sitofp(builder.sub(rows, I64(1)), DOUBLE))
    inside = builder.and_(
        builder.fcmp_ordered(">=", arm, constant(DOUBLE, 0.0)), builder.fcmp_ordered("<=", arm, last)
    )
    rounder = constant(DOUBLE, 2.0**52)
    whole = builder.fcmp_ordered("==", arm, builder.fsub(builder.fadd(arm, rounder), rounder))
    with cgutils.if_unlikely(builder, any_lane(builder, builder.not_(builder.and_(inside, whole)))):
        context.call_conv.return_user_exc(builder, IndexError, (OUTSIDE,))


def _require(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
    _check_arm(context, builder, builder.extract_value(values[0], 1), values[1])
    return context.get_dummy_value()


_require_arm = primitive("require_arm", lambda table, arm: types.none(table, lanes()), _require, 2)


def _pointers(
    context: Any, builder: ir.IRBuilder, data: Any, rows: Any, arm: Any, table: bool
) -> Iterator[Any]:
    """Yields for each seed a pointer to its arm's entry, in a table or in an array that all seeds share."""
    _check_arm(context, builder, rows, arm)
    index = builder.fptosi(arm, per_seed(I32))
    outside = builder.icmp_unsigned(">=", index, broadcast(builder, builder.trunc(rows, I32)))
    with cgutils.if_unlikely(builder, any_lane(builder, outside)):
        context.call_conv.return_user_exc(builder, IndexError, (OUTSIDE,))
    if table:
        index = builder.mul(index, broadcast(builder, I32(table_width())))
    first = builder.bitcast(data, DOUBLE.as_pointer()) if table else data
    for lane, row in enumerate(_scalars(builder, index)):
        yield builder.gep(first, [builder.add(builder.zext(row, I64), I64(lane * table))], inbounds=True)


def _gather(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
    if table := isinstance(sig.args[0], TableType):
        data, rows = cgutils.unpack_tuple(builder, values[0], 2)
    else:
        array = context.make_array(sig.args[0])(context, builder, values[0])
        data, rows = array.data, array.nitems
    pointers = _pointers(context, builder, data, rows, values[1], table)
    entries = [builder.load(pointer) for pointer in pointers]
    result = entries[0]
    if width() > 1:
        result = ir.Constant(per_seed(entries[0].type), ir.Undefined)
        for lane, entry in enumerate(entries):
            result = builder.insert_element(result, entry, I32(lane))
    return result if entries[0].type == DOUBLE else builder.sitofp(result, per_seed(DOUBLE))


# `gather(source, arm)` is `source[arm]`, for a table, or an array of float64 or of signed integers.
gather = primitive("gather", lambda source, arm: lanes()(source, lanes()), _gather, 2)


def _scatter(combine: Emit) -> Emit:
    """Returns the code for `table[arm] = combine(table[arm], operand)`, one seed after another."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        data, rows = cgutils.unpack_tuple(builder, values[0], 2)
        operands = _scalars(builder, values[2])
        for pointer, operand in zip(
            _pointers(context, builder, data, rows, values[1], True), operands, strict=True
        ):
            builder.store(combine(builder, builder.load(pointer), operand), pointer)
        return context.get_dummy_value()

    return emit


def _update(table: types.Type, arm: types.Type, operand: types.Type) -> Signature:
    return types.none(table, lanes(), lanes())


_scatter_add = primitive("scatter_add", _update, _scatter(ir.IRBuilder.fadd), 3)
_scatter_multiply = primitive("scatter_multiply", _update, _scatter(ir.IRBuilder.fmul), 3)


def _by_arm(table: types.Type, arm: types.Type) -> bool:
    return isinstance(table, TableType) and isinstance(arm, LanesType)


# `table[arm]`, read and written. At width 1 an arm is a float, and so an ordinary index.
define_operation(
    operator.getitem,
    lambda table, arm: arm(table, arm) if _by_arm(table, arm) else None,
    _gather,
    TableType,
    LanesType,
)
define_operation(
    operator.setitem,
    lambda table, arm, value: _update(table, arm, value) if _by_arm(table, arm) else None,
    _scatter(lambda builder, old, new: new),
    TableType,
    LanesType,
    LanesType,
)


@compiled
def pick(table: Table, arm: Vector) -> Vector:
    """Returns `table[arm]`."""
    if by_scalars(table):
        return gather(table, arm)
    _require_arm(table, arm)
    value = table[0]
    for i in range(1, len(table)):
        value = where(arm == i, table[i], value)
    return value


@compiled
def add_at(table: Table, arm: Vector, amount: Vector) -> None:
    """Does `table[arm] += amount`."""
    if by_scalars(table):
        _scatter_add(table, arm, amount)
    else:
        _require_arm(table, arm)
        for i in range(len(table)):
            table[i] += where(arm == i, amount, 0)


@compiled
def multiply_at(table: Table, arm: Vector, factor: Vector) -> Vector:
    """Does `table[arm] *= factor`, and returns the sum of the rows."""
    total = splat(0)
    if by_scalars(table):
        _scatter_multiply(table, arm, factor)
        for i in range(len(table)):
            total += table[i]
    else:
        _require_arm(table, arm)
        for i in range(len(table)):
            row = table[i] * where(arm == i, factor, 1)
            table[i] = row
            total += row
    return total
