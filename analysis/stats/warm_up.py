"""Decides whether a series' games are too short to show how its regret grows.

Every learner's regret is linear at first. Over such horizons it grows faster than an order that it tracks
later, so a steep slope alone does not show that the order is wrong.
"""

from math import log

import polars as pl

from lagbandit.analysis.stats import logarithmic_growth
from lagbandit.analysis.stats.stated_bounds import ORDER_VALUES

SLACK = 0.1  # the largest slope of log(regret / formula) that still tracks
LOOK_AHEAD = log(1000)  # a falling slope is followed to games this many times longer, in logs
NEAR_UNIFORM = 0.5  # regret above this share of uniform play's is still near it
LEAVING = 0.001  # a fall in regret, as a share of uniform play's, that is more than rounding

# What is known to grow at least as fast as regret: the learner's theorem, and the orders that it proves.
CEILINGS = ["theorem", *(f"proved {name}" for name in ORDER_VALUES)]


def flags(points: pl.DataFrame, logarithms: pl.Series) -> pl.DataFrame:
    """Returns, for each fit of three `points`, whether a theorem `proves` its order and if it is `too_short`.

    `logarithms` are the fits whose formula is a + b ln T.
    """
    regret, value, uniform = pl.col("regret"), pl.col("value"), pl.col("uniform_regret")

    def stays_within(name: str) -> pl.Expr:
        early, late, span = logarithmic_growth.gains(name).values()
        by_gains = late <= early.clip(lower_bound=0) * (logarithmic_growth.SLACK * span).exp()
        by_ratio = _slope(pl.col(name) / value, 0, 2) <= SLACK
        return pl.when(pl.col("fit").first().is_in(logarithms)).then(by_gains).otherwise(by_ratio)

    # The theorem promises less than linear regret, but does not yet promise less than uniform play has.
    promised_later = (_slope(pl.col("theorem") / uniform, 0, 2) < -SLACK) & (
        _at(pl.col("theorem") / uniform, 2) >= 1
    )

    # Regret is still near that of uniform play, and moves away from it faster and faster.
    share = regret / uniform
    leaving = (_at(share, 2) > NEAR_UNIFORM) & (_at(share, 2) < (1 - LEAVING) * _at(share, 1))
    leaving &= _slope(share, 1, 2) < _slope(share, 0, 1)

    # The slope of regret falls quickly enough to remove the excess over the formula's.
    span = (_at(pl.col("horizon").log(), 2) - _at(pl.col("horizon").log(), 0)) / 2
    fall = (_slope(regret, 0, 1) - _slope(regret, 1, 2)) / span * LOOK_AHEAD
    bending = fall > pl.max_horizontal(_slope(regret / value, 1, 2) - SLACK, SLACK)

    return (
        points.filter(
            pl.len().over("fit") == 3, (regret > 0).all().over("fit"), (value > 0).all().over("fit")
        )
        .with_columns(pl.when(uniform > 0).then(uniform).alias("uniform_regret"))
        .group_by("fit")
        .agg(
            proves=pl.any_horizontal(map(stays_within, CEILINGS)).first().fill_null(False),
            too_short=pl.any_horizontal(promised_later, leaving, bending).first().fill_null(False),
        )
    )


def _at(height: pl.Expr, place: int) -> pl.Expr:
    """Returns the height at a fit's first (0), second (1) or third (2) horizon."""
    return height.sort_by("horizon").get(place)


def _slope(height: pl.Expr, first: int, last: int) -> pl.Expr:
    """Returns the slope on log-log axes between two of a fit's horizons."""
    horizon = pl.col("horizon")
    rise = (_at(height, last) / _at(height, first)).log().fill_nan(None)
    return rise / (_at(horizon, last) / _at(horizon, first)).log()
