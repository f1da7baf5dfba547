"""A user's formula, such as `2*sqrt((K*T+D)*ln(K))`, as a Polars expression over the summary.

The standard library's parser reads the text into a tree, and only its arithmetic is translated.
Nothing is run as Python.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.parameters import PREFIXES
from lagbandit.errors import InputError, unknown
from lagbandit.limits import refuse_above

LENGTH = 500  # of a formula, in characters

CONSTANTS = {"e": math.e, "pi": math.pi}
VARIABLES = {
    "K": "arms",
    "T": "horizon",
    "D": "total_delay",
    "d_max": "max_delay",
    "N": "stability_span",
    **{name: name for name in ["arms", "horizon", "total_delay", "max_delay", "stability_span"]},
    **{name: name for name in ["squared_loss", "best_loss", "rate", "oracle_rate"]},
}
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
SPELLINGS = str.maketrans({"^": "**", "×": "*", "·": "*", "−": "-", "π": "pi", "η": "eta", "β": "beta"})
_HINT = "Use numbers, names, + - * / ^ and functions with brackets, and write every *, as in 2*sqrt(K*T)."


def check(formula: str, extra_names: Iterable[str] = ()) -> None:
    """Raise InputError unless `formula` is arithmetic on known names.

    `extra_names` are the parameters and tuned values, as `delays.d` (which also allows `d`) or as `eta`.
    """
    extras = {form for name in extra_names for form in (name, name.rpartition(".")[2])}
    extras |= {f"tuned.{name}" for name in extras if "." not in name}
    known = {*CONSTANTS, *VARIABLES, *extras}
    for name in names(formula):
        if name in known:
            continue
        if set(name) <= known:
            raise InputError(f"Unknown name '{name}' in '{formula}'. Did you mean '{'*'.join(name)}'?")
        recased = sorted(other for other in known if other.lower() == name.lower())
        if recased:
            raise InputError(f"Unknown name '{name}' in '{formula}'. Did you mean '{recased[0]}'?")
        raise InputError(f"In the formula '{formula}': {unknown('name', name, known)}")


def expression(formula: str) -> pl.Expr:
    """The formula's value on each row of a summary, and null where it is not a finite number."""
    value = _parse(formula, lambda name: variable(name).fill_null(math.nan))
    return pl.when(value.is_finite()).then(value).alias("value")


def names(formula: str) -> list[str]:
    """The constants, variables and parameters that the formula uses."""
    found = []

    def note(name: str) -> pl.Expr:
        found.append(name)
        return pl.lit(1.0)

    _parse(formula, note)
    return list(dict.fromkeys(found))


def variable(name: str) -> pl.Expr:
    """A name's value in a summary: null where a cell has no such number, or has two that differ."""
    if name in CONSTANTS:
        return pl.lit(CONSTANTS[name])
    if name in VARIABLES or "." in name:
        return _first(VARIABLES.get(name, name))
    owners = [_first(f"tuned.{name}", f"learner.{name}"), _first(f"losses.{name}"), _first(f"delays.{name}")]
    return pl.when(pl.min_horizontal(owners) == pl.max_horizontal(owners)).then(pl.coalesce(owners))


def _first(*columns: str) -> pl.Expr:
    """The first number in these columns, which need not exist."""
    numbers = (cs.by_name(name, require_all=False).cast(pl.Float64, strict=False) for name in columns)
    return pl.coalesce(*numbers, pl.lit(None, pl.Float64))


def _parse(formula: str, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    refuse_above(LENGTH, len(formula), "The length of a formula")
    text = " ".join(formula.translate(SPELLINGS).split())
    try:
        if stray := re.search(r"[^\w .,()+*/-]", text, re.ASCII):
            raise InputError(f"'{stray[0]}' has no meaning here. {_HINT}")
        if joined := re.search(r"\b(?>\d[\d.]*(e[+-]?\d+)?)[a-z]\w*", text, re.IGNORECASE):
            raise InputError(f"'{joined[0]}' is neither a number nor a name. {_HINT}")
        return _translate(ast.parse(text, mode="eval").body, lookup)
    except SyntaxError as error:
        raise InputError(f"Cannot read the formula '{formula}': {error.msg}. {_HINT}") from None
    except (InputError, OverflowError) as error:
        raise InputError(f"In the formula '{formula}': {error}") from None


def _translate(node: ast.expr, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return pl.lit(float(number), pl.Float64)
        case ast.Name(name):
            return lookup(name)
        case ast.Attribute(ast.Name(prefix), name) if prefix in PREFIXES.values():
            return lookup(f"{prefix}.{name}")
        case ast.UnaryOp(ast.UAdd(), operand):
            return _translate(operand, lookup)
        case ast.UnaryOp(ast.USub(), operand):
            return -_translate(operand, lookup)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_translate(left, lookup), _translate(right, lookup))
        case ast.Call(ast.Name(name), arguments, []) if name not in {*VARIABLES, *CONSTANTS}:
            return _call(name.lower(), [_translate(argument, lookup) for argument in arguments])
    raise InputError(f"'{ast.unparse(node)}' is not plain arithmetic. {_HINT}")


def _call(name: str, arguments: list[pl.Expr]) -> pl.Expr:
    match arguments:
        case [x] if name in _FUNCTIONS:
            return _FUNCTIONS[name](x)
        case [base, power] if name == "pow":
            return base**power
        case [_, _, *_] if name in _EXTREMES:
            return pl.concat_list(arguments).list.agg(_EXTREMES[name])
    takes = dict.fromkeys(_FUNCTIONS, "one argument") | dict.fromkeys(_EXTREMES, "two or more arguments")
    takes["pow"] = "two arguments"
    raise InputError(f"{name} takes {takes[name]}.") if name in takes else unknown("function", name, takes)
