"""What the loop reads from a learner, allowing for the learners that it holds as attributes.

So a wrapper that only passes calls on has the traces of its base.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lagbandit.engine.learner import Learner
from lagbandit.engine.objects import ObjectType


def _combined(name: str, result: types.Type, keep_own: str) -> Any:
    """The attribute of a learner or, unless `own <keep_own> theirs`, the largest of those that it holds."""

    def read(context: Any, builder: ir.IRBuilder, kind: ObjectType, learner: ir.Value) -> ir.Value:
        def get(attribute: str) -> ir.Value:
            return context.get_getattr(kind, attribute)(context, builder, kind, learner, attribute)

        def choose(sign: str, first: ir.Value, second: ir.Value) -> ir.Value:
            compare = builder.fcmp_ordered if result == types.float64 else builder.icmp_signed
            return builder.select(compare(sign, first, second), first, second)

        own, theirs = context.cast(builder, get(name), kind.fields[name][0], result), None
        for attribute, (held, _) in kind.fields.items():
            if isinstance(held, ObjectType) and issubclass(held.cls, Learner):
                its = read(context, builder, held, get(attribute))
                theirs = its if theirs is None else choose(">", its, theirs)
        return own if theirs is None else choose(keep_own, own, theirs)

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return read(context, builder, sig.args[0], values[0])

    return intrinsic(lambda _, learner: (result(learner), emit))


patience_of = _combined("patience", types.float64, "<")  # it waits no longer than its most patient
skipped_by = _combined("skipped", types.int64, ">")
restarts_of = _combined("restarts", types.int64, ">")
