"""Fills in the facts that releases 0.1.0 and 0.2.0 did not store, from what is certain about their cells."""

from math import inf

import polars as pl

from lagbandit.regret import NEVER_NEGATIVE
from lagbandit.store.schema import OF_DELAYS


def filled_in(cells: pl.DataFrame) -> pl.DataFrame:
    """`cells` has the columns of PLAN and FACTS, and `has_histogram`, which it loses."""
    old = pl.col("least_regret").is_null() & pl.col("worst_regret").is_not_null()
    measure, horizon = pl.col("measure").fill_null("best_arm"), pl.col("horizon").cast(pl.Float64)

    def has(trait: str) -> pl.Expr:
        return pl.col("traits").list.contains(trait).fill_null(False)

    # A user's own world may be random or reactive, and then its stored facts are only its first seed's.
    known = (pl.col("problem_content") == "") | pl.col("drawn_table") | (pl.col("losses") == "file")
    is_table = pl.col("measure").is_null() | ((measure == "best_arm") & known & ~has("reactive"))
    never_negative = measure.is_in(NEVER_NEGATIVE)
    limit = pl.when(has("unbounded")).then(inf).otherwise(horizon)
    is_sure = (is_table | (measure == "pseudo")) & ~has("unbounded")
    floor = pl.when(never_negative).then(0.0).when(is_sure).then(-pl.col("best_loss")).otherwise(-limit)

    delays_vary = (pl.col("measure").is_not_null() & ~pl.col("has_histogram")) | has("delays_by_arm")
    varying = (
        pl.when(delays_vary)
        .then(pl.lit([*OF_DELAYS, "best_loss", "tuning", "theorem", "sharp"]))
        .when(~is_sure)
        .then(pl.lit(["best_loss"]))
    )
    drawn = pl.col("losses").is_in(["bernoulli", "coin_blocks", "hidden_arm", "random_means"])
    drawn |= is_table & pl.col("delays").is_in(["uniform", "geometric", "pareto", "spikes"])
    return cells.with_columns(
        drawn_table=pl.when(old & drawn).then(True).otherwise("drawn_table"),
        least_regret=pl.when(old).then(floor).otherwise("least_regret"),
        worst_regret=pl.when(old & ~is_sure).then(limit).otherwise("worst_regret"),
        varying=pl.when(old).then(varying).otherwise("varying"),
    ).drop("has_histogram")
