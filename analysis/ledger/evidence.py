"""What each kind of check finds on an entry's cells."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lagbandit.analysis import conjectures, words
from lagbandit.analysis.intervals import student
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.named import Named
from lagbandit.analysis.outcomes import OUTCOMES, worst
from lagbandit.analysis.points import AXIS_NAMES, along, averaged
from lagbandit.analysis.scaling import HORIZONS, SLACK, closeness

_mean, _low, _high, _target, _slack = map(pl.col, ["mean", "low", "high", "target", "slack"])


class Finding(NamedTuple):
    outcome: str
    text: str
    brief: str = ""  # in a few words
    rows: pl.DataFrame = pl.DataFrame()  # what was judged, for the figure


def find(sweep: Named, check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    match check.check:
        case "bound":
            return _bound(sweep, check, cells)
        case "inequality":
            return _inequality(check, cells)
        case "average" | "coin_blocks":
            return _average(sweep, check, cells)
        case "published":
            return _published(sweep, check, cells, axis)
        case "wins":
            return _wins(sweep, check, cells)
    return _growth(sweep, check, cells, axis)


def coin_blocks_regret(arms: int, horizon: int, block: int) -> float:
    """Any learner's expected regret on fair coins held for blocks in which no feedback can be used."""
    from scipy import special  # slow to import, and a refusal never needs it

    blocks = horizon // block
    return block * (blocks / 2 - float(np.sum(special.bdtrc(np.arange(blocks), blocks, 0.5) ** arms)))


def _verdict(violated: pl.Expr, holds: pl.Expr) -> pl.Expr:
    outcome = pl.when(violated).then(pl.lit("violated")).when(holds).then(pl.lit("holds"))
    return outcome.otherwise(pl.lit("inconclusive")).alias("outcome")


def _tally(outcomes: pl.Series, noun: str) -> str:
    counts = dict(outcomes.value_counts().iter_rows())
    if len(outcomes) == 1:
        return outcomes[0]
    if len(counts) == 1:
        return f"{outcomes[0]} on all {words.counted(len(outcomes), noun)}"
    parts = (f"{name} on {counts[name]:,}" for name in OUTCOMES if name in counts)
    return f"{', '.join(parts)} of {words.counted(len(outcomes), noun)}"


def _bound(sweep: Named, check: Check, cells: pl.DataFrame) -> Finding:
    judged = sweep.verdicts.filter(bound=check.of, kind="bound").join(cells, on="cell", how="semi")
    if judged.is_empty():
        return Finding("not run", f"No cell has a bound called {check.of}.")
    rows = judged.with_columns(outcome=pl.col("verdict").str.replace("_", " "))
    noun = "average" if rows["instances"].count() else "cell"
    outcome, text = worst(rows["outcome"].unique()), f"{check.of}: {_tally(rows['outcome'], noun)}."
    top = rows.filter(outcome=outcome).sort("ratio", descending=True, nulls_last=True).row(0, named=True)
    if top["ratio"] is None:
        return Finding(outcome, f"{text} {top['reason']}")
    if weak := rows.filter("uniform_passes", outcome="holds").height:
        text += f" On {weak:,} of those where it holds, uniform play would meet it too."
    ratio = words.estimate(top["ratio"], top["ratio_low"], top["ratio_high"])
    sizes = f"{words.number(top['estimate'])} against {words.number(top['value'])}"
    brief = f"regret / {check.of} reaches {words.number(top['ratio'])}"
    if top["probability"] is None:
        return Finding(outcome, f"{text} Regret reaches {ratio} times it: {sizes}.", brief, rows)
    quantile = (
        f"The {words.percent(top['probability'])} quantile of regret reaches {ratio} times it: {sizes}."
    )
    above = f"{top['runs_above']:,} of {words.counted(top['seeds'], 'run')} above {check.of}"
    return Finding(outcome, f"{text} {quantile} {top['reason']}", above, rows)


