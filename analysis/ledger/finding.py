"""`Finding`, the result of one check of a ledger entry, and the helpers that all the checks share."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.ledger.entries import kinds_of_checks
from lagbandit.analysis.stats.bound_estimates import risk_of_bounds
from lagbandit.analysis.stats.outcomes import counted
from lagbandit.store.schema import About

SAMPLED = ("average", "coin_blocks", "wins")  # the checks that have samples of their own
_NEVER = pl.lit(False)


class Finding(NamedTuple):
    outcome: str
    text: str
    brief: str = ""  # the text in a few words
    rows: pl.DataFrame = pl.DataFrame()  # what was judged, for the figure
    seeds_needed: Mapping[str, int] = {}  # by cell, to settle the check


def decided(violated: pl.Expr, holds: pl.Expr = _NEVER, unrefuted: pl.Expr = _NEVER) -> pl.Expr:
    """Returns each row's `outcome`: the first whose condition is true, and otherwise `inconclusive`."""
    rules = {"violated": violated, "holds": holds, "unrefuted": unrefuted, "inconclusive": pl.lit(True)}
    return pl.coalesce(pl.when(fits).then(pl.lit(name)) for name, fits in rules.items()).alias("outcome")


def risk_of_a_check(about: About) -> float:
    """Returns the chance of error allowed for one of the SAMPLED checks, which share the ledger's risk."""
    count = sum(check in SAMPLED for check in kinds_of_checks(about.ledger))
    return risk_of_bounds(about) / max(count, 1)


def tally(outcomes: pl.Series, noun: str) -> str:
    """Returns text such as `holds on 3, vacuous on 1 of 4 cells`."""
    counts = counted(outcomes)
    if len(outcomes) == 1:
        return outcomes[0]
    if len(counts) == 1:
        return f"{outcomes[0]} on all {formatting.counted(len(outcomes), noun)}"
    parts = (f"{name} on {count:,}" for name, count in counts.items())
    return f"{', '.join(parts)} of {formatting.counted(len(outcomes), noun)}"
