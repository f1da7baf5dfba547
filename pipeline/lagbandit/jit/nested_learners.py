"""Reads an attribute of a learner together with that of the learners that it holds.

This is why a wrapper that only passes calls on has the same traces as its base.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit.jit.lanes import lanes
from lagbandit.jit.object_type import LANES, ObjectType


def nested_attribute(learner_class: type, name: str, number: type, keep_own: str) -> Any:
    """Returns a compiled function that combines a learner's attribute with those of its nested learners.

    It takes the largest value among the nested learners, and then the smaller of that and the learner's own
    if `keep_own` is "<", or the larger if it is ">". `number` is the attribute's type, int or float.
    A float may be `Lanes`, and then so is the result.
    """

    def learners(kind: ObjectType) -> dict[str, ObjectType]:
        held = {attribute: each for attribute, (each, _) in kind.fields.items()}
        return {
            attribute: each
            for attribute, each in held.items()
            if isinstance(each, ObjectType) and issubclass(each.cls, learner_class)
        }

    def has_lanes(kind: ObjectType) -> bool:
        return kind.fields[name][0] == LANES or any(map(has_lanes, learners(kind).values()))

    def read(context: Any, builder: ir.IRBuilder, result: Any, kind: ObjectType, learner: Any) -> ir.Value:
        def get(attribute: str) -> ir.Value:
            return context.get_getattr(kind, attribute)(context, builder, kind, learner, attribute)

        def choose(sign: str, first: ir.Value, second: ir.Value) -> ir.Value:
            compare = builder.fcmp_ordered if number is float else builder.icmp_signed
            return builder.select(compare(sign, first, second), first, second)

        own_type = lanes() if kind.fields[name][0] == LANES else kind.fields[name][0]
        own, nested = context.cast(builder, get(name), own_type, result), None
        for attribute, held in learners(kind).items():
            value = read(context, builder, result, held, get(attribute))
            nested = value if nested is None else choose(">", value, nested)
        return own if nested is None else choose(keep_own, own, nested)

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return read(context, builder, sig.return_type, sig.args[0], values[0])

    def result_for(learner: ObjectType) -> types.Type:
        return types.int64 if number is int else lanes() if has_lanes(learner) else types.float64

    return intrinsic(lambda _, learner: (result_for(learner)(learner), emit))
