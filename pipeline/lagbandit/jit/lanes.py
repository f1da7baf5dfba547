"""Lanes are numbers with one value for each seed, held in a SIMD vector. Their code reads as scalar code.

Where control flow is the same for every seed, a group of seeds runs as one vector. Code in which seeds
branch apart is compiled from the same source at width 1, where lanes are plain floats and masks are plain
booleans. Every operation here is exactly rounded and acts on each lane alone, so a seed's result does not
depend on its neighbours, the width or the processor. That rules out fast-math and calls to libm.
"""

import math
import operator
from collections.abc import Callable
from functools import update_wrapper
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing import Signature, signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from lagbandit.jit.guards import guarded, options_for
from lagbandit.jit.widths import table_width, width

I1, I32, I64, DOUBLE = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()

Vector = Any  # in annotations: a number for each seed, inside compiled code
Emit = Callable[..., ir.Value]  # writes LLVM instructions, and returns their result
Kind = Callable[[], types.Type]  # gives a Numba type at the current width


class compiled:
    """A decorator that makes a function callable from compiled code. The function cannot make arrays."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self._dispatchers: dict[tuple[int, int, bool], Any] = {}

    @property
    def dispatcher(self) -> Any:
        """Numba's dispatcher for the function, at the current width and with or without guards."""
        if (mode := (width(), table_width(), guarded())) not in self._dispatchers:
            flags = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
            options = options_for(self.__wrapped__)
            self._dispatchers[mode] = njit(self.__wrapped__, error_model="numpy", **flags, **options)
        return self._dispatchers[mode]

    @property
    def _numba_type_(self) -> types.Type:
        return types.Dispatcher(self.dispatcher)

    def __call__(self, *args: Any) -> Any:
        raise TypeError("This function can be called only from compiled code.")

    def __reduce__(self) -> tuple[Any, ...]:
        return compiled, (self.__wrapped__,)


class VectorType(types.Type):
    element: ir.Type

    def __init__(self, seeds: int) -> None:
        super().__init__(f"{type(self).__name__.removesuffix('Type').lower()} of {seeds}")
        self.llvm = ir.VectorType(self.element, seeds)


class LanesType(VectorType):
    """Numba's type for a float for each seed."""

    element = DOUBLE

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        return Conversion.safe if isinstance(other, types.Number | types.Boolean | MaskType) else None


class MaskType(VectorType):
    """Numba's type for a boolean for each seed, such as the result of comparing lanes."""

    element = I1

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        return Conversion.safe if isinstance(other, types.Boolean) else None


@register_model(LanesType)
@register_model(MaskType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


def lanes() -> types.Type:
    """Returns Numba's type for lanes at the current width."""
    return types.float64 if width() == 1 else LanesType(width())


def mask() -> types.Type:
    """Returns Numba's type for a mask at the current width."""
    return types.boolean if width() == 1 else MaskType(width())


def per_seed(element: ir.Type) -> ir.Type:
    """Returns the LLVM type that holds one `element` for each seed."""
    return element if width() == 1 else ir.VectorType(element, width())


def alignment() -> int:
    """Returns the alignment of a table's rows, in bytes."""
    return min(64, 8 * width())


def constant(element: ir.Type, value: float) -> ir.Constant:
    """Returns an LLVM constant with this value for every seed."""
    return ir.Constant(per_seed(element), value if width() == 1 else [value] * width())


def int_constant(value: int) -> ir.Constant:
    """Returns a 64-bit `constant`. The value may be signed or unsigned."""
    return constant(I64, value if value < 2**63 else value - 2**64)


def broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Emits a vector that repeats a scalar for every seed."""
    if width() == 1:
        return value
    first = builder.insert_element(ir.Constant(per_seed(value.type), ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, constant(I32, 0))


@lower_cast(types.Boolean, MaskType)
def _spread_truth(
    context: Any, builder: ir.IRBuilder, source: types.Type, _: Any, value: ir.Value
) -> ir.Value:
    return broadcast(builder, context.cast(builder, value, source, types.boolean))


@lower_cast(MaskType, LanesType)
def _count(context: Any, builder: ir.IRBuilder, source: types.Type, _: Any, value: ir.Value) -> ir.Value:
    return builder.uitofp(value, per_seed(DOUBLE))


@lower_cast(types.Boolean, LanesType)
@lower_cast(types.Number, LanesType)
def _spread(context: Any, builder: ir.IRBuilder, source: types.Type, _: Any, value: ir.Value) -> ir.Value:
    return broadcast(builder, context.cast(builder, value, source, types.float64))


def _llvm(name: str) -> Emit:
    """Returns the code that calls one of LLVM's own functions on lanes, such as `llvm.sqrt`."""

    def emit(builder: ir.IRBuilder, *args: ir.Value) -> ir.Value:
        kind = ir.FunctionType(per_seed(DOUBLE), [per_seed(DOUBLE)] * len(args))
        suffix = "f64" if width() == 1 else f"v{width()}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), args
        )

    return emit


