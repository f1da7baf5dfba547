"""A user's formula, such as `2*sqrt((K*T+D)*ln(K))`, as a Polars expression over the summary.

The standard library's parser reads the text into a tree, and only its arithmetic is translated.
Nothing is run as Python.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.formulas import symbols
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
    **{name: name for name in ["squared_loss", "best_loss", "worst_regret", "rate", "oracle_rate"]},
}
# A parameter of the same name comes first, where a cell has one.
SYMBOLS = {"sigma_max": "max_outstanding", "Q": "skipping_cost", "theorem": "theorem", "sharp": "sharp"}
SYMBOLS |= {"mean_delay": "mean_delay", "window": "window", "tau": "reported_share"}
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
    """Raise InputError unless `formula` is arithmetic on known names, or with `test` compares such.

    `extra_names` are the parameters and tuned values, as `delays.d` (which also allows `d`) or as `eta`.
    """
    extras = {form for name in extra_names for form in (name, name.rpartition(".")[2])}
    extras |= {f"tuned.{name}" for name in extras if "." not in name}
    known = {*CONSTANTS, *VARIABLES, *SYMBOLS, *symbols.OF_GAPS, *symbols.TERM_NAMES, *extras}
    for name in names(formula, test):
        if name in known:
            continue
        if name in symbols.OF_AN_ARM:
            raise InputError(
                f"In the formula '{formula}': {name} is one arm's, so it belongs inside a sum, as in "
                "sum(ln(T)/Delta). Outside one, use Delta_min, Delta_max or mu_star."
            )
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


def why_null(formula: str) -> pl.Expr:
    """For each row, why the formula would have no value there."""

    def lacking(name: str) -> str:
        if name in symbols.OF_GAPS or name == "mean_delay":
            return "Gaps and the law of the delays are known only in a stochastic world, such as losses=iid."
        return f"This cell has no number called {name}, or has two that differ."

    missing = [pl.when(variable(name).is_null()).then(pl.lit(lacking(name))) for name in names(formula)]
    if symbols.uses_threshold(formula):
        unshared = "S(b) and D(b) need stored delays that all seeds share, and this cell has none."
        missing.append(pl.when(pl.col("delay_values").is_null()).then(pl.lit(unshared)))
    return pl.coalesce(
        *missing, pl.lit("The formula is not a finite number on this cell, or on one of its runs.")
    )


def condition(formula: str) -> pl.Expr:
    """Whether a row meets a formula such as `D <= 10*T and d_max > 0`. It does not if it lacks a number."""
    return _parse(formula, variable, test=True).fill_null(False)


def without_each_term(formula: str) -> Iterator[tuple[str, str]]:
    """Each term of each sum in the formula, and the formula without it."""
    tree = _tree(formula)
    sums = [node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)]
    terms = [term for each in sums for term in (each.left, each.right) if term not in sums]
    for term in sorted(terms, key=lambda term: term.col_offset):
        yield (
            ast.unparse(term),
            ast.unparse(_Without(term.col_offset, term.end_col_offset).visit(_tree(formula))),
        )


class _Without(ast.NodeTransformer):
    def __init__(self, *place: int | None) -> None:
        self.place = place

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        for term, other in ((node.left, node.right), (node.right, node.left)):
            if isinstance(node.op, ast.Add) and (term.col_offset, term.end_col_offset) == self.place:
                return other
        return self.generic_visit(node)


def names(formula: str, test: bool = False) -> list[str]:
    """The constants, variables and parameters that the formula uses."""
    found = []

    def note(name: str) -> pl.Expr:
        found.append(name)
        return pl.lit(1.0)

    _parse(formula, note, test)
    return list(dict.fromkeys(found))


def facts_named(formula: str, columns: Collection[str]) -> set[str]:
    """The stored facts that the formula reads, beyond K, T and the parameters. `columns` are a summary's."""
    facts = {"total_delay"} if symbols.uses_threshold(formula) else set()
    for name in names(formula):
        if name.startswith("tuned.") or f"tuned.{name}" in columns:
            facts.add("tuning")
        elif name in symbols.OF_GAPS:
            facts.add("gaps")
        elif fact := (VARIABLES | SYMBOLS).get(name.partition(".")[0]):
            facts.add(fact)
    return facts - {"arms", "horizon"}


def variable(name: str) -> pl.Expr:
    """A name's value in a summary: null where a cell has no such number, or has two that differ."""
    if name in CONSTANTS:
        return pl.lit(CONSTANTS[name])
    if VARIABLES.get(name) == "total_delay":
        return _first("expected_total_delay", "total_delay")
    if name in VARIABLES or "." in name:
        return _first(VARIABLES.get(name, name))
    owners = [_first(f"tuned.{name}", f"learner.{name}"), _first(f"losses.{name}"), _first(f"delays.{name}")]
    owned = pl.when(pl.min_horizontal(owners) == pl.max_horizontal(owners)).then(pl.coalesce(owners))
    if name in symbols.OF_GAPS:
        return owned.fill_null(symbols.OF_GAPS[name])
    return owned.fill_null(_first(SYMBOLS[name])) if name in SYMBOLS else owned


def _first(*columns: str) -> pl.Expr:
    """The first number in these columns, which need not exist."""
    numbers = (cs.by_name(name, require_all=False).cast(pl.Float64, strict=False) for name in columns)
    return pl.coalesce(*numbers, pl.lit(None, pl.Float64))


def _tree(formula: str) -> ast.expr:
    return ast.parse(_plain(formula), mode="eval").body


def _plain(formula: str) -> str:
    return " ".join(formula.translate(SPELLINGS).split())


def _parse(formula: str, lookup: Callable[[str], pl.Expr], test: bool = False) -> pl.Expr:
    refuse_above(LENGTH, len(formula), "The length of a formula")
    text, signs = _plain(formula), "<>=!" if test else ""
    try:
        if stray := re.search(rf"[^\w .,()+*/{signs}-]", text, re.ASCII):
            raise InputError(f"'{stray[0]}' has no meaning here. {_HINT}")
        if joined := re.search(r"\b(?>\d[\d.]*(e[+-]?\d+)?)[a-z]\w*", text, re.IGNORECASE):
            raise InputError(f"'{joined[0]}' is neither a number nor a name. {_HINT}")
        return (_test if test else _translate)(_tree(formula), lookup)
    except SyntaxError as error:
        hint = _TEST_HINT if test else _HINT
        raise InputError(f"Cannot read the formula '{formula}': {error.msg}. {hint}") from None
    except (InputError, OverflowError) as error:
        raise InputError(f"In the formula '{formula}': {error}") from None


def _test(node: ast.expr, lookup: Callable[[str], pl.Expr]) -> pl.Expr:
    match node:
        case ast.BoolOp(word, parts):
            join = pl.all_horizontal if isinstance(word, ast.And) else pl.any_horizontal
            return join(_test(part, lookup) for part in parts)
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
        case ast.Attribute(ast.Name(prefix), name) if prefix in (*PREFIXES.values(), "theorem", "sharp"):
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
