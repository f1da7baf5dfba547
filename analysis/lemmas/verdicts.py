"""Decides the verdict on each lemma in each cell. docs/reference/verdicts.md has the same rules as a table.

Each checkpoint is judged first. The cell then takes the verdict of its worst checkpoint.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import polars as pl

from lagbandit import limits
from lagbandit.analysis.claims import GUARANTEES, Claim
from lagbandit.analysis.lemmas import reasons, sides, statement
from lagbandit.analysis.lemmas.statement import Lemma, has_value
from lagbandit.analysis.stats import probability_bounds, samples, varying_facts
from lagbandit.analysis.stats.outcomes import outcome
from lagbandit.analysis.stats.verdicts import FORECAST_MARGIN
from lagbandit.store.schema import OF_DELAYS, Stored

# A run that is `outside` its range puts every limit in doubt. That and `no_value` end as `inconclusive`.
_WORST_FIRST = pl.Enum(
    ["outside", "violated", "no_value", "not_applicable", "inconclusive", "unrefuted", "holds", "vacuous"]
)
_CANNOT_TELL = ["outside", "no_value"]
# What judging gives for a checkpoint, and `_worst` for a cell. `small` and `large` are one run's, or means.
_JUDGED = pl.Schema(
    {
        "row": pl.UInt32(),
        "t": pl.Int64(),
        "seed": pl.Int32(),
        "verdict": _WORST_FIRST,
        **dict.fromkeys(["small", "large", "lower", "upper", "needed"], pl.Float64()),
        **dict.fromkeys(["n", "runs_above", "checkpoints"], pl.Int64()),
        "has_range": pl.Boolean(),
        "why": pl.String(),
    }
)
_small, _large, _slack, _verdict = map(pl.col, ["small", "large", "slack", "verdict"])


def stated_lemmas(stored: Stored, extra: Sequence[Claim]) -> dict[Claim, pl.DataFrame]:
    """Returns each lemma, with the `row` of each cell that it is stated of and what is expected there."""
    cells = stored.cells.select("claims").with_row_index("row")
    own = cells.explode("claims").filter(pl.col("claims").struct.field("kind") == "lemma")
    listed = [
        (Claim(**claim), rows)
        for claim, rows in own.group_by("claims", maintain_order=True).agg("row").rows()
    ]
    found: dict[Claim, list[pl.DataFrame]] = {}
    for claim, rows in [*listed, *((claim, cells["row"]) for claim in extra if claim.kind == "lemma")]:
        part = pl.DataFrame({"row": rows}, {"row": pl.UInt32}).with_columns(
            expect=pl.lit(claim.expect, pl.String)
        )
        found.setdefault(replace(claim, expect=None), []).append(part)
    # Where two grids claim the same of a cell, it is a control if either is.
    return {claim: pl.concat(parts).group_by("row").max().sort("row") for claim, parts in found.items()}


def judge(
    claim: Claim, rows: pl.DataFrame, summary: pl.DataFrame, stored: Stored, risk: float
) -> pl.DataFrame:
    """Returns the lemma's rows of `Analysis.verdicts`. Each cell may take the `risk` twice."""
    lemma = statement.read(claim.formula)
    cells = rows.hstack(_cells(claim, lemma, summary, stored)[rows["row"]])
    judged = cells.filter(pl.col("regret_mean").is_not_null(), pl.col("unfit").is_null())
    if lemma.on_mean:  # any of a cell's checkpoints could be the one that is judged wrongly
        risk /= _most_checkpoints(stored, judged)
    checkpoints = (
        _on_the_mean(points, cells, risk, stored.about.confidence)
        if lemma.on_mean
        else _on_every_run(lemma, points, cells)
        for points in sides.of_cells(lemma, stored, summary, judged["row"])
    )
    # Only the worst checkpoints of each batch are kept, which keeps the memory small.
    worst = _worst(lemma, pl.concat([_JUDGED.to_frame(), *(_worst(lemma, each) for each in checkpoints)]))
    return _as_verdicts(claim, lemma, cells.join(worst, on="row", how="left", maintain_order="left"), risk)


