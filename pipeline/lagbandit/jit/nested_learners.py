"""Reads an attribute of a learner together with that of the learners that it holds.

This is why a wrapper that only passes calls on has the same traces as its base.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit.jit.object_type import ObjectType


def nested_attribute(learner_class: type, name: str, number: type, keep_own: str) -> Any:
    """Returns a compiled function that combines a learner's attribute with those of its nested learners.

    It takes the largest value among the nested learners, and then the smaller of that and the learner's own
    if `keep_own` is "<", or the larger if it is ">". `number` is the attribute's type, int or float.
    """
    result = types.float64 if number is float else types.int64

    def read(context: Any, builder: ir.IRBuilder, kind: ObjectType, learner: ir.Value) -> ir.Value:
        def get(attribute: str) -> ir.Value:
            return context.get_getattr(kind, attribute)(context, builder, kind, learner, attribute)

        def choose(sign: str, first: ir.Value, second: ir.Value) -> ir.Value:
            compare = builder.fcmp_ordered if result == types.float64 else builder.icmp_signed
            return builder.select(compare(sign, first, second), first, second)

        own, nested = context.cast(builder, get(name), kind.fields[name][0], result), None
        for attribute, (held, _) in kind.fields.items():
            if isinstance(held, ObjectType) and issubclass(held.cls, learner_class):
                value = read(context, builder, held, get(attribute))
                nested = value if nested is None else choose(">", value, nested)
        return own if nested is None else choose(keep_own, own, nested)

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return read(context, builder, sig.args[0], values[0])

    return intrinsic(lambda _, learner: (result(learner), emit))
