"""Compiles a method that returns a dictionary such as {"eta": self.eta}, though compiled code has none.

The method is compiled to return a tuple of the values. The names are read from its code beforehand.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core import ir as statements
from numba.core.compiler import run_frontend
from numba.core.errors import UnsupportedBytecodeError
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.typing import Signature

from lagbandit.errors import InputError
from lagbandit.jit.guards import guarded, is_built_in, mistake
from lagbandit.jit.lanes import VectorType, lanes, primitive

METHOD = "record"


@lru_cache(256)
def names_returned(method: Callable[..., Any]) -> tuple[str, ...]:
    """Returns the keys of the dictionary that the method returns, or raises InputError."""
    advice = (
        f"{method.__code__.co_filename}, line {method.__code__.co_firstlineno}: a compiled record() must "
        'return one dictionary that is written out, such as {"eta": self.eta, "pulls": self.pulls[0]}. '
        "Work out anything harder in the lines before it."
    )
    try:
        code = run_frontend(method)
    except UnsupportedBytecodeError as error:
        raise InputError(advice) from error
    for block in code.blocks.values():
        _join_entries(block)
    code._definitions = build_definitions(code.blocks)
    found = {_keys(code, dictionary) for dictionary in _returned(code)}
    is_changed = any(_is_dictionary(guard(get_definition, code, each)) for each in _operands(code))
    if is_changed or len(found) != 1 or (names := found.pop()) is None:
        raise InputError(advice)
    return names


def _join_entries(block: statements.Block) -> None:
    """Makes each written-out dictionary one expression. Python builds a long one entry by entry."""
    for dictionary in _dictionaries(block):
        for lookup, call in pairwise(list(block.find_insts(statements.Assign))):
            method = lookup.value
            if _is(method, "getattr") and (method.value, method.attr) == (dictionary.target, "__setitem__"):
                dictionary.value.items.append(tuple(call.value.args))
                block.body.remove(dictionary)
                block.body.remove(lookup)
                block.body[block.body.index(call)] = dictionary


def _operands(code: statements.FunctionIR) -> Iterator[statements.Var]:
    """Yields the variables that the code works on, and does not just rename or return."""
    for block in code.blocks.values():
        for statement in block.body:
            work = statement.value if isinstance(statement, statements.Assign) else statement
            if isinstance(work, statements.Expr | statements.Stmt) and not _is(work, "cast"):
                yield from work.list_vars()


def _returned(code: statements.FunctionIR) -> Iterator[Any]:
    """Yields the expression that each `return` gives, or None where it is not a single one."""
    for block in code.blocks.values():
        if isinstance(block.terminator, statements.Return):
            cast = guard(get_definition, code, block.terminator.value)
            yield guard(get_definition, code, cast.value)


def _is(expression: Any, operation: str) -> bool:
    return isinstance(expression, statements.Expr) and expression.op == operation


def _is_dictionary(expression: Any) -> bool:
    return _is(expression, "build_map")


def _dictionaries(block: statements.Block) -> list[statements.Assign]:
    return [each for each in block.find_insts(statements.Assign) if _is_dictionary(each.value)]


def _keys(code: statements.FunctionIR, dictionary: Any) -> tuple[Any, ...] | None:
    """Returns the keys of a dictionary, if all are constants."""
    if not _is_dictionary(dictionary):
        return None
    keys = [guard(get_definition, code, key) for key, _ in dictionary.items]
    return (
        tuple(key.value for key in keys) if all(isinstance(key, statements.Const) for key in keys) else None
    )


@register_rewrite("before-inference")
class _ReturnValues(Rewrite):
    """Turns the dictionary that a learner's `record` returns into a tuple of its values, as lanes."""

    def match(self, code: statements.FunctionIR, block: statements.Block, *_: Any) -> bool:
        is_a_learner = guarded() or is_built_in(code.func_id.func)  # and not other code that uses Numba
        if not is_a_learner or code.func_id.code.co_name != METHOD:
            return False
        self.block = block
        return bool(_dictionaries(block))

    def apply(self) -> statements.Block:
        _join_entries(self.block)
        for assignment in _dictionaries(self.block):
            values = [value for _, value in assignment.value.items]
            function = self.define(statements.Global("as_lanes", _as_lanes, assignment.loc), assignment)
            argument = self.define(statements.Expr.build_tuple(values, assignment.loc), assignment)
            assignment.value = statements.Expr.call(function, [argument], (), assignment.loc)
        return self.block

    def define(self, value: Any, before: statements.Assign) -> statements.Var:
        """Inserts an assignment of the value to a new variable, and returns that variable."""
        variable = self.block.scope.make_temp(before.loc)
        self.block.body.insert(self.block.body.index(before), statements.Assign(value, variable, before.loc))
        return variable


def _lanes_signature(values: Any) -> Signature:
    if not all(isinstance(each, types.Number | types.Boolean | VectorType) for each in values):
        raise mistake("Each value of record() must be a number or lanes. Of a Table, give one row: table[0].")
    return types.UniTuple(lanes(), len(values))(values)


def _cast_to_lanes(context: Any, builder: Any, sig: Any, given: Any) -> Any:
    pairs = zip(cgutils.unpack_tuple(builder, given[0], len(sig.args[0])), sig.args[0], strict=True)
    return context.make_tuple(
        builder, sig.return_type, [context.cast(builder, *pair, lanes()) for pair in pairs]
    )


# Turns a tuple of numbers and lanes into a tuple of lanes alone, which can be looped over.
_as_lanes = primitive("as_lanes", _lanes_signature, _cast_to_lanes, 1)
