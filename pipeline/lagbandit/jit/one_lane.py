"""Calls an object's methods for one seed, from code that runs all the seeds as a vector.

`one_lane(learner, lane).learn(...)` compiles `learn` at width 1, on that seed's column of each table. The
object's ordinary numbers and arrays belong to all the seeds, so code that would change them does not compile.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_model

from lagbandit.jit.guards import mistake
from lagbandit.jit.lane_tables import TableType
from lagbandit.jit.object_type import ObjectModel, ObjectType
from lagbandit.jit.widths import at_width


class OneLaneType(ObjectType):
    """Numba's type for one lane of an object."""

    is_one_lane = True

    def __init__(self, whole: ObjectType) -> None:
        with at_width(1, of=whole.widths[1]):
            fields = [(name, _in_one_lane(kind), offset) for name, (kind, offset) in whole.fields.items()]
            super().__init__(whole.cls, whole.methods, f"one lane of {whole.name}", fields)


register_model(OneLaneType)(ObjectModel)


def _in_one_lane(attribute: types.Type) -> types.Type:
    if isinstance(attribute, ObjectType):
        return OneLaneType(attribute)
    if isinstance(attribute, types.Array):
        return attribute.copy(readonly=True)
    return TableType() if isinstance(attribute, TableType) else attribute


@intrinsic
def one_lane(_: Any, owner: Any, lane: Any) -> Any:
    """Returns one lane of an object. Only its methods may be used, and they take and return scalars."""
    if owner.is_one_lane:
        raise mistake("Code for one lane cannot reach the other lanes.")

    def emit(context: Any, builder: ir.IRBuilder, sig: Any, values: Any) -> ir.Value:
        return builder.insert_value(values[0], values[1], 1)

    return OneLaneType(owner)(owner, types.int64), emit
