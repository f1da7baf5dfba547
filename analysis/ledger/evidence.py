"""What each kind of check finds on an entry's cells."""

import numpy as np
import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.ledger import growth, wins
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, risk_of_a_check, tally
from lagbandit.analysis.named import Named
from lagbandit.analysis.stats import samples
from lagbandit.analysis.stats.evidence import first_seeds
from lagbandit.analysis.stats.intervals import allowing_for_rounding, student
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.points import along
from lagbandit.store.schema import FACTS

MAXIMA = ("max_growth", "realised_max")  # columns of the summary that are the largest of the runs

_mean, _low, _high, _target = map(pl.col, ["mean", "low", "high", "target"])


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
            return wins.find(sweep, check, cells)
    return growth.find(sweep, check, cells, axis)


def coin_blocks_regret(arms: int, horizon: int, block: int) -> float:
    """Any learner's expected regret on fair coins held for blocks in which no feedback can be used."""
    from scipy import special  # slow to import, and a refusal never needs it

    blocks = horizon // block
    return block * (blocks / 2 - float(np.sum(special.bdtrc(np.arange(blocks), blocks, 0.5) ** arms)))


def _bound(sweep: Named, check: Check, cells: pl.DataFrame) -> Finding:
    judged = sweep.verdicts.filter(bound=check.of, kind="bound").join(cells, on="cell", how="semi")
    if judged.is_empty():
        return Finding("not run", f"No cell has a bound called {check.of}.")
    rows = judged.with_columns(outcome=pl.col("verdict").str.replace("_", " "))
    noun = "average" if rows["instances"].count() else "cell"
    outcome, counts = worst(rows["outcome"].unique()), f"{check.of}: {tally(rows['outcome'], noun)}"
    text = f"{counts}."
    if 0 < (unrefuted := rows.filter(outcome="unrefuted")).height < rows.height:
        shortest = formatting.rounds(min(unrefuted["horizon"]))
        text += f" Those where it is only unrefuted have T = {shortest} or more."
    telling = ["holds", "unrefuted"] if outcome == "unrefuted" else [outcome]
    top = (
        rows.filter(pl.col("outcome").is_in(telling))
        .sort("ratio", descending=True, nulls_last=True)
        .row(0, named=True)
    )
    if top["ratio"] is None:
        return Finding(outcome, f"{text} {top['reason']}")
    if weak := rows.filter("uniform_passes", outcome="holds").height:
        text += f" On {weak:,} of those where it holds, uniform play would meet it too."
    ratio = formatting.estimate(top["ratio"], top["ratio_low"], top["ratio_high"])
    sizes = f"{formatting.number(top['estimate'])} against {formatting.number(top['value'])}"
    if draws := rows.filter("drawn_table").height:
        text += f" On {formatting.counted(draws, noun)}, the verdict is about one random draw of the game."
    brief = f"{counts}; regret reaches {formatting.number(top['ratio'])} times it"
    if top["probability"] is None:
        return Finding(outcome, f"{text} Regret reaches {ratio} times it: {sizes}.", brief, rows)
    quantile = (
        f"The {formatting.percent(top['probability'])} quantile of regret reaches {ratio} times it: {sizes}."
    )
    above = f"{counts}; {top['runs_above']:,} of {formatting.counted(top['seeds'], 'run')} are above it"
    return Finding(outcome, f"{text} {quantile} {top['reason']}", above, rows)


def _published(sweep: Named, check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Whether each published run lies `within` so many standard deviations of one run from our mean."""
    values = (pl.when(pl.col("x") == x).then(parser.expression(text)) for x, text in check.values.items())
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
    tail = (1 - sweep.about.confidence) / rows.height
    margin = student(seeds, tail) * ((1 + distance**2 / 2) / seeds).sqrt()
    too_far = distance.is_infinite() | (distance - margin > check.within)
    rows = rows.with_columns(decided(too_far, unrefuted=distance + margin <= check.within))
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort(distance).row(-1, named=True)
    counts = tally(rows["outcome"], "published run")
    sizes = f"{formatting.number(top['target'])} against our {formatting.number(top['mean'])}"
    furthest = f"{formatting.number(top['distance']) or 'an unknown number of'} standard deviations"
    text = f"{top['learner_label']}: {counts}. The furthest, {sizes}, lies {furthest} of one run away."
    return Finding(
        overall, text, f"within {furthest}" if overall == "unrefuted" else f"{furthest} away", rows
    )


def _inequality(check: Check, cells: pl.DataFrame) -> Finding:
    """A fact of the game is exact. The largest of the runs can only refute, and a mean can do neither."""
    named = {check.of, *parser.facts_named(check.at_most, cells.columns)}
    rows = cells.with_columns(
        mean=pl.col(check.of).cast(pl.Float64, strict=False) if check.of in cells else None,
        target=parser.expression(check.at_most),
    ).drop_nulls(["mean", "target"])
    if rows.is_empty():
        return Finding("not run", f"No cell has both {check.of} and {check.at_most}.")
    within = _mean <= _target + 1e-9 * _target.abs()
    steady = pl.col("varying").list.set_intersection(sorted(named)).list.len().fill_null(0) == 0
    is_fact = check.of in FACTS or check.of in ("arms", "horizon") or "." in check.of
    exact = steady & (is_fact | (pl.col("exact") & (not check.of.startswith("realised"))))
    refutes = exact | (steady & (check.of in MAXIMA))
    rows = rows.with_columns(decided(~within & refutes, within & exact, within))
    value, limit = rows.sort(~within, (_mean / _target).fill_nan(0)).select("mean", "target").row(-1)
    overall = worst(rows["outcome"].unique())
    closest = f"at worst {formatting.number(value)} against {formatting.number(limit)}"
    text = f"{check.of} ≤ {check.at_most}: {tally(rows['outcome'], 'cell')}. It is {closest}."
    if overall in ("unrefuted", "inconclusive"):
        text += " That is of the runs that were played, and others may differ."
    return Finding(overall, text, closest, rows)


def _average(sweep: Named, check: Check, cells: pl.DataFrame) -> Finding:
    """Regret averaged over instances, against a lower bound or an exact value, which no run can guarantee."""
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
    cells = cells.unique(["learner_label", "problem_label", "instance"], keep="first", maintain_order=True)
    cells = cells.with_columns(
        first=pl.col("cell").min().over("learner_label", "problem_label"), value=_target, fixed=fixed
    )
    averages = samples.over_instances(first_seeds(sweep.with_rows(cells), sweep.finals), "first")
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


def _with_exact_value(cells: pl.DataFrame) -> pl.DataFrame:
    """The value needs whole blocks, and one fixed delay."""
    block = parser.variable("losses.block").fill_null(pl.col("max_delay") + 1).cast(pl.Int64)
    cells = cells.with_columns(block=block).filter(
        pl.col("delays").is_in(["fixed", "none"]),
        pl.col("horizon") % pl.col("block") == 0,
        losses="coin_blocks",
    )
    games = cells.select("arms", "horizon", "block").unique()
    exact = pl.Series("target", [coin_blocks_regret(*game) for game in games.iter_rows()], pl.Float64)
    return cells.join(games.with_columns(exact), on=games.columns, maintain_order="left")
