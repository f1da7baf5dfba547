"""Translates a user's formula, such as `2*sqrt((K*T+D)*ln(K))`, into a Polars expression over the summary.

The standard library's parser reads the text into a tree, and only its arithmetic is translated. Nothing is
run as Python. `variables` says what each name means.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator

import polars as pl

from lagbandit.analysis.claims import GUARANTEES
from lagbandit.analysis.formulas import symbols, variables
from lagbandit.analysis.formulas.variables import CONSTANTS, VARIABLES, variable, why_missing
from lagbandit.analysis.parameters import PREFIXES
from lagbandit.errors import InputError, unknown
from lagbandit.limits import refuse_above

LENGTH = 500  # of a formula, in characters

_FUNCTIONS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    **{
        name: getattr(pl.Expr, name)
        for name in ["sqrt", "cbrt", "exp", "log", "log10", "abs", "ceil", "floor"]
    },
    "ln": pl.Expr.log,
    "log2": lambda x: x.log(2),
}
_EXTREMES = {"min": pl.element().nan_min(), "max": pl.element().nan_max()}
_OPERATORS: dict[type, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_COMPARISONS: dict[type, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
SPELLINGS = str.maketrans(
    {"^": "**", "×": "*", "·": "*", "−": "-", "≤": "<=", "≥": ">="}
    | {"π": "pi", "η": "eta", "β": "beta", "σ": "sigma", "Δ": "Delta", "μ": "mu", "τ": "tau"}
)
_HINT = "Use numbers, names, + - * / ^ and functions with brackets, and write every *, as in 2*sqrt(K*T)."
_TEST_HINT = "Compare with <, <=, >, >= or ==, and join with `and` or `or`, as in D <= 10*T and d_max > 0."


def check(formula: str, extra_names: Iterable[str] = (), test: bool = False) -> None:
    """Raises InputError unless `formula` is arithmetic on known names or, with `test`, a condition on them.

    `extra_names` are the parameters and tuned values, as `delays.d` (which also allows `d`) or as `eta`.
    """
    extra_names = set(extra_names)
    for name in names(formula, test):
        variables.check_name(name, formula, extra_names)


def expression(formula: str) -> pl.Expr:
    """Returns the formula's value on each row of a summary, or null where that is not a finite number."""
    found = value(formula)
    return pl.when(found.is_finite()).then(found).alias("value")


def value(formula: str) -> pl.Expr:
    """Like `expression`, but the value may be infinite, and is NaN where there is none."""
    return _parse(formula, lambda name: variable(name).fill_null(math.nan))


def why_null(formula: str) -> pl.Expr:
    """Returns, for each row, the reason to give if the formula has no value there."""
    missing = [pl.when(variable(name).is_null()).then(why_missing(name)) for name in names(formula)]
    if symbols.uses_threshold(formula):
        unshared = "S(b) and D(b) need stored delays that all seeds share, and this cell has none."
        missing.append(pl.when(pl.col("delay_values").is_null()).then(pl.lit(unshared)))
    return pl.coalesce(
        *missing, pl.lit("The formula is not a finite number on this cell, or on one of its runs.")
    )


def condition(formula: str) -> pl.Expr:
    """Returns whether a row meets a condition such as `D <= 10*T`. A row that lacks a number does not."""
    return _parse(formula, variable, test=True).fill_null(False)


def without_each_term(formula: str) -> Iterator[tuple[str, str]]:
    """Yields each term of each sum in the formula, and the formula without that term."""
    tree = _tree(formula)
    sums = [node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)]
    terms = [term for each in sums for term in (each.left, each.right) if term not in sums]
    for term in sorted(terms, key=lambda term: term.col_offset):
        yield (
            ast.unparse(term),
            ast.unparse(_TermRemover(term.col_offset, term.end_col_offset).visit(_tree(formula))),
        )


class _TermRemover(ast.NodeTransformer):
    """Removes from a tree the term of a sum that spans the given columns of the text."""

    def __init__(self, *place: int | None) -> None:
        self.place = place

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        for term, other in ((node.left, node.right), (node.right, node.left)):
            if isinstance(node.op, ast.Add) and (term.col_offset, term.end_col_offset) == self.place:
                return other
        return self.generic_visit(node)


def names(formula: str, test: bool = False) -> list[str]:
    """Returns the constants, variables and parameters that the formula uses."""
    found = []

    def note(name: str) -> pl.Expr:
        found.append(name)
        return pl.lit(1.0)

    _parse(formula, note, test)
    return list(dict.fromkeys(found))


def facts_named(formula: str, columns: Collection[str], test: bool = False) -> set[str]:
    """Returns the stored facts that the formula reads, other than K, T and S. `columns` are a summary's."""
    facts = {"total_delay"} if symbols.uses_threshold(formula) else set()
    facts.update(filter(None, (variables.fact_of(name, columns) for name in names(formula, test))))
    return facts - {"arms", "horizon", "switches"}


