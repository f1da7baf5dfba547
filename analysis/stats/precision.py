"""Chooses seeds for a `precision`: doubles those of the cells whose mean is not yet known well enough."""

import polars as pl

from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.summary import with_mean_regret
from lagbandit.store.schema import Stored

MAX_SEEDS = 4096  # for a precision, unless `max_seeds` is given
NEAR_ZERO = 0.1  # times sqrt(T): a smaller mean is measured as finely as one of this size, and no more


def more_seeds(stored: Stored, precision: float, max_seeds: int) -> dict[str, int]:
    """Returns the next number of seeds of each finished cell whose relative margin is above `precision`."""
    seeds = pl.col("seeds_wanted")
    half_width = (pl.col("regret_high") - pl.col("regret_low")) / 2
    size = pl.max_horizontal(pl.col("regret_mean").abs(), NEAR_ZERO * pl.col("horizon").sqrt())
    rough = with_mean_regret(stored, Finals.read(stored)).filter(
        pl.col("status") == "done",
        ~pl.col("exact"),
        seeds < max_seeds,
        (half_width > precision * size).fill_null(True),
    )
    return dict(rough.select("cell", (2 * seeds).clip(upper_bound=max_seeds)).iter_rows())