def _cells(claim: Claim, lemma: Lemma, summary: pl.DataFrame, stored: Stored) -> pl.DataFrame:
    """Returns what the verdicts need of every cell. `unfit` is the reason if the lemma cannot be judged."""
    facts = sides.facts_named(lemma, summary)
    varies = (varying_facts.any_varies if lemma.traced else varying_facts.any_may_vary)(facts, stored)
    same_runs = pl.col("exact") & (pl.col("same_plays") | ("realised_regret" not in lemma.traced))
    reads_delays = not lemma.on_mean and not facts.isdisjoint([*OF_DELAYS, *GUARANTEES])
    unfit = (
        pl.when(pl.col("measure") != pl.lit(claim.measure, pl.String))
        .then(pl.lit("The claim is about another measure of regret."))
        .when(pl.col("expected_total_delay").is_not_null() & reads_delays)
        .then(pl.lit("It names the delays of every arm, and a run shows only those that it played."))
    )
    own = stored.cells.select("seed_seconds", same_plays=pl.col("single_run").fill_null(False))
    return summary.hstack(own).select(
        *["cell", "instance", "status", "seeds", "regret_mean", "drawn_table", "seed_seconds"],
        varies=varies,
        exact=~pl.lit(varies) & (same_runs | (not lemma.traced)),
        unfit=unfit,
    )


def _most_checkpoints(stored: Stored, cells: pl.DataFrame) -> int:
    traces = stored.traces.filter(pl.col("cell").is_in(cells["cell"].implode()))
    counts = traces.select("cell", "t").unique().group_by("cell").len()
    return counts.select(pl.max("len")).collect(engine="streaming").item() or 1


