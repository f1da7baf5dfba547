"""Finds the uses of an array that could change it, in code for one lane, where all the seeds share arrays.

Those arrays are typed read-only, and Numba then refuses a plain store. It misses a store through `flat`,
`np.nditer`, a record and some of NumPy's functions. So only the uses that are known to read are allowed.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import ir as statements

SHARED_ARRAY = "It may change an array that the seeds share. Use a Table."

_READING_OPERATIONS = ("getitem", "static_getitem", "getiter", "cast", "phi", "binop")
_READING_ATTRIBUTES = ("shape", "size", "sum", "mean", "min", "max", "argmin", "argmax")
_READING_FUNCTIONS = (len, enumerate, zip, np.searchsorted, np.sum, np.interp)


def may_change_an_array(statement: statements.Stmt, typemap: Any) -> bool:
    """Returns whether the statement uses a read-only array in a way that is not known to be safe."""
    if not (isinstance(statement, statements.Assign) and isinstance(use := statement.value, statements.Expr)):
        return False
    used = (typemap[variable.name] for variable in use.list_vars())
    if not (arrays := [each for each in used if isinstance(each, types.Array) and not each.mutable]):
        return False
    if any(isinstance(each.dtype, types.Record) for each in arrays):
        return True
    if use.op == "getattr":
        return use.attr not in _READING_ATTRIBUTES
    if use.op == "call":
        callee = typemap[use.func.name]
        return not (_is_checked_too(callee) or getattr(callee, "typing_key", None) in _READING_FUNCTIONS)
    return use.op not in _READING_OPERATIONS


def _is_checked_too(callee: types.Type) -> bool:
    """Returns whether this is a method of a packed object or a `compiled` function, and not Numba's code."""
    if isinstance(callee, types.Dispatcher):
        return bool(callee.dispatcher.targetoptions.get("no_cpython_wrapper"))
    return isinstance(callee, types.BoundFunction) and hasattr(callee.this, "is_one_lane")
