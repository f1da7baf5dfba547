"""Tests whether regret grows like a + b ln T, or faster.

The slope of log(regret / ln T) cannot tell. Near T = 100,000 it is 0.01 for T^0.1, and over 0.1 for a true
logarithm with a large negative a. But a logarithm gains the same for each unit of ln T, whatever a is, and
T^c gains in proportion to T^c. So the slope here is that of the log of the gain, against ln T.
"""

import polars as pl

from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import student

SLACK = 0.05  # the largest such slope that still counts as logarithmic
STRAIGHT = 0.01  # a formula whose own slope is nearer 0 than this is a logarithm
STEEPEST_FALL = -1.0  # stands for gains that vanish

_early, _late, _span = pl.col("early"), pl.col("late"), pl.col("span")


def gains(column: str) -> dict[str, pl.Expr]:
    """Returns, over a group's three horizons, the `early` and `late` gain per unit of ln T.

    `span` is the distance in ln T between the middles of those two steps.
    """
    heights, places = pl.col(column).sort_by("horizon"), pl.col("horizon").sort().log()
    steps = heights.diff() / places.diff()
    return {"early": steps.get(1), "late": steps.get(2), "span": (places.get(2) - places.get(0)) / 2}


def logarithms(points: pl.DataFrame) -> pl.Series:
    """Returns the fits whose formula is a + b ln T with b > 0, on their three `points`."""
    fits = points.filter(pl.len().over("fit") == 3).group_by("fit").agg(**gains("value"))
    return fits.filter(_early > 0, ((_late / _early).log() / _span).abs() < STRAIGHT)["fit"]


def gain_slopes(played: pl.DataFrame, finals: Finals, tail: float) -> pl.DataFrame:
    """Returns each fit's `slope` with its confidence limits.

    The sample is the instances, or else the seeds, that all three horizons have. The limits are Fieller's for
    the ratio of the two mean gains, and are null unless the early gain is clearly above 0.
    """
    several = (pl.col("instances") > 1).all().over("fit")
    seeds = played.filter(~several).unique("point", keep="first").select("fit", "horizon", "row")
    units = pl.concat(
        [
            played.filter(several).select("fit", "horizon", "regret", unit="instance"),
            seeds.join(finals.of(seeds["row"]), on="row").select(
                "fit", "horizon", "regret", unit=pl.col("seed").cast(pl.Int64)
            ),
        ]
    )
    gained = units.filter(pl.len().over("fit", "unit") == 3).group_by("fit", "unit").agg(**gains("regret"))
    reach = student(pl.col("n"), tail) ** 2 / pl.col("n")
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    fits = (
        gained.sort("fit", "unit")
        .group_by("fit")
        .agg(
            pl.col("early", "late", "span").mean(),
            n=pl.len(),
            early_variance=_early.var(),
            late_variance=_late.var(),
            covariance=pl.cov(_early, _late),
        )
        .with_columns(  # the limits are the roots of a r^2 - 2 b r + c
            a=_early**2 - reach * pl.col("early_variance"),
            b=_early * _late - reach * pl.col("covariance"),
            c=_late**2 - reach * pl.col("late_variance"),
        )
    )
    root, rises = (b**2 - a * c).clip(lower_bound=0).sqrt(), (_early > 0) & (a > 0)

    def slope(ratio: pl.Expr) -> pl.Expr:
        return (ratio.clip(lower_bound=0).log() / _span).clip(lower_bound=STEEPEST_FALL)

    return fits.select(
        "fit",
        slope=pl.when(_early > 0).then(slope(_late / _early)),
        slope_low=pl.when(rises).then(slope((b - root) / a)),
        slope_high=pl.when(rises).then(slope((b + root) / a)),
    )