def _tree(formula: str) -> ast.expr:
    return ast.parse(plain(formula), mode="eval").body


def plain(formula: str) -> str:
    """Returns the formula on one line, with signs such as ^ and ≤ as Python spells them."""
    return " ".join(formula.translate(SPELLINGS).split())


def check_characters(text: str, signs: str) -> None:
    """Raises InputError if `plain` text has a sign that is neither arithmetic nor among `signs`, or a 2K."""
    if stray := re.search(rf"[^\w .,()+*/{signs}-]", text, re.ASCII):
        raise InputError(f"'{stray[0]}' has no meaning here. {_HINT}")
    if joined := re.search(r"\b(?>\d[\d.]*(e[+-]?\d+)?)[a-z]\w*", text, re.IGNORECASE):
        raise InputError(f"'{joined[0]}' is neither a number nor a name. {_HINT}")


def _parse(formula: str, lookup: Callable[[str], pl.Expr], test: bool = False) -> pl.Expr:
    """Translates a formula or, with `test`, a condition. `lookup` gives the expression for each name."""
    refuse_above(LENGTH, len(formula), "The length of a formula")
    try:
        check_characters(plain(formula), "<>=!" if test else "")
        return (_translate_condition if test else _translate)(_tree(formula), lookup)
    except SyntaxError as error:
        hint = _TEST_HINT if test else _HINT
        raise InputError(
            f"Cannot read the formula '{formula}': {error.msg.partition('. ')[0]}. {hint}"
        ) from None
    except (InputError, OverflowError) as error:
        raise InputError(f"In the formula '{formula}': {error}") from None


def _translate_condition(node: ast.expr, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    match node:
        case ast.BoolOp(word, parts):
            join = pl.all_horizontal if isinstance(word, ast.And) else pl.any_horizontal
            return join(_translate_condition(part, lookup) for part in parts)
        case ast.Compare(first, signs, others) if all(type(sign) in _COMPARISONS for sign in signs):
            sides = [_translate(side, lookup).fill_nan(None) for side in (first, *others)]
            pairs = zip(signs, sides, sides[1:], strict=False)
            return pl.all_horizontal(_COMPARISONS[type(sign)](left, right) for sign, left, right in pairs)
    raise InputError(f"'{ast.unparse(node)}' is not a comparison. {_TEST_HINT}")


def _translate(node: ast.expr, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return pl.lit(float(number), pl.Float64)
        case ast.Name(name):
            return lookup(name)
        case ast.Attribute(ast.Name(prefix), name) if prefix in (*PREFIXES.values(), *GUARANTEES, "record"):
            return lookup(f"{prefix}.{name}")
        case ast.UnaryOp(ast.UAdd(), operand):
            return _translate(operand, lookup)
        case ast.UnaryOp(ast.USub(), operand):
            return -_translate(operand, lookup)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_translate(left, lookup), _translate(right, lookup))
        case ast.Call(ast.Name("S" | "D" as name), [threshold], []):
            return symbols.at_threshold(name, _translate(threshold, lookup))
        case ast.Call(ast.Name("sum"), [term], []):
            return pl.when(lookup("Delta_max").is_not_nan()).then(_sum(term, lookup)).otherwise(math.nan)
        case ast.Call(ast.Name("quantile"), [share], []):
            quantile = symbols.delay_quantile(_translate(share, lookup))
            return pl.when(lookup("mean_delay").is_not_nan()).then(quantile).otherwise(math.nan)
        case ast.Call(ast.Name(name), arguments, []) if name not in {*VARIABLES, *CONSTANTS}:
            return _call(name.lower(), [_translate(argument, lookup) for argument in arguments])
    raise InputError(f"'{ast.unparse(node)}' is not plain arithmetic. {_HINT}")


def _sum(term: ast.expr, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    def of_an_arm(name: str) -> pl.Expr:
        return pl.col(name) if name in symbols.OF_AN_ARM else lookup(name)

    if any(isinstance(node, ast.Name) and node.id == "sum" for node in ast.walk(term)):
        raise InputError("a sum over arms cannot lie inside another.")
    return symbols.over_arms(_translate(term, of_an_arm))


def _call(name: str, arguments: list[pl.Expr]) -> pl.Expr:
    match arguments:
        case [x] if name in _FUNCTIONS:
            return _FUNCTIONS[name](x)
        case [base, power] if name == "pow":
            return base**power
        case [p, q] if name == "kl":
            return symbols.divergence(p, q)
        case [_, _, *_] if name in _EXTREMES:
            return pl.concat_list(arguments).list.agg(_EXTREMES[name])
    takes = {
        **dict.fromkeys([*_FUNCTIONS, "sum", "quantile"], "one argument"),
        **dict.fromkeys(["pow", "kl"], "two arguments"),
        **dict.fromkeys(_EXTREMES, "two or more arguments"),
    }
    raise InputError(f"{name} takes {takes[name]}.") if name in takes else unknown("function", name, takes)
