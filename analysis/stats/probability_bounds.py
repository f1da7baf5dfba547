"""Confidence limits for a bound that holds with a probability: on the share of runs above the bound.

A bound holds with probability p if and only if it is at least the p-quantile of a run's regret. The limits
of that quantile are two of the runs, chosen so that they always agree with the limits of the share.
"""

from bisect import bisect_left
from functools import cache
from math import ceil

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lagbandit.analysis.stats import confidence_limits


def share_limits(above: ArrayLike, runs: ArrayLike, risk: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the confidence limits of the probability that a run is above the bound."""
    counts = np.stack(np.broadcast_arrays(np.subtract(runs, above), above), axis=-1)
    ones = np.ones(counts.shape[:-1])
    return confidence_limits.limits(np.broadcast_to([0, 1], counts.shape), 0 * ones, ones, risk, counts)


def quantiles(samples: pl.DataFrame, risk: float) -> pl.DataFrame:
    """Returns each sample's quantile at its `probability`, as `estimate`, `lower` and `upper`."""
    sizes = zip(samples["values"].list.len(), samples["probability"], strict=True)
    ranks = pl.DataFrame(
        [quantile_ranks(size, probability, risk) for size, probability in sizes],
        schema=dict.fromkeys(["estimate", "lower", "upper"], pl.Int64),
        orient="row",
    )
    ordered = samples["values"].list.sort()
    return pl.DataFrame([ordered.list.get(rank, null_on_oob=True).alias(rank.name) for rank in ranks])


@cache
def quantile_ranks(runs: int, probability: float, risk: float) -> tuple[int, int | None, int | None]:
    """Returns the places of the quantile and its two limits among the sorted runs. Too few give no limit."""
    if not runs:
        return 0, None, None
    counts, allowed = range(runs + 1), 1 - probability
    holding = bisect_left(counts, True, key=lambda above: bool(share_limits(above, runs, risk)[1] > allowed))
    broken = bisect_left(counts, True, key=lambda above: bool(share_limits(above, runs, risk)[0] > allowed))
    return (
        ceil(probability * runs - 1e-9) - 1,
        runs - broken if broken <= runs else None,
        runs - holding if holding else None,
    )
