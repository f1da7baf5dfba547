"""Whether each bound holds on each cell."""

from collections.abc import Mapping

import polars as pl

from lagbandit.analysis import conjectures
from lagbandit.analysis.exceedances import SHARES, exceedances
from lagbandit.analysis.intervals import allowing_for_rounding, limits, moments, student
from lagbandit.analysis.outcomes import outcome
from lagbandit.analysis.senses import IN_EXPECTATION, MEASURES, Sense
from lagbandit.analysis.summary import NAMES
from lagbandit.analysis.symbols import with_symbols
from lagbandit.store.schema import CLAIM, About, Stored

ORDERS = {
    "rate": "sqrt((K*T + D)*ln(K))",
    "oracle_rate": "inf over b > 0 of [S_b + b*ln(K) + (K*T + D_b)/b] + K*ln(K)",
}
GUARANTEES = ["theorem", "sharp"]
BUILT_IN = [*ORDERS, *GUARANTEES]  # no claim may take these names
LOGARITHM = "ln(T)"  # one more order of growth, for pseudo-regret
SAMPLED_SEEDS = 8  # behind a guarantee that has a standard error

Claim = Mapping[str, str | float | None]  # by the fields of CLAIM

_value, _lower, _upper = pl.col("value"), pl.col("lower"), pl.col("upper")


def stated_bounds(
    stored: Stored, summary: pl.DataFrame, extra: Mapping[str, str], sense: Sense = IN_EXPECTATION
) -> pl.DataFrame:
    """A row for each cell and bound, with its `value` or else the `reason` that it has none."""
    claimed = (
        stored.cells.select("claims")
        .with_row_index("row")
        .explode("claims")
        .drop_nulls()
        .group_by("claims", maintain_order=True)
        .agg("row")
    )
    formulas = [*claimed["claims"].struct.field("formula"), *extra.values()]
    summary = with_symbols(summary, stored, formulas).with_row_index("row")

    parts = [
        _rows(summary, {"name": name, "formula": formula, "kind": "order"}, pl.col(name), pl.lit(None))
        for name, formula in ORDERS.items()
    ]
    for name in GUARANTEES:
        why = pl.col(f"{name}_reason").fill_null("The learner states no such bound.")
        rows = _rows(summary, {"name": name, "kind": "bound"}, pl.col(name), why)
        parts.append(rows.with_columns(probability=summary[f"{name}_probability"], se=summary[f"{name}_se"]))
    claims = [(summary.filter(measure="pseudo"), {"name": LOGARITHM, "formula": LOGARITHM, "kind": "order"})]
    claims += [(summary[positions], claim) for claim, positions in claimed.iter_rows()]
    claims += [
        (summary, {"name": name, "formula": formula, "kind": "bound", **sense._asdict()})
        for name, formula in extra.items()
    ]
    parts += [_evaluated(cells, claim) for cells, claim in claims]
    return (
        pl.concat(parts)
        .rename({"name": "bound"})
        # Where two grids claim the same of a cell, one row is kept, and it is a control if either is.
        .group_by("row", "bound", "formula", "kind", "probability", "average", maintain_order=True)
        .agg(pl.col("expect").max(), pl.col("value", "se", "reason").first())
        .sort("row", maintain_order=True)
    )


def _rows(cells: pl.DataFrame, claim: Claim, value: pl.Expr, why: pl.Expr) -> pl.DataFrame:
    fields = {field.name: pl.lit(claim.get(field.name), field.dtype) for field in CLAIM.fields}
    return cells.select("row", **fields, value=value, se=pl.lit(None, pl.Float64), reason=why.cast(pl.String))


def _evaluated(cells: pl.DataFrame, claim: Claim) -> pl.DataFrame:
    formula, measure = str(claim["formula"]), claim.get("measure")
    value, why = conjectures.expression(formula), conjectures.why_null(formula)
    if not measure:
        return _rows(cells, claim, value, why)
    fits, here = pl.col("measure") == measure, pl.col("measure").replace(MEASURES)
    other = pl.format(f"The bound is on {MEASURES[str(measure)]}, and this cell measures {{}}.", here)
    return _rows(cells, claim, pl.when(fits).then(value), pl.when(fits).then(why).otherwise(other))


def judge(
    stated: pl.DataFrame, measured: pl.DataFrame, summary: pl.DataFrame, finals: pl.DataFrame, about: About
) -> pl.DataFrame:
    """The verdicts. Each sense of a bound has its own `estimate`, `lower` and `upper`, and its own risk."""
    facts = ["status", "seeds", "measure", "single_run", "best_loss", "worst_regret", "uniform_regret"]
    cells = summary.select("cell", "series", *NAMES, *facts, "regret_mean")
    bounds = stated.hstack(cells[stated["row"]]).with_row_index("order")
    risk = (1 - about.confidence) / about.looks
    judgeable = _value.is_not_null() & pl.col("regret_mean").is_not_null()
    of_runs = judgeable & pl.col("probability").is_not_null()
    of_average = judgeable & pl.col("average").fill_null(False)
    samples = [
        _of_means(bounds.filter(~of_runs & ~of_average), measured, risk),
        _of_runs(bounds.filter(of_runs), finals, risk),
        _of_averages(bounds.filter(of_average), risk),
    ]
    return _decided(pl.concat(samples, how="diagonal").sort("order"), risk / max(measured.height, 1))


def _of_means(bounds: pl.DataFrame, measured: pl.DataFrame, risk: float) -> pl.DataFrame:
    """A cell's bounds all meet the same two limits, so only cells share the risk."""
    tail = risk / max(measured.height, 1)
    bounded = limits(measured, tail, floor=-pl.col("best_loss"), ceiling=pl.col("worst_regret"))
    return bounds.hstack(bounded[bounds["row"]]).with_columns(estimate="regret_mean")


