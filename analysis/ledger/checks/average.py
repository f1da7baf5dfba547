"""The checks `average` and `coin_blocks`: regret over instances, against a lower bound or an exact value."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.variables import variable
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, risk_of_a_check, tally
from lagbandit.analysis.parameters import is_hidden
from lagbandit.analysis.stats import samples
from lagbandit.analysis.stats.bound_estimates import with_first_seeds_regret
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.twins import is_primary

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

_mean, _target = pl.col("mean"), pl.col("target")


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Judges each learner's average. No sample can guarantee an equality, so that is at best `unrefuted`."""
    is_bound = check.check == "average"
    if is_bound:
        name, fixed = "lower bound", not parser.facts_named(check.at_least, cells.columns)
        cells = cells.with_columns(target=parser.expression(check.at_least))
    else:
        name, fixed, cells = "exact value", True, _with_exact_value(cells)
    if (cells := cells.drop_nulls("target")).is_empty():
        return Finding("not applicable", f"The {name} does not apply to these cells.")
    if (cells := cells.filter(instances_failed=0)).is_empty():
        return Finding("inconclusive", "Some instances failed, so there is no average.")
    cells = cells.filter(is_primary("learner_label", "problem_label"))
    cells = cells.with_columns(
        first=pl.col("cell").min().over("learner_label", "problem_label"), value=_target, fixed=fixed
    )
    averages = samples.over_instances(with_first_seeds_regret(sweep.with_rows(cells), sweep.finals), "first")
    risk = risk_of_a_check(sweep.about) / (2 * averages.height)
    rows = cells.select(
        "learner", "learner_label", "problem_label", "horizon", seeds="first_seeds", first="cell"
    ).join(samples.with_limits(averages, risk, 1 - 2 * risk), on="first", maintain_order="left")
    rows = rows.with_columns(mean="estimate", target="value")
    lower, upper, likely_low, likely_high = map(pl.col, ["lower", "upper", "likely_low", "likely_high"])
    too_low, reached = allowing_for_rounding(upper) < _target, allowing_for_rounding(lower) >= _target
    if is_bound:
        rows = rows.with_columns(decided(too_low, reached, likely_low >= _target), low=lower, high=upper)
    else:
        near = _target.is_between(likely_low, likely_high)
        near &= (likely_high - likely_low) / 2 <= check.within * _target
        refuted = too_low | (lower > allowing_for_rounding(_target))
        rows = rows.with_columns(
            decided(refuted, unrefuted=near),
            low=pl.when(refuted).then(lower).otherwise(likely_low),
            high=pl.when(refuted).then(upper).otherwise(likely_high),
        )
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(_mean / _target).row(0, named=True)
    measured = formatting.estimate(top["mean"], top["low"], top["high"])
    sizes = f"{measured} against {formatting.number(top['target'])}"
    text = f"The {name}: {tally(rows['outcome'], 'average')}."
    sample = f"Over {formatting.counted(top['n'], 'instance')}, {top['learner_label']} has regret {sizes}."
    return Finding(overall, f"{text} {sample}", f"regret {sizes}", rows)


def coin_blocks_regret(arms: int, horizon: int, block: int) -> float:
    """Returns the expected regret of any learner on fair coins, each held for a block with no feedback."""
    from scipy import special  # slow to import, and a refusal never needs it

    blocks = horizon // block
    return block * (blocks / 2 - float(np.sum(special.bdtrc(np.arange(blocks), blocks, 0.5) ** arms)))


def _with_exact_value(cells: pl.DataFrame) -> pl.DataFrame:
    """Returns the cells that have whole blocks and one fixed delay, with their exact regret as `target`."""
    block = variable("losses.block").fill_null(pl.col("max_delay") + 1).cast(pl.Int64)
    cells = cells.with_columns(block=block).filter(
        pl.col("delays").is_in(["fixed", "none"]),
        pl.col("horizon") % pl.col("block") == 0,
        ~is_hidden("losses.block"),
        losses="coin_blocks",
    )
    games = cells.select("arms", "horizon", "block").unique()
    exact = pl.Series("target", [coin_blocks_regret(*game) for game in games.iter_rows()], pl.Float64)
    return cells.join(games.with_columns(exact), on=games.columns, maintain_order="left")
