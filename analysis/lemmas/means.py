"""`mean(x)` and `mean(x, low, high)` in a lemma: the expectation of x, which may be given a range.

Means may only be added, or multiplied by numbers. So the difference of the two sides is itself the mean of
one number for each run, and its range follows from those of the parts.
"""

import ast
from copy import deepcopy
from math import inf

import polars as pl

from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.variables import TRACED
from lagbandit.cell import RECORD
from lagbandit.errors import InputError

Range = tuple[pl.Expr, pl.Expr]
_INFINITIES = {"inf": inf, "+inf": inf, "-inf": -inf}


def has_mean(node: ast.AST) -> bool:
    return bool(_means(node))


def check(difference: ast.expr, strict: bool, condition: str) -> None:
    """Raises InputError unless a lemma with these parts can be judged on the mean."""
    if strict:
        raise InputError("no sample can tell < from <= for a mean. Write <= or >=.")
    if condition and any(map(is_traced, parser.names(condition, test=True))):
        raise InputError("the condition of a claim on a mean may name t, but nothing else from the traces.")
    _check_linear(difference)


def of_one_run(node: ast.expr) -> str:
    """Returns the formula with each mean replaced by what it is the mean of."""
    return ast.unparse(_WithoutMeans().visit(deepcopy(node)))


def ends(node: ast.expr) -> list[str]:
    """Returns the formulas at the finite ends of all the ranges that are given."""
    written = (ast.unparse(end) for mean in _means(node) for end in mean.args[1:])
    return [end for end in written if end not in _INFINITIES]


def range_of(node: ast.expr) -> Range:
    """Returns the least and the most that one run's value can be. An end that is not known is infinite."""
    low, high = _range(node)
    return low.fill_nan(-inf).fill_null(-inf), high.fill_nan(inf).fill_null(inf)


def is_outside(node: ast.expr, rounding: float) -> pl.Expr:
    """Returns whether a run's value leaves a range that is given for it."""
    tests = [pl.lit(False)]
    for x, low, high in (map(_value, mean.args) for mean in _means(node) if len(mean.args) == 3):
        tests.append((x < low - rounding * low.abs()) | (x > high + rounding * high.abs()))
    return pl.any_horizontal(tests)


class _WithoutMeans(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node.args[0] if _is_mean(node) else self.generic_visit(node)


def _is_mean(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "mean"


def _means(node: ast.AST) -> list[ast.Call]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Call) and _is_mean(each)]


def is_traced(name: str) -> bool:
    """Returns whether a name is a column of the traces, other than t."""
    return name.startswith(RECORD) or (name in TRACED and name != "t")


def is_random(node: ast.expr) -> bool:
    """Returns whether a formula has a mean, or names a number that each run has its own of."""
    names = (ast.unparse(each) for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
    return has_mean(node) or any(map(is_traced, names))


def _check_linear(node: ast.expr) -> None:
    match node:
        case _ if not is_random(node):
            pass
        case ast.Call(_, arguments, keywords) if _is_mean(node):
            if keywords or len(arguments) not in (1, 3) or any(map(has_mean, arguments)):
                raise InputError("write mean(x), or mean(x, low, high) if x always lies between the two.")
            if any(map(is_random, arguments[1:])):
                raise InputError("a mean's range must be known before play. It may name t.")
        case ast.UnaryOp(_, operand):
            _check_linear(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            _check_linear(left)
            _check_linear(right)
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) if not is_random(right):
            _check_linear(left)
        case ast.BinOp(left, ast.Mult(), right) if not is_random(left):
            _check_linear(right)
        case _ if has_mean(node):
            raise InputError(f"means can be added and scaled, but '{ast.unparse(node)}' does more than that.")
        case _:
            raise InputError(f"'{ast.unparse(node)}' differs between runs, so it belongs inside a mean too.")


def _range(node: ast.expr) -> Range:
    match node:
        case _ if not is_random(node):
            return _value(node), _value(node)
        case ast.Call(_, [_, low, high]) if _is_mean(node):
            return _value(low), _value(high)
        case ast.Call(_, [x]) if _is_mean(node):
            return _range(x)
        case ast.Name("regret"):
            return _range_of_regret()
        case ast.Name("best_arm_probability"):
            return pl.lit(0.0), pl.lit(1.0)
        case ast.UnaryOp(sign, operand):
            return _scaled(_range(operand), pl.lit(-1.0 if isinstance(sign, ast.USub) else 1.0))
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            first, second = _range(left), _range(right if isinstance(sign, ast.Add) else _negated(right))
            return first[0] + second[0], first[1] + second[1]
        case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right) if not is_random(right):
            return _scaled(_range(left), _value(right) if isinstance(sign, ast.Mult) else 1 / _value(right))
        case ast.BinOp(left, ast.Mult(), right) if not is_random(left):
            return _scaled(_range(right), _value(left))
    return pl.lit(-inf), pl.lit(inf)


def _negated(node: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.USub(), node)


def _scaled(ends: Range, factor: pl.Expr) -> Range:
    both = pl.concat_list(*ends) * factor  # a list, since copies of the ends would multiply at every level
    return both.list.agg(pl.element().nan_min()), both.list.agg(pl.element().nan_max())


def _range_of_regret() -> Range:
    """Returns the cell's own range at T. Before that, a round adds at most 1, or at most the largest gap."""
    t, horizon, least, worst = map(pl.col, ["t", "horizon", "least_regret", "worst_regret"])
    most = t * pl.max_horizontal(1.0, worst / horizon, -least / horizon)
    at_end = pl.when(t == horizon)
    return at_end.then(least).otherwise(-most), at_end.then(worst).otherwise(most)


def _value(node: ast.expr) -> pl.Expr:
    text = ast.unparse(node)
    return pl.lit(_INFINITIES[text]) if text in _INFINITIES else parser.value(text)