def _on_every_run(lemma: Lemma, points: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Judges each checkpoint by its worst run: the first that breaks the lemma, or else the closest."""
    broken, ranked = lemma.is_broken(), pl.when(has_value()).then(lemma.closeness()).otherwise(inf)
    worst = pl.when(broken.any()).then(broken.arg_max()).otherwise(ranked.arg_max())
    checkpoints = points.group_by("row", "t").agg(
        pl.col("seed", "small", "large", "why", "lacks_a_name").get(worst),
        n=pl.len(),
        runs_above=broken.sum(),
    )
    verdict = _first_that_fits(
        violated=pl.col("runs_above") > 0,
        not_applicable=pl.col("lacks_a_name"),
        no_value=pl.col("why").is_not_null(),
        holds=pl.col("exact"),
        unrefuted=pl.lit(True),
    )
    return _conformed(checkpoints.join(cells.select("row", "exact"), on="row").with_columns(verdict))


def _on_the_mean(points: pl.DataFrame, cells: pl.DataFrame, risk: float, confidence: float) -> pl.DataFrame:
    """Judges each checkpoint by confidence limits for the mean of small - large."""
    values = pl.col("values")
    trouble = (
        pl.when(~has_value())
        .then("why")
        .when(~values.is_finite())
        .then(pl.format("It is infinite in round {} of seed {}.", "t", "seed"))
        .when("outside")
        .then(pl.format("In round {}, seed {} is outside the range that the claim gives.", "t", "seed"))
    )
    found = (
        points.with_columns(values=_small - _large)
        .with_columns(why=trouble)
        .group_by("row", "t")
        .agg(
            pl.when(pl.col("why").is_null()).then(values).otherwise(0.0).alias("values"),
            pl.col("small", "large", "slack").mean(),
            pl.col("floor", "ceiling").first(),
            pl.col("why").drop_nulls().first(),
            pl.col("lacks_a_name").any(),
            (has_value() & pl.col("outside")).any().alias("outside"),
            agree=values.min() == values.max(),
        )
        .join(cells.select("row", "varies", "exact"), on="row")
        # If the facts differ between runs, then so may the range, and runs not yet seen may have any.
        .with_columns(
            floor=pl.when("varies").then(-inf).otherwise("floor"),
            ceiling=pl.when("varies").then(inf).otherwise("ceiling"),
        )
    )
    found = samples.with_limits(found, risk, confidence).with_columns(
        needed=samples.runs_needed(found.with_columns(target="slack"), risk)
    )
    ends = (
        pl.when(pl.col("exact") & pl.col("agree")).then("estimate").otherwise(end).alias(end)
        for end in ("lower", "upper")
    )
    verdict = _first_that_fits(
        not_applicable=pl.col("lacks_a_name"),
        outside=pl.col("outside"),
        no_value=pl.col("why").is_not_null(),
        violated=pl.col("lower") > _slack,
        vacuous=pl.col("ceiling") <= _slack,
        holds=pl.col("upper") <= _slack,
        unrefuted=pl.col("likely_high") <= _slack,
        inconclusive=pl.lit(True),
    )
    deciding_end = pl.when(pl.col("estimate") > _slack).then("floor").otherwise("ceiling")
    found = found.with_columns(ends).with_columns(
        verdict, pl.col("lower", "upper") + _large, has_range=deciding_end.is_finite()
    )
    return _conformed(found)


def _first_that_fits(**rules: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(fits).then(pl.lit(name)) for name, fits in rules.items()).alias("verdict")


def _conformed(checkpoints: pl.DataFrame) -> pl.DataFrame:
    checkpoints = checkpoints.with_columns(checkpoints=1)
    return checkpoints.select(
        (pl.col(name) if name in checkpoints else pl.lit(None)).cast(kind).alias(name)
        for name, kind in _JUDGED.items()
    )


def _worst(lemma: Lemma, checkpoints: pl.DataFrame) -> pl.DataFrame:
    """Returns each cell's checkpoint with the worst verdict: the earliest fault, or else the closest call.

    An open verdict needs as many seeds as its hardest checkpoint, unless it is about to be violated.
    """
    is_fault, needed = _verdict <= "not_applicable", pl.col("needed")
    hardest = pl.when(_verdict.is_in(["inconclusive", "unrefuted"])).then(needed.fill_null(inf)).max()
    ranked = checkpoints.sort(
        "verdict",
        pl.when(~is_fault).then(-lemma.closeness()),
        pl.when(is_fault).then("t").otherwise(-pl.col("t")),
    )
    return ranked.group_by("row", maintain_order=True).agg(
        pl.exclude("needed", "checkpoints").first(),
        pl.col("checkpoints").sum(),
        needed=pl.when((_small > _large).first()).then(needed.first()).otherwise(hardest),
    )[_JUDGED.names()]


def _as_verdicts(claim: Claim, lemma: Lemma, cells: pl.DataFrame, risk: float) -> pl.DataFrame:
    unplayed, is_open = pl.col("regret_mean").is_null(), _verdict.is_in(["inconclusive", "unrefuted"])
    forecast = (FORECAST_MARGIN * pl.col("needed")).ceil()
    needed = pl.when(is_open, forecast <= limits.SEEDS).then(pl.max_horizontal(forecast, pl.col("seeds") + 1))
    unseen = pl.when(unplayed).then(pl.lit("inconclusive")).otherwise(pl.lit("not_applicable"))
    none_above = probability_bounds.share_limits(0, cells["n"].fill_null(1).to_numpy(), risk)[1]
    cells = cells.with_columns(
        verdict=pl.coalesce(_verdict.cast(pl.String).replace(_CANNOT_TELL, "inconclusive"), unseen),
        is_judged=~_verdict.is_in([*_CANNOT_TELL, "not_applicable"]),
        runs_needed=needed.cast(pl.Int64),
        seconds_needed=(needed - pl.col("seeds")) * pl.col("seed_seconds"),
        share_high=pl.when(_verdict == "unrefuted", not lemma.on_mean).then(pl.Series(none_above)),
    )
    known, positive = pl.col("is_judged"), pl.when(_large > 0).then(_large)
    is_finished = (pl.col("status") == "done") & ~(_small > _large).fill_null(False)
    return cells.select(
        *["row", "cell", "instance", "status", "seeds", "regret_mean", "exact", "drawn_table", "expect"],
        *["verdict", "runs_needed", "seconds_needed", "share_high", "t", "seed"],
        pl.when(known).then(pl.col("lower", "upper", "runs_above")),
        bound=pl.lit(claim.name),
        formula=pl.lit(claim.formula),
        kind=pl.lit("lemma"),
        on_mean=lemma.on_mean,
        estimate=pl.when(known).then(_small),
        value=pl.when(known).then(_large),
        ratio=pl.when(known).then(_small / positive).fill_nan(None),
        ratio_low=pl.when(known).then(pl.col("lower") / positive),
        ratio_high=pl.when(known).then(pl.col("upper") / positive),
        reason=pl.Series([reasons.of(lemma, cell) for cell in cells.iter_rows(named=True)], dtype=pl.String),
        outcome=pl.when(unplayed).then("status").otherwise(outcome(is_finished)),
    )
