"""The checks `tracks`, `tight`, `outgrows` and `exponent`, on how regret grows.

No finite run can guarantee an order of growth, so these checks are at best `unrefuted`.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, tally
from lagbandit.analysis.stats.growth_verdicts import HORIZONS, closeness
from lagbandit.analysis.stats.intervals import student
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.points import AXIS_NAMES, along
from lagbandit.analysis.stats.twins import is_primary
from lagbandit.analysis.stats.warm_up import SLACK

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis

_mean, _low, _high, _slack = map(pl.col, ["mean", "low", "high", "slack"])


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Judges the slope of log regret, or of log(regret / order), against the log of `axis`."""
    fits = _over_horizons(sweep, check, cells) if axis == "horizon" else _over_axis(sweep, check, cells, axis)
    along_axis = AXIS_NAMES.get(axis, axis)
    if fits.is_empty():
        against = f" and a value of {check.of}" if check.of else ""
        return Finding(
            "inconclusive", f"Growth needs {HORIZONS} values of {along_axis}, each with a regret{against}."
        )
    slope = "slope of its gain per unit of ln T" if "increments" in fits["method"] else "slope of their ratio"
    if check.check == "exponent":
        least, most = check.near - check.within, check.near + check.within
        refuted, fitting = (_high < least) | (_low > most), (_low >= least) & (_high <= most)
        claim, measure = f"has exponent {check.near:g} ± {check.within:g}", "exponent"
        distance = (_mean - check.near).abs()
    elif check.check == "tight":
        refuted, fitting = (_high < -_slack) | (_low > _slack), (_low >= -_slack) & (_high <= _slack)
        claim, measure, distance = f"tracks {check.of} tightly", slope, _mean.abs()
    else:
        tracks, outgrows = _high <= _slack, (_low > _slack) & ~pl.col("too_short")
        refuted, fitting = (outgrows, tracks) if check.check == "tracks" else (tracks, outgrows)
        claim, measure = f"{check.check} {check.of}", slope
        distance = _mean if check.check == "tracks" else -_mean
    rows = fits.with_columns(decided(refuted & ~pl.col("too_short"), unrefuted=fitting))
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(distance).row(-1, named=True)
    who = top["learner_label"] if rows["learner_label"].n_unique() == 1 else "Regret"
    text = f"{who} {claim} over {along_axis}: {tally(rows['outcome'], 'series')}."
    if top["mean"] is None:
        return Finding(overall, f"{text} A mean regret is not positive, or does not rise.")
    fitted = formatting.estimate(top["mean"], top["low"], top["high"])
    text += f" The {measure} is {fitted} at worst." if rows.height > 1 else f" The {measure} is {fitted}."
    if overall == "inconclusive" and top["too_short"]:
        text += " The games are too short to show how regret grows."
    if top["drawn_table"]:
        text += " This is about the games that were drawn."
    if check.check == "tracks" and overall == "unrefuted":
        ways = (
            rows.select(closeness(_low, _high, _slack))
            .to_series()
            .drop_nulls()
            .value_counts()
            .sort(pl.first())
        )
        text += "".join(
            f" It tracks {way} in {formatting.counted(count, 'series')}." for way, count in ways.iter_rows()
        )
    letter = formatting.LETTERS.get(axis) or axis.rpartition(".")[2]
    brief = f"regret grows like {letter}^{top['mean']:z.2f}"
    if check.of:
        trend = {"tracks": "no faster than", "tight": "like"}.get(check.check, "faster than")
        brief = (
            f"regret grows with {letter} {trend} the formula"
            if overall == "unrefuted"
            else f"regret does not grow with {letter} as claimed"
        )
        brief += f" (regret / formula goes like {letter}^{top['mean']:z.2f})" if "ratio" in slope else ""
    return Finding(overall, text, f"{brief} for {who}" if check.where else brief)


def _over_horizons(sweep: "Analysis", check: Check, cells: pl.DataFrame) -> pl.DataFrame:
    """Returns each series' slope against T, as `scaling` has fitted it."""
    fitted = "slope" if check.of else "exponent"
    return (
        sweep.labelled_scaling.filter(pl.col("horizons") >= HORIZONS, bound=check.of or "rate")
        .join(cells, on="series", how="semi")
        .with_columns(pl.col("drawn_table") & (pl.col("instances") == 1))
        .select(
            "learner_label",
            "method",
            "slack",
            "too_short",
            "drawn_table",
            mean=fitted,
            low=f"{fitted}_low",
            high=f"{fitted}_high",
        )
    )


def _over_axis(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> pl.DataFrame:
    """Fits each slope on the largest values of `axis`, with the extreme limits that the intervals allow.

    A point's interval is over its instances if it has several, and otherwise over its seeds.
    """
    line, x, weight = ["learner_label", "problem_label"], pl.col("x"), pl.col("weight")
    stated = sweep.verdicts.filter(bound=check.of or "rate").select("cell", value="uncut")
    points = (
        along(sweep.labels, cells, axis)
        .join(stated.drop_nulls("value"), on="cell")
        .filter(x > 0, instances_failed=0)
        .filter(is_primary(*line, "x"))
    )
    regret, instances = pl.col("regret_mean"), pl.len().over(*line, "x")
    tail = (1 - sweep.about.confidence) / max(points.n_unique([*line, "x"]), 1)
    margin = (
        pl.when(instances > 1)
        .then(student(instances, tail) * regret.std().over(*line, "x") / instances.sqrt())
        .when("exact")
        .then(0.0)
        .otherwise(student(pl.col("seeds"), tail) * pl.col("regret_se"))
    )
    points = (
        points.with_columns(lower=regret - margin, upper=regret + margin)
        .group_by(*line, "x")
        .agg(
            pl.col("regret_mean", "lower", "upper", "theorem").mean()
            / (pl.col("value").mean() if check.of else 1),
            drawn_table=pl.col("drawn_table").any() & (pl.len() == 1),
        )
        .filter(x.rank(descending=True).over(line) <= HORIZONS, pl.len().over(line) >= HORIZONS)
        .with_columns(weight=x.log() - x.log().mean().over(line))
    )

    def slope(rising: str, falling: str) -> pl.Expr:
        heights = pl.when(weight > 0).then(rising).otherwise(falling).fill_null(np.nan).log()
        fitted = (weight * heights).sum() / (weight**2).sum()
        return pl.when(fitted.is_finite()).then(fitted)

    return (
        points.group_by(line)
        .agg(
            mean=slope("regret_mean", "regret_mean"),
            low=slope("lower", "upper"),
            high=slope("upper", "lower"),
            proved=slope("theorem", "theorem") <= SLACK,
            drawn_table=pl.col("drawn_table").any(),
        )
        .with_columns(method=pl.lit("ratio"), slack=SLACK)
        .with_columns(too_short=(pl.col("proved") & (_low > SLACK) & bool(check.of)).fill_null(False))
    )