def _compare(sign: str) -> Emit:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def define_operation(name: Any, typed: Callable[..., Signature | None], lower: Emit, *operands: Any) -> None:
    """Teaches Numba a function or an operator: `typed` gives its signature, and `lower` emits its code.

    Numba would remember the signature of an `intrinsic`, and here it changes with the width.
    """

    class Template(AbstractTemplate):
        key = name

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            found = typed(*args) if len(args) == len(operands) else None
            return found if found and all(map(self.context.can_convert, args, found.args)) else None

    infer_global(name, types.Function(Template))
    lower_builtin(name, *operands)(lower)


primitives = SimpleNamespace()  # by name, so that each can be pickled and hashed by that name


def primitive(name: str, typed: Callable[..., Signature], lower: Emit, arguments: int) -> Any:
    """Returns a new function for compiled code, defined by its signature and the code that it emits."""

    def function(*args: Any) -> Any:
        raise TypeError("This function can be called only from compiled code.")

    function.__qualname__ = f"primitives.{name}"
    setattr(primitives, name, function)
    define_operation(function, typed, lower, *[types.Any] * arguments)
    return function


def vector_function(name: str, emit: Emit, result: Kind, *operands: Kind) -> Any:
    """Returns a primitive with fixed types. A scalar operand stands for the same number in every lane."""
    return primitive(
        name,
        lambda *args: signature(result(), *(operand() for operand in operands)),
        lambda context, builder, sig, values: emit(builder, *values),
        len(operands),
    )


def _operator(name: Any, emit: Emit, result: Kind, operand: type[VectorType], count: int) -> None:
    """Defines an operator on lanes or masks. At width 1, Numba's own operators apply instead."""

    def typed(*args: types.Type) -> Signature | None:
        vector = next((arg for arg in args if isinstance(arg, operand)), None)
        return None if vector is None else signature(result(), *[vector] * count)

    define_operation(
        name, typed, lambda context, builder, sig, values: emit(builder, *values), *[operand] * count
    )


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _form in (_name, f"i{_name}"):
        _operator(getattr(operator, _form), getattr(ir.IRBuilder, _emit), lanes, LanesType, 2)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _operator(getattr(operator, _name), _compare(_sign), mask, LanesType, 2)
_operator(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), mask, LanesType, 2)
_operator(operator.neg, ir.IRBuilder.fneg, lanes, LanesType, 1)
_operator(abs, _llvm("fabs"), lanes, LanesType, 1)
_operator(operator.and_, ir.IRBuilder.and_, mask, MaskType, 2)
_operator(operator.or_, ir.IRBuilder.or_, mask, MaskType, 2)
_operator(operator.invert, ir.IRBuilder.not_, mask, MaskType, 1)


def _maximum(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _minimum(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


_operator(max, _maximum, lanes, LanesType, 2)
_operator(min, _minimum, lanes, LanesType, 2)
_operator(math.sqrt, _llvm("sqrt"), lanes, LanesType, 1)


def any_lane(builder: ir.IRBuilder, chosen: ir.Value) -> ir.Value:
    """Emits the test of whether a mask is true for any seed."""
    bits = ir.IntType(width())
    return builder.icmp_unsigned("!=", builder.bitcast(chosen, bits), bits(0))


def _rarely(builder: ir.IRBuilder, condition: ir.Value) -> ir.Value:
    """Emits the condition, with a hint that keeps its branch's work and registers out of the loop."""
    expect = cgutils.get_or_insert_function(builder.module, ir.FunctionType(I1, [I1, I1]), "llvm.expect.i1")
    return builder.call(expect, [condition, I1(0)])


splat = vector_function("splat", lambda builder, x: x, lanes, lanes)
where = vector_function("where", ir.IRBuilder.select, lanes, mask, lanes, lanes)
minimum = vector_function("minimum", _minimum, lanes, lanes, lanes)
maximum = vector_function("maximum", _maximum, lanes, lanes, lanes)
sqrt = vector_function("sqrt", _llvm("sqrt"), lanes, lanes)
floor = vector_function("floor", _llvm("floor"), lanes, lanes)
fma = vector_function("fma", _llvm("fma"), lanes, lanes, lanes, lanes)
is_scalar = vector_function("is_scalar", lambda builder: I1(width() == 1), lambda: types.boolean)
any_seed = vector_function("any_seed", any_lane, lambda: types.boolean, mask)
rarely = vector_function("rarely", _rarely, lambda: types.boolean, lambda: types.boolean)
