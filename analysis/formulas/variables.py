"""What each name in a formula means: a constant, a fact of the game, a built-in symbol or a parameter."""

import math
from collections.abc import Collection

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.formatting import LETTERS
from lagbandit.analysis.formulas import symbols
from lagbandit.analysis.parameters import is_hidden
from lagbandit.cell import RECORD, records_among
from lagbandit.errors import InputError, unknown
from lagbandit.store.schema import TRACES

CONSTANTS = {"e": math.e, "pi": math.pi}
# Names and their columns. These names keep their meaning, whatever parameters a cell has.
VARIABLES = {letter: column for column, letter in LETTERS.items()} | {
    name: name for name in [*LETTERS, "squared_loss", "best_loss", "worst_regret", "rate", "oracle_rate"]
}
VARIABLES["comparator_switches"] = "switches"
# More names and their columns. A formula may not use one of these if a parameter has the same name.
SYMBOLS = {"sigma_max": "max_outstanding", "Q": "skipping_cost", "theorem": "theorem", "sharp": "sharp"}
SYMBOLS |= {"mean_delay": "mean_delay", "window": "window", "tau": "reported_share"}
# The columns of the traces, which only a lemma may name.
TRACED = [name for name in TRACES if name not in ("cell", "seed", "horizon")]
# Built-in parameters that are named after a symbol because they stand for the same quantity.
_SAME_AS_SYMBOL = {"losses.window", "learner.mean_delay", "tuned.mean_delay"}
_NO_RECORDS = (
    "no learner here records anything. It needs a method record(self), with no other argument, that returns "
    "a dictionary. The wrappers bold and qpm_d do not pass on their base's."
)


def check_name(name: str, formula: str, parameters: Collection[str]) -> None:
    """Raises InputError unless `name` has exactly one meaning. `parameters` are such as `delays.d`."""
    records = records_among(parameters)  # which go by their full names alone
    if name in SYMBOLS or name in symbols.OF_GAPS:
        clashes = sorted(
            each for each in {*parameters} - {*records} - _SAME_AS_SYMBOL if each.endswith(f".{name}")
        )
        if clashes:
            raise InputError(
                f"In the formula '{formula}': {name} is both a built-in symbol and a parameter. "
                f"Write {clashes[0]} for the parameter, or rename the parameter to use the symbol."
            )
    if name in records:
        return
    if name.startswith(RECORD):
        raise InputError(
            f"In the formula '{formula}': {unknown('name', name, records) if records else _NO_RECORDS}"
        )
    forms = {form for each in {*parameters} - {*records} for form in (each, each.rpartition(".")[2])}
    forms |= {f"tuned.{form}" for form in forms if "." not in form}
    known = {"switches", *CONSTANTS, *VARIABLES, *SYMBOLS, *symbols.OF_GAPS, *symbols.TERM_NAMES, *forms}
    if name in known:
        return
    if RECORD + name in records:
        raise InputError(f"Unknown name '{name}' in '{formula}'. Did you mean '{RECORD}{name}'?")
    if name in symbols.OF_AN_ARM:
        raise InputError(
            f"In the formula '{formula}': {name} is one arm's, so it belongs inside a sum, as in "
            "sum(ln(T)/Delta). Outside one, use Delta_min, Delta_max or mu_star."
        )
    if set(name) <= known:
        raise InputError(f"Unknown name '{name}' in '{formula}'. Did you mean '{'*'.join(name)}'?")
    if recased := sorted(other for other in known if other.lower() == name.lower()):
        raise InputError(f"Unknown name '{name}' in '{formula}'. Did you mean '{recased[0]}'?")
    raise InputError(f"In the formula '{formula}': {unknown('name', name, known)}")


def variable(name: str) -> pl.Expr:
    """Returns a name's value in a summary: null where a cell has no such number, or has two that differ."""
    if name in CONSTANTS:
        return pl.lit(CONSTANTS[name])
    if VARIABLES.get(name) == "total_delay":
        return _first("expected_total_delay", "total_delay")
    if name in VARIABLES or "." in name:
        return _first(VARIABLES.get(name, name))
    values = [_first(f"tuned.{name}", f"learner.{name}"), _first(f"losses.{name}"), _first(f"delays.{name}")]
    if name in symbols.OF_GAPS:
        values.append(symbols.OF_GAPS[name])
    elif name == "window":  # the stored fact is cut to T, and the parameter is not
        values.append(_first("losses.window", "window"))
    elif name == "switches":  # where the key is not set, a parameter may have the name to itself
        is_meant = (_first(name) > 0) | pl.coalesce(values).is_null()
        values.append(pl.when(is_meant).then(_first(name)))
    elif name in TRACED:
        values.append(_first(name))
    elif name in SYMBOLS:
        values.append(_first(SYMBOLS[name]))
    agree = pl.min_horizontal(values) == pl.max_horizontal(values)
    return pl.when(agree & ~_is_hidden(name)).then(pl.coalesce(values))


def _is_hidden(name: str) -> pl.Expr:
    """Returns whether the name may mean a parameter from the environment, with no tuned value to stand in."""
    if "." in name:
        return is_hidden(name)
    untuned = is_hidden(f"learner.{name}") & _first(f"tuned.{name}").is_null()
    return untuned | is_hidden(f"losses.{name}") | is_hidden(f"delays.{name}")


def why_missing(name: str) -> pl.Expr:
    """Returns the reason to give where `variable(name)` is null."""
    reason = (
        pl.when(_is_hidden(name))
        .then(pl.lit(f"{name} comes from the environment, so its value is not stored."))
        .otherwise(pl.lit(f"This cell has no number called {name}, or has two that differ."))
    )
    if name == "max_growth":
        return pl.lit("max_growth is measured only with audit=true.")
    if name.startswith(RECORD):
        return pl.lit(f"This learner does not record {name.removeprefix(RECORD)}.")
    if name not in symbols.OF_GAPS and name != "mean_delay":
        return reason
    no_laws = "Gaps and the law of the delays are known only in a stochastic world, such as losses=iid."
    return pl.when(symbols.OF_GAPS.get(name, _first(name)).is_null()).then(pl.lit(no_laws)).otherwise(reason)


def fact_of(name: str, columns: Collection[str]) -> str | None:
    """Returns the stored fact that a name reads, if any. `columns` are a summary's."""
    if name.startswith("tuned.") or f"tuned.{name}" in columns:
        return "tuning"
    if name.startswith(RECORD):
        return name
    if name in symbols.OF_GAPS:
        return "gaps"
    return (VARIABLES | SYMBOLS).get(name.partition(".")[0])


def _first(*columns: str) -> pl.Expr:
    """Returns the first number in these columns, which need not exist."""
    numbers = (cs.by_name(name, require_all=False).cast(pl.Float64, strict=False) for name in columns)
    return pl.coalesce(*numbers, pl.lit(None, pl.Float64))
