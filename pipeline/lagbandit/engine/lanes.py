"""Numbers with one value for each seed, for compiled learners. Code that uses them reads as scalar code.

Losses and delays are the same for every seed, so control flow is too, and a group of `WIDTH` seeds runs as
one vector. Every operation here is exactly rounded and acts on each lane alone, so a seed's result depends
neither on its neighbours nor on the processor. That is why there is no fast-math and no call to libm.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, njit, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

FEATURES = (
    config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
)
# Several hardware vectors, so that their latencies overlap, but not so many that registers run out.
WIDTH = 32 if "+avx512f" in FEATURES else 16 if "+avx2" in FEATURES else 8

I32, I64 = ir.IntType(32), ir.IntType(64)
FLOATS, INTS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(I64, WIDTH)
BITS = ir.VectorType(ir.IntType(1), WIDTH)

Vector = Any  # in annotations: a number for each seed, inside compiled code
Emit = Callable[..., ir.Value]


def compiled(function: Callable[..., Any]) -> Any:
    """Make `function` callable from a compiled learner's methods. It cannot allocate arrays."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(function, forceinline=True, error_model="numpy", _nrt=False, **wrappers)


class VectorType(types.Type):
    def __init__(self, name: str, llvm: ir.Type) -> None:
        super().__init__(name)
        self.llvm = llvm

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self == LANES and isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        return Conversion.safe if self.unify(context, other) else None


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


LANES, MASK = VectorType("lanes", FLOATS), VectorType("mask", BITS)


def broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    vector = ir.VectorType(value.type, WIDTH)
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(I32, WIDTH), [0] * WIDTH))


@lower_cast(types.Number, LANES)
def _spread(context: Any, builder: ir.IRBuilder, source: types.Type, _: Any, value: ir.Value) -> ir.Value:
    return broadcast(builder, context.cast(builder, value, source, types.float64))


def _llvm(name: str) -> Emit:
    def emit(builder: ir.IRBuilder, *args: ir.Value) -> ir.Value:
        kind = ir.FunctionType(FLOATS, [FLOATS] * len(args))
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), args
        )

    return emit


def _compare(sign: str) -> Emit:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def ints(value: int) -> ir.Constant:
    return ir.Constant(INTS, [value if value < 2**63 else value - 2**64] * WIDTH)


def define_operator(name: Any, lower: Any, result: types.Type, *operands: types.Type) -> None:
    """Teach Numba an operator. A scalar operand stands for the same number in every lane."""

    class Template(AbstractTemplate):
        key = name

        def generic(self, args: tuple[types.Type, ...], _: Any) -> Any:
            return signature(result, *operands) if operands[0] in args else None

    infer_global(name, types.Function(Template))
    lower_builtin(name, *operands)(lower)


def _operator(name: Any, emit: Emit, result: VectorType, *operands: VectorType) -> None:
    define_operator(name, lambda context, builder, sig, values: emit(builder, *values), result, *operands)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _form in (_name, f"i{_name}"):
        _operator(getattr(operator, _form), getattr(ir.IRBuilder, _emit), LANES, LANES, LANES)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _operator(getattr(operator, _name), _compare(_sign), MASK, LANES, LANES)
_operator(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), MASK, LANES, LANES)
_operator(operator.neg, ir.IRBuilder.fneg, LANES, LANES)
_operator(abs, _llvm("fabs"), LANES, LANES)
_operator(operator.and_, ir.IRBuilder.and_, MASK, MASK, MASK)
_operator(operator.or_, ir.IRBuilder.or_, MASK, MASK, MASK)
_operator(operator.invert, ir.IRBuilder.not_, MASK, MASK)


def vector_function(emit: Emit, result: types.Type, *operands: types.Type) -> Any:
    typed = result(*operands), lambda context, builder, sig, values: emit(builder, *values)
    return intrinsic((lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed)[len(operands) - 1])


def any_lane(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


splat = vector_function(lambda builder, x: x, LANES, LANES)
where = vector_function(ir.IRBuilder.select, LANES, MASK, LANES, LANES)
minimum = vector_function(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y), LANES, LANES, LANES)
maximum = vector_function(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y), LANES, LANES, LANES)
sqrt = vector_function(_llvm("sqrt"), LANES, LANES)
fma = vector_function(_llvm("fma"), LANES, LANES, LANES, LANES)
any_seed = vector_function(any_lane, types.boolean, MASK)