def _of_runs(bounds: pl.DataFrame, finals: pl.DataFrame, risk: float) -> pl.DataFrame:
    """So do its bounds with one probability."""
    return exceedances(bounds, finals, risk / max(bounds.n_unique(["row", "probability"]), 1))


def _of_averages(bounds: pl.DataFrame, risk: float) -> pl.DataFrame:
    """One row for each series, horizon and bound. The sample is each instance's regret less its bound."""
    group = ["series", "horizon", "bound"]
    bounds = (
        bounds.sort("seeds", descending=True, maintain_order=True)
        .unique([*group, "instance"], keep="first", maintain_order=True)  # an audited twin counts once
        .sort("order")
        .with_columns(pl.col("order").min().over(group), excess=pl.col("regret_mean") - _value)
    )
    means = ["value", "regret_mean", "worst_regret", "uniform_regret"]
    averages = (
        bounds.group_by("order")
        .agg(
            pl.exclude(*means, "status", "seeds", "excess").first(),
            pl.col(means).mean(),
            pl.col("seeds").min(),
            pl.col("status").max(),  # "done" sorts first
            floor=(-pl.col("best_loss") - _value).min(),
            ceiling=(pl.col("worst_regret") - _value).max(),
        )
        .join(moments(bounds, "excess", by="order"), on="order")
    )
    excess = limits(averages, risk / max(averages.height, 1), pl.col("floor"), pl.col("ceiling"))
    return averages.with_columns(
        lower=_value + excess["lower"],
        upper=_value + excess["upper"],
        estimate="regret_mean",
        instances="n",
        instance=pl.lit(None, pl.Int64),
        single_run=False,
    )


def _decided(bounds: pl.DataFrame, tail: float) -> pl.DataFrame:
    single, estimate = pl.col("single_run"), pl.col("estimate")
    bounds = bounds.with_columns(pl.when(~single).then(pl.col("lower", "upper", "share_low", "share_high")))
    allowed = allowing_for_rounding(_value)
    doubt = (pl.col("se") * student(pl.lit(SAMPLED_SEEDS), tail)).fill_null(0)
    unplayed, is_order = pl.col("regret_mean").is_null(), pl.col("kind") == "order"
    of_runs, of_average = pl.col("runs_above").is_not_null(), pl.col("instances").is_not_null()

    def saying(mean: str, runs: str) -> pl.Expr:
        counted = pl.format(f"{{}} of {{}} runs are above the bound. {runs}", "runs_above", "seeds")
        average = pl.lit(mean.replace("mean regret", "average regret").replace("seeds", "instances"))
        return pl.when(of_runs).then(counted).when(of_average).then(average).otherwise(pl.lit(mean))

    too_few = "{} seeds cannot show so high a probability: it takes {}, with no run above the bound."
    rules = [
        (unplayed & is_order, "ratio_only", pl.lit("No seed has finished.")),
        (unplayed, "inconclusive", pl.lit("No seed has finished.")),
        (_value.is_null(), "not_applicable", pl.col("reason")),
        (is_order, "ratio_only", pl.lit("An order of growth is judged over T, in scaling.")),
        (
            single & (estimate > allowed),
            "violated",
            pl.lit("The single run on this table is above the bound."),
        ),
        (
            _lower > allowed + doubt,
            "violated",
            saying(
                "The lower limit of mean regret is above the bound.",
                "Even the lower limit of their share is too high.",
            ),
        ),
        (pl.col("worst_regret") <= allowed, "vacuous", pl.lit("No play could exceed the bound.")),
        (
            _upper <= allowed - doubt,
            "holds",
            saying(
                "The upper limit of mean regret is within the bound.",
                "Even the upper limit of their share is allowed.",
            ),
        ),
        (single, "inconclusive", pl.lit("Every seed is one run on one drawn table. Average over instances.")),
        (of_runs & _upper.is_null(), "inconclusive", pl.format(too_few, "seeds", "seeds_needed")),
        (of_average & _upper.is_null(), "inconclusive", pl.lit("One instance gives no limits.")),
        (_upper.is_null(), "inconclusive", pl.lit("One seed gives no limits.")),
        (
            (_lower > allowed) | (_upper <= allowed),
            "inconclusive",
            pl.lit("The bound is estimated from a few seeds' delays, and is too close to regret to tell."),
        ),
        (
            pl.lit(True),
            "inconclusive",
            saying(
                "The bound lies between the limits. More seeds may settle it.", "More seeds may settle it."
            ),
        ),
    ]
    positive = pl.when(_value > 0).then(_value)
    verdicts = bounds.select(
        *["cell", "series", *NAMES, "status", "seeds"],
        *["bound", "formula", "kind", "expect", "value", "regret_mean", "lower", "upper"],
        ratio=estimate / positive,
        ratio_low=_lower / positive,
        ratio_high=_upper / positive,
        verdict=pl.coalesce(pl.when(fits).then(pl.lit(verdict)) for fits, verdict, _ in rules),
        reason=pl.coalesce(pl.when(fits).then(reason) for fits, _, reason in rules),
        uniform_passes=pl.col("uniform_regret") <= allowed,
    )
    judged = pl.when(unplayed).then("status").otherwise(outcome(pl.col("status") == "done"))
    senses = bounds.select("measure", "probability", "instances", "estimate", *SHARES)
    return verdicts.with_columns(outcome=pl.when(~is_order).then(judged)).hstack(senses)
