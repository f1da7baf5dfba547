"""Decides whether regret tracks or outgrows an order of growth, as in docs/reference/verdicts.md."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.stats import logarithmic_growth
from lagbandit.analysis.stats.outcomes import outcome
from lagbandit.analysis.stats.summary import SERIES_NAMES
from lagbandit.analysis.stats.verdicts import ONE_DRAW
from lagbandit.analysis.stats.warm_up import SLACK

HORIZONS = 3  # slopes are fitted on this many of a series' horizons, the largest
LONGER = (4, 16, 64)  # times the largest horizon: those to add where the games are too short
ESTIMATES = [f"{name}{end}" for name in ("exponent", "slope", "constant") for end in ("", "_low", "_high")]


def judge(fits: pl.DataFrame) -> pl.DataFrame:
    """Returns the frame `Results.scaling`: each fit with its `verdict`, `reason` and `outcome`."""
    fits = fits.with_columns(pl.when(~pl.col("single_run")).then(cs.ends_with("_low", "_high")))
    low, high, slack = pl.col("slope_low"), pl.col("slope_high"), pl.col("slack")
    by_increments = pl.col("method") == "increments"
    longer = pl.concat_str((pl.col("horizon") * factor for factor in LONGER), separator=",")
    steep, proves, too_short = low > slack, pl.col("proves"), pl.col("too_short")
    proved = "The learner's theorem proves this order, so these games are too short to show it."
    undecided = "The limits of the slope lie on both sides of {}."
    rules = [  # the first that applies gives the verdict and its reason
        (pl.col("failed"), "inconclusive", "Some of its cells failed."),
        (
            pl.col("horizons") < HORIZONS,
            "inconclusive",
            f"Fewer than {HORIZONS} horizons have a regret and a value of the formula.",
        ),
        (pl.col("least_regret") <= 0, "inconclusive", "A mean regret is not positive."),
        (pl.col("least_value") <= 0, "inconclusive", "The formula is not positive."),
        (pl.col("single_run"), "inconclusive", "Every seed is one run on one drawn table. Add instances."),
        (steep & proves, "inconclusive", proved),
        (steep & too_short, "inconclusive", "The learner is still warming up: these games are too short."),
        (by_increments & (high <= slack), "tracks", "Regret grows no faster than a logarithm."),
        (by_increments & steep, "outgrows", "Regret gains more and more for each unit of ln T."),
        (pl.col("least_seeds") < 2, "inconclusive", "One seed gives no limits."),
        (by_increments & high.is_null(), "inconclusive", "Regret does not clearly rise in the first step."),
        (by_increments, "inconclusive", undecided.format(logarithmic_growth.SLACK)),
        (high.is_null(), "inconclusive", "A mean regret is positive only thanks to one seed or instance."),
        (high <= SLACK, "tracks", "Regret grows no faster than the formula."),
        (steep, "outgrows", "Regret grows faster than the formula."),
        (pl.lit(True), "inconclusive", undecided.format(SLACK)),
    ]
    return fits.select(
        *["series", *SERIES_NAMES, "first_horizon", "horizon", "horizons", "instances"],
        *["finished", "bound", "formula", "expect", "method", "slack"],
        *ESTIMATES,
        "drawn_table",
        too_short=(too_short | (steep & proves)).fill_null(False),
        horizons_to_add=pl.when(steep & (proves | too_short) & ~pl.col("failed")).then(longer),
        verdict=pl.coalesce(pl.when(applies).then(pl.lit(verdict)) for applies, verdict, _ in rules),
        reason=pl.coalesce(pl.when(applies).then(pl.lit(reason)) for applies, _, reason in rules),
    ).with_columns(
        outcome=outcome(pl.col("finished"), "outgrows"),
        reason=pl.concat_str(
            "reason",
            pl.format("Add the horizons {}.", "horizons_to_add"),
            pl.when("drawn_table", instances=1).then(pl.lit(ONE_DRAW)),
            separator=" ",
            ignore_nulls=True,
        ),
        closeness=pl.when(pl.col("verdict") == "tracks").then(closeness(low, high, slack)),
    )


def closeness(low: pl.Expr, high: pl.Expr, slack: pl.Expr | float = SLACK) -> pl.Expr:
    """Returns how closely regret tracks a formula, from the confidence limits of their ratio's slope.

    The result is null if the limits allow both answers.
    """
    return (
        pl.when(low >= -slack).then(pl.lit("tightly")).when(high < -slack).then(pl.lit("with room to spare"))
    )
