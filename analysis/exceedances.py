"""Bounds that hold with a probability: how many runs lie above them, with exact binomial limits.

A bound holds with probability p if and only if it is at least the p-quantile of a run's regret. The limits
of that quantile are two of the runs, chosen so that they always agree with the limits of the share.
"""

import numpy as np
import polars as pl

from lagbandit.analysis.intervals import allowing_for_rounding

SHARES = ["runs_above", "share", "share_low", "share_high"]
_AGAINST_MEANS = ["pseudo", "best_per_round"]  # in these the noise of the losses is no part of regret


def exceedances(bounds: pl.DataFrame, finals: pl.DataFrame, tail: float) -> pl.DataFrame:
    """The bounds with SHARES, `seeds_needed`, and the quantile as `estimate`, `lower` and `upper`.

    Each limit is wrong with probability at most `tail`, whatever the distribution of regret.
    """
    against_means = bounds.filter(pl.col("measure").is_in(_AGAINST_MEANS))["row"].implode()
    run = pl.when(pl.col("row").is_in(against_means)).then("regret").otherwise("realised_regret")
    runs = finals.join(bounds, on="row", how="semi").group_by("row").agg(runs=run.sort())
    bounds = bounds.with_row_index("place").join(runs, on="row", maintain_order="left")
    above = (
        bounds.select("place", "runs", allowed=allowing_for_rounding(pl.col("value")))
        .explode("runs")
        .group_by("place", maintain_order=True)
        .agg((pl.col("runs") > pl.col("allowed")).sum())["runs"]
        .cast(pl.Int64)
    )
    seeds, probability = bounds["runs"].list.len().cast(pl.Int64), bounds["probability"]
    share_low, share_high = share_limits(above.to_numpy(), seeds.to_numpy(), tail)
    ranks = pl.DataFrame([seeds, probability])
    pairs = ranks.unique()
    limits = pl.DataFrame(
        [quantile_ranks(count, chance, tail) for count, chance in pairs.iter_rows()],
        schema=dict.fromkeys(["estimate", "lower", "upper"], pl.Int64),
        orient="row",
    )
    ranks = ranks.join(pairs.hstack(limits), on=pairs.columns, maintain_order="left")
    return bounds.with_columns(
        *(pl.col("runs").list.get(pl.lit(ranks[name])).alias(name) for name in limits.columns),
        runs_above=above,
        share=above / seeds,
        share_low=pl.Series(share_low, dtype=pl.Float64),
        share_high=pl.Series(share_high, dtype=pl.Float64),
        seeds_needed=(np.log(tail) / probability.log()).ceil().cast(pl.Int64),
    ).drop("place", "runs")


def share_limits(above: np.ndarray, seeds: np.ndarray | int, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's limits for the chance of a run above the bound."""
    from scipy import special  # slow to import, and a refusal never needs it

    low = np.where(above > 0, special.betaincinv(above, seeds - above + 1, tail), 0.0)
    high = np.where(above < seeds, special.betainccinv(above + 1, seeds - above, tail), 1.0)
    return low, high


def quantile_ranks(seeds: int, probability: float, tail: float) -> tuple[int, int | None, int | None]:
    """Where the quantile and its two limits lie among the sorted runs. Too few runs give no limit."""
    from scipy import special

    counts = np.arange(seeds + 1)
    too_few = int(np.sum(special.bdtr(counts, seeds, 1 - probability) <= tail))
    plausible = int(np.sum(special.bdtrc(counts - 1, seeds, 1 - probability) > tail))
    return (
        int(np.ceil(probability * seeds - 1e-9)) - 1,
        seeds - plausible if plausible <= seeds else None,
        seeds - too_few if too_few else None,
    )
