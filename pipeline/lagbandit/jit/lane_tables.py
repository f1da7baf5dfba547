"""`Table` and `Lanes`, which store numbers that differ between seeds, and the compiled code for them."""

import operator
from ctypes import addressof, c_char
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

from lagbandit import limits
from lagbandit.jit.guards import RowsType, guarded, mistake
from lagbandit.jit.lanes import (
    DOUBLE,
    I64,
    Emit,
    Kind,
    LanesType,
    Vector,
    alignment,
    constant,
    define_operation,
    lanes,
    per_seed,
)
from lagbandit.jit.widths import at_width, table_width, width


class Table:
    """`rows` numbers for each seed, such as one for each arm. Compiled code reads and writes `table[row]`."""

    def __init__(self, rows: int, fill: float = 0.0) -> None:
        self.width = width()
        raw = np.zeros(rows * self.width + 8)
        start = addressof(c_char.from_buffer(raw.data))
        skip = -start % 64  # bytes, to a cache line
        self.address = start + skip
        self.values: np.ndarray = np.ndarray((rows, self.width), float, raw, skip)
        if fill:
            self.values[:] = fill

    def __len__(self) -> int:
        return len(self.values)

    def grown(self, rows: int) -> "Table":
        """Returns this table, or a longer copy, with at least `rows` rows. New rows are 0."""
        if rows <= len(self):
            return self
        limits.refuse_above(
            limits.PENDING_BYTES, 8 * self.width * rows, "The memory for pending feedback, in bytes,"
        )
        with at_width(self.width):
            larger = Table(max(rows, 2 * len(self)))
        larger.values[: len(self)] = self.values
        return larger

    if TYPE_CHECKING:

        def __getitem__(self, row: int) -> Vector: ...
        def __setitem__(self, row: int, value: Vector) -> None: ...


class Lanes(Table):
    """One number for each seed. Compiled code reads and writes it as a plain attribute."""

    def __init__(self, fill: float = 0.0) -> None:
        super().__init__(1, fill)


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """Returns `array`, or a longer copy, with at least `length` entries. New entries are 0."""
    if length <= len(array):
        return array
    larger = np.zeros(max(length, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    return larger


class TableType(RowsType):
    """Numba's type for a table, which is a pointer to its first row and its number of rows."""

    def __init__(self) -> None:
        super().__init__(f"table of {table_width()}" + (", one lane" if width() < table_width() else ""))
        self.row = per_seed(DOUBLE)


@register_model(TableType)
class TableModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: TableType) -> None:
        super().__init__(manager, numba_type, ir.LiteralStructType([numba_type.row.as_pointer(), I64]))


def _row(context: Any, builder: ir.IRBuilder, table: ir.Value, row: ir.Value) -> ir.Value:
    """Emits a pointer to a row. For a plug-in, it first checks that the row exists."""
    if guarded():
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", row, builder.extract_value(table, 1))):
            context.call_conv.return_user_exc(builder, IndexError, ("row outside the table",))
    place = builder.mul(row, I64(table_width() // width()))
    return builder.gep(builder.extract_value(table, 0), [place], inbounds=True)


def _load(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> ir.Value:
    return builder.load(_row(context, builder, *values), align=alignment())


def _store(context: Any, builder: ir.IRBuilder, _: Any, values: Any) -> ir.Value:
    builder.store(values[2], _row(context, builder, *values[:2]), align=alignment())
    return context.get_dummy_value()


def _operator(name: Any, lower: Emit, result: Kind, *operands: Kind) -> None:
    def typed(table: types.Type, *_: types.Type) -> Signature | None:
        return result()(table, *(kind() for kind in operands)) if isinstance(table, TableType) else None

    define_operation(name, typed, lower, TableType, *[types.Any] * len(operands))


_operator(len, lambda c, b, s, v: b.extract_value(v[0], 1), lambda: types.int64)
_operator(operator.getitem, _load, lanes, lambda: types.int64)
_operator(operator.setitem, _store, lambda: types.none, lambda: types.int64, lanes)


@intrinsic
def rows_of(_: Any, table: Any, first: Any, count: Any) -> Any:
    """Returns `count` rows of a table from the row `first`, as a table that shares their memory."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        table, first, count = values
        _row(context, builder, table, builder.sub(builder.add(first, count), I64(1)))
        return cgutils.make_anonymous_struct(builder, [_row(context, builder, table, first), count])

    return table(table, types.int64, types.int64), emit


@intrinsic
def entries_of(_: Any, array: Any, first: Any, count: Any) -> Any:
    """Returns `array[first : first + count]`, without the range checks of a slice."""

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        part = context.make_array(array)(context, builder, values[0])
        part.data, part.nitems = builder.gep(part.data, [values[1]]), values[2]
        part.shape = cgutils.pack_array(builder, [values[2]])
        return part._getvalue()

    return array(array, types.int64, types.int64), emit


@intrinsic
def with_total(_: Any, play: Any) -> Any:
    """Returns the result of `act` as the weights and their sum. It adds the sum if `act` left it out."""
    is_pair = isinstance(play, types.BaseTuple) and len(play) == 2
    if is_pair and isinstance(play[0], TableType) and isinstance(play[1], types.Number | LanesType):
        return play(play), lambda context, builder, sig, values: values[0]
    if not isinstance(play, TableType):
        raise mistake("act must return a Table with a weight for each arm, or that Table and its sum.")

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        total = cgutils.alloca_once_value(builder, constant(DOUBLE, 0.0))
        with cgutils.for_range(builder, builder.extract_value(values[0], 1)) as rows:
            weight = _load(context, builder, None, [values[0], rows.index])
            builder.store(builder.fadd(builder.load(total), weight), total)
        return context.make_tuple(builder, sig.return_type, [values[0], builder.load(total)])

    return types.Tuple([play, lanes()])(play), emit