def _published(sweep: Named, check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Whether each published run lies `within` so many standard deviations of one run from our mean."""
    values = (
        pl.when(pl.col("x") == x).then(conjectures.expression(text)) for x, text in check.values.items()
    )
    rows = along(sweep.labels, cells, axis).with_columns(target=pl.coalesce(values)).drop_nulls("target")
    if missing := check.values.keys() - set(rows["x"]):
        return Finding("not run", f"No cell has a published value at {axis}={min(missing):g}.")
    seeds, distance = pl.col("seeds"), pl.col("distance")
    deviation = pl.col("regret_se") * seeds.sqrt()
    rows = rows.with_columns(
        mean="regret_mean",
        low=pl.col("regret_mean") - check.within * deviation,
        high=pl.col("regret_mean") + check.within * deviation,
        distance=((_target - pl.col("regret_mean")).abs() / deviation).fill_nan(0),
    )
    # Both our mean and our deviation are estimates. This is the margin of their ratio, for normal runs.
    tail = (1 - sweep.about.confidence) / rows.height / sweep.about.looks
    margin = student(seeds, tail) * ((1 + distance**2 / 2) / seeds).sqrt()
    too_far = distance.is_infinite() | (distance - margin > check.within)
    rows = rows.with_columns(_verdict(too_far, distance + margin <= check.within))
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(distance).row(-1, named=True)
    tally = _tally(rows["outcome"], "published run")
    sizes = f"{words.number(top['target'])} against our {words.number(top['mean'])}"
    furthest = f"{words.number(top['distance']) or 'an unknown number of'} standard deviations"
    text = f"{top['player']}: {tally}. The furthest, {sizes}, lies {furthest} of one run away."
    return Finding(overall, text, f"within {furthest}" if overall == "holds" else f"{furthest} away", rows)


def _wins(sweep: Named, check: Check, cells: pl.DataFrame) -> Finding:
    """Whether one learner has less regret than each of the others, on every problem."""
    entered = cells.filter((pl.col("learner") == check.learner).any().over("problem"))
    confidence = 1 - (1 - sweep.about.confidence) / max(entered["game"].n_unique(), 1) / sweep.about.looks
    ahead, behind = pl.col("reference_learner") == check.learner, pl.col("learner") == check.learner
    rows = sweep.contests(entered, confidence).filter(ahead != behind)
    if rows.is_empty():
        return Finding("not run", f"No problem has both {check.learner} and another learner.")
    clear = pl.col("difference_low") > 0
    rows = rows.with_columns(_verdict((behind & clear).all().over("reference"), ahead & clear))
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort("difference").row(0, named=True)
    difference = words.estimate(top["difference"], top["difference_low"], top["difference_high"])
    closest = f"{top['reference_learner']} is ahead of {top['learner']} by {difference}"
    text = f"{check.learner} wins: {_tally(rows['outcome'], 'comparison')}."
    sample = f" on the average of {top['instances']:,} instances" if "instances" in top else ""
    return Finding(overall, f"{text} At the closest, {closest}{sample}.", closest)


def _inequality(check: Check, cells: pl.DataFrame) -> Finding:
    """Exact, on each cell, up to rounding."""
    rows = cells.with_columns(
        mean=pl.col(check.of).cast(pl.Float64, strict=False) if check.of in cells else None,
        target=conjectures.expression(check.at_most),
    ).drop_nulls(["mean", "target"])
    if rows.is_empty():
        return Finding("not run", f"No cell has both {check.of} and {check.at_most}.")
    within = _mean <= _target + 1e-9 * _target.abs()
    rows = rows.with_columns(_verdict(~within, within))
    value, limit = rows.sort(~within, (_mean / _target).fill_nan(0)).select("mean", "target").row(-1)
    text = f"{check.of} ≤ {check.at_most}: {_tally(rows['outcome'], 'cell')}."
    closest = f"at worst {words.number(value)} against {words.number(limit)}"
    return Finding(worst(rows["outcome"].unique()), f"{text} It is {closest}.", closest, rows)


def _average(sweep: Named, check: Check, cells: pl.DataFrame) -> Finding:
    """Regret averaged over instances, against a lower bound or an exact value."""
    if check.check == "average":
        cells, name = cells.with_columns(target=conjectures.expression(check.at_least)), "lower bound"
        outcome = _verdict(_high < _target, _low >= _target)
    else:
        cells, name = _with_exact_value(cells), "exact value"
        outcome = _verdict((_high < _target) | (_low > _target), (_high - _low) / 2 <= check.within * _target)
    keys = ["player", "game"]
    if (cells := cells.drop_nulls("target").with_columns(_target.mean().over(keys))).is_empty():
        return Finding("not applicable", f"The {name} does not apply to these cells.")
    confidence = 1 - (1 - sweep.about.confidence) / cells.n_unique(keys) / sweep.about.looks
    rows = averaged(cells, keys, confidence).with_columns(
        pl.when(pl.col("n") > 1).then(pl.col("low", "high"))
    )
    rows = rows.with_columns(outcome)
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(_mean / _target).row(0, named=True)
    sizes = f"{words.estimate(top['mean'], top['low'], top['high'])} against {words.number(top['target'])}"
    text = f"The {name}: {_tally(rows['outcome'], 'average')}."
    sample = f"Over {words.counted(top['n'], 'instance')}, {top['player']} has regret {sizes}."
    return Finding(overall, f"{text} {sample}", f"regret {sizes}", rows)


def _with_exact_value(cells: pl.DataFrame) -> pl.DataFrame:
    """The value needs whole blocks, and one fixed delay."""
    block = conjectures.variable("losses.block").fill_null(pl.col("max_delay") + 1).cast(pl.Int64)
    cells = cells.with_columns(block=block).filter(
        pl.col("delays").is_in(["fixed", "none"]),
        pl.col("horizon") % pl.col("block") == 0,
        losses="coin_blocks",
    )
    games = cells.select("arms", "horizon", "block").unique()
    exact = pl.Series("target", [coin_blocks_regret(*game) for game in games.iter_rows()], pl.Float64)
    return cells.join(games.with_columns(exact), on=games.columns, maintain_order="left")


def _growth(sweep: Named, check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """The slope of log regret, or of log(regret / order), against the log of `axis`."""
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
        outcome = _verdict((_high < least) | (_low > most), (_low >= least) & (_high <= most))
        claim, measure = f"has exponent {check.near:g} ± {check.within:g}", "exponent"
        distance = (_mean - check.near).abs()
    elif check.check == "tight":
        outcome = _verdict((_high < -_slack) | (_low > _slack), (_low >= -_slack) & (_high <= _slack))
        claim, measure, distance = f"tracks {check.of} tightly", slope, _mean.abs()
    else:
        tracks, outgrows = _high <= _slack, _low > _slack
        outcome = _verdict(outgrows, tracks) if check.check == "tracks" else _verdict(tracks, outgrows)
        claim, measure = f"{check.check} {check.of}", slope
        distance = _mean if check.check == "tracks" else -_mean
    rows = fits.with_columns(outcome)
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(distance).row(-1, named=True)
    who = top["player"] if rows["player"].n_unique() == 1 else "Regret"
    text = f"{who} {claim} over {along_axis}: {_tally(rows['outcome'], 'series')}."
    if top["mean"] is None:
        return Finding(overall, f"{text} A mean regret is not positive, or does not rise.")
    fitted = words.estimate(top["mean"], top["low"], top["high"])
    text += f" The {measure} is {fitted} at worst." if rows.height > 1 else f" The {measure} is {fitted}."
    if check.check == "tracks" and overall == "holds":
        ways = (
            rows.select(closeness(_low, _high, _slack))
            .to_series()
            .drop_nulls()
            .value_counts()
            .sort(pl.first())
        )
        text += "".join(f" On {count:,} it tracks {way}." for way, count in ways.iter_rows())
    brief = claim if check.of else f"exponent {top['mean']:.2f}"
    return Finding(overall, text, f"{brief} for {who}" if check.where else brief)


def _over_horizons(sweep: Named, check: Check, cells: pl.DataFrame) -> pl.DataFrame:
    fitted = "slope" if check.of else "exponent"
    return (
        sweep.scaling.filter(pl.col("horizons") >= HORIZONS, bound=check.of or "rate")
        .join(cells, on="series", how="semi")
        .select("player", "method", "slack", mean=fitted, low=f"{fitted}_low", high=f"{fitted}_high")
    )


def _over_axis(sweep: Named, check: Check, cells: pl.DataFrame, axis: str) -> pl.DataFrame:
    """Least squares on the largest values. Its limits are the extremes that the cells' own limits allow."""
    line, x, weight = ["player", "game"], pl.col("x"), pl.col("weight")
    stated = sweep.verdicts.filter(bound=check.of or "rate").select("cell", "value", "lower", "upper")
    points = (
        along(sweep.labels, cells, axis)
        .join(stated.drop_nulls("value"), on="cell")
        .filter(x > 0)
        .group_by(*line, "x")
        .agg(pl.col("regret_mean", "lower", "upper").mean() / (pl.col("value").mean() if check.of else 1))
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
        )
        .with_columns(method=pl.lit("ratio"), slack=SLACK)
    )
