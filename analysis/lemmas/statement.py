"""Reads a lemma, such as `record.growth <= e if eta <= 1/(2*e*N)`, into Polars expressions.

The expressions are for a frame with a row for each run and checkpoint, which also has the run's facts.
"""

import ast
import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import polars as pl

from lagbandit.analysis.claims import is_inequality
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.variables import CONSTANTS, TRACED, variable, why_missing
from lagbandit.analysis.lemmas import means
from lagbandit.errors import InputError
from lagbandit.limits import refuse_above

ROUNDING = 1e-9  # of the terms on both sides, by which the smaller side may be above the larger
_HINT = "Write one inequality, such as record.drift <= 2*eta*t or mean(record.drift) <= t."


class Lemma:
    """`small <= large`, or `<` if it is `strict`, wherever the `condition` is met. These three are text.

    A lemma that was typed with >= has its sides swapped. `moving` names the side that varies more.
    """

    def __init__(self, typed: str) -> None:
        refuse_above(parser.LENGTH, len(typed), "The length of a formula")
        text, *conditions = re.split(r"\bif\b", parser.plain(typed), maxsplit=1)
        self.condition = conditions[0].strip() if conditions else ""
        try:
            self._small, self._large, self.strict = _sides(text := text.strip())
            self.small, self.large = (
                str(ast.get_source_segment(text, side)).replace("**", "^")
                for side in (self._small, self._large)
            )
            self._difference = ast.BinOp(self._small, ast.Sub(), self._large)
            self.on_mean = means.has_mean(self._difference)
            if self.on_mean:
                means.check(self._difference, self.strict, self.condition)
        except InputError as error:
            raise InputError(f"In the claim '{typed}': {error}") from None
        self.formulas = [*map(means.of_one_run, (self._small, self._large)), *means.ends(self._difference)]
        self.moving = "large" if _variation(self._large) > _variation(self._small) else "small"
        self._tested = parser.names(self.condition, test=True) if conditions else []
        self.names = list(
            dict.fromkeys([*(n for each in self.formulas for n in parser.names(each)), *self._tested])
        )

    @property
    def traced(self) -> list[str]:
        """The columns of the traces that it names, other than t."""
        return list(filter(means.is_traced, self.names))

    def check(self, extra_names: Iterable[str]) -> None:
        """Raises InputError unless every name is known. `extra_names` are as for `parser.check`."""
        known = {*extra_names, *TRACED}
        for formula in self.formulas:
            parser.check(formula, known)
        if self.condition:
            parser.check(self.condition, known, test=True)

    def columns(self) -> dict[str, pl.Expr]:
        """Returns one run's `small` and `large` side, the `slack` for rounding, and if the lemma `applies`.

        A side is NaN where it has no value. So are both, if the condition has none.
        """
        is_known = pl.all_horizontal(True, *(variable(name).is_not_nan() for name in self._tested))
        small, large = (
            pl.when(is_known).then(parser.value(side)).otherwise(math.nan) for side in self.formulas[:2]
        )
        sizes = (parser.value(means.of_one_run(term)).abs() for term in _terms(self._difference))
        slack = ROUNDING * pl.sum_horizontal(pl.when(size.is_finite()).then(size) for size in sizes)
        # A sum over t rounds that should be 0 has no size to show its rounding error, and nor has regret.
        is_sum = (large == 0) & means.is_random(self._small) | (small == 0) & means.is_random(self._large)
        is_sum |= bool({"regret", "realised_regret"} & {*self.names})
        slack += pl.when(is_sum).then(1e-12 * pl.col("t")).otherwise(0.0)
        is_met = parser.condition(self.condition) if self.condition else pl.lit(True)
        if not self.traced and "t" not in self.names:  # it is about whole runs, so only round T counts
            is_met &= pl.col("t") == pl.col("horizon")
        return {
            "small": small,
            "large": large,
            "slack": slack,
            "applies": is_met | ~is_known.fill_null(False),
        }

    def range_columns(self) -> dict[str, pl.Expr]:
        """Returns the `floor` and `ceiling` of small - large, and if a run is `outside` a given range."""
        floor, ceiling = means.range_of(self._difference)
        return {"floor": floor, "ceiling": ceiling, "outside": means.is_outside(self._difference, ROUNDING)}

    def is_broken(self) -> pl.Expr:
        """Returns whether a row that has the `columns` breaks the inequality."""
        small, large = pl.col("small"), pl.col("large")
        return has_value() & ((small > large + pl.col("slack")) | ((small == large) & self.strict))

    def closeness(self) -> pl.Expr:
        """Returns 1 plus the excess of small over large, in units of the side that varies less."""
        small, large = pl.col("small"), pl.col("large")
        unit = large if self.moving == "small" else small
        excess = (small - large) / pl.when(unit == 0).then(1.0).otherwise(unit.abs())
        return 1 + excess.fill_nan((small > large).cast(pl.Float64) - (small < large).cast(pl.Float64))

    def lacks_a_name(self) -> pl.Expr:
        """Returns whether a row's cell has no such number as one that the lemma names."""
        return pl.any_horizontal(False, *(variable(name).is_null() for name in self.names))

    def why_no_value(self) -> pl.Expr:
        """Returns, for a row that has no value, the reason."""
        missing = (pl.when(variable(name).is_null()).then(why_missing(name)) for name in self.names)
        return pl.coalesce(*missing, pl.format("It is not a number in round {} of seed {}.", "t", "seed"))


read = lru_cache(256)(Lemma)


def has_value() -> pl.Expr:
    return pl.col("small").is_not_nan() & pl.col("large").is_not_nan()


def names_in(formula: str) -> list[str]:
    """Returns the names that a bound or a lemma uses."""
    return read(formula).names if is_inequality(formula) else parser.names(formula)


def check_names(formula: str, extra_names: Iterable[str]) -> None:
    """Raises InputError unless a bound or a lemma uses only known names."""
    if is_inequality(formula):
        read(formula).check(extra_names)
    else:
        parser.check(formula, extra_names)


def _sides(text: str) -> tuple[ast.expr, ast.expr, bool]:
    """Returns the side that is said to be smaller, the other, and whether they may not be equal."""
    parser.check_characters(text, signs="<>=!")
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError as error:
        raise InputError(f"{error.msg}. {_HINT}") from None
    if re.search(r"\bE\s*[(\[]", text):
        raise InputError("write mean(x) for the expectation of x.")
    match tree:
        case ast.Compare(left, [ast.LtE() | ast.Lt() as sign], [right]):
            return left, right, isinstance(sign, ast.Lt)
        case ast.Compare(left, [ast.GtE() | ast.Gt() as sign], [right]):
            return right, left, isinstance(sign, ast.Gt)
        case ast.Compare(_, [ast.Eq()]):
            raise InputError("rounding would break an equality. Write it as abs(a - b) <= 1e-9.")
        case ast.Compare(_, [_, _, *_]) | ast.BoolOp():
            raise InputError("it has several inequalities. Make each a claim of its own.")
    raise InputError(f"it is not an inequality. {_HINT}")


def _variation(side: ast.expr) -> tuple[bool, bool]:
    """Returns whether a side differs between runs, and whether it differs between games or rounds."""
    return means.is_random(side), bool({*parser.names(means.of_one_run(side))} - CONSTANTS.keys())


def _terms(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield from (*_terms(node.left), *_terms(node.right))
    else:
        yield node
