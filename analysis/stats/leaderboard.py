"""Ranks the learners on each problem, as theory tunes them and at their best swept variants."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.parameters import is_hidden
from lagbandit.analysis.stats.comparisons import COMPARED, Comparison
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import interval, moments
from lagbandit.analysis.stats.summary import NAMES, SAMPLE_SIZE
from lagbandit.analysis.stats.twins import is_primary

_PROBLEM = ["problem", *(name for name in NAMES if name not in ("learner", "variant"))]
_ENTRY = ["problem", "learner"]


def by_problem(summary: pl.DataFrame, finals: Finals, confidence: float) -> pl.DataFrame:
    """Returns the frame `Results.leaderboard`, which has a row for each problem and learner."""
    cells = summary.select(*COMPARED, "seeds_wanted", by_theory=_as_theory_tunes(summary))
    cells = cells.with_row_index("row").drop_nulls("regret_mean").filter(is_primary("series", "horizon"))
    theory = cells.filter("by_theory").unique(_ENTRY, keep="first", maintain_order=True)
    theory = Comparison.over_seeds(theory, finals, confidence).standings.select(
        *_ENTRY,
        theory_cell="cell",
        theory_variant="variant",
        theory_seeds="seeds",
        theory_regret="regret_mean",
        theory_low="regret_low",
        theory_high="regret_high",
        theory_rank="rank",
    )
    entries = cells.group_by(_ENTRY, maintain_order=True).agg(
        pl.col(_PROBLEM[1:]).first(), variants=pl.len().cast(pl.Int64)
    )
    best = _best_on_fresh_seeds(cells, finals, confidence)
    return (
        entries.join(theory, on=_ENTRY, how="left", maintain_order="left")
        .join(best, on=_ENTRY, how="left", maintain_order="left")
        .select(*_PROBLEM, pl.exclude(_PROBLEM))
    )


def overall(leaderboard: pl.DataFrame) -> pl.DataFrame:
    """Returns each learner's mean rank, wins and ties over the problems of a frame from `by_problem`.

    Ranks compare only among the same learners, so this covers the problems that have the largest set of
    learners. The columns for the `best` variants are there only if some learner has several variants.
    """
    entries = leaderboard.with_columns(
        learners=pl.col("learner").sort().str.join("\0").over("problem"), size=pl.len().over("problem")
    )
    largest = pl.col("learners").sort_by("size", pl.len().over("learners"), "learners").last()
    entries = entries.filter(pl.col("size") > 1, pl.col("learners") == largest)
    tunings = ["theory", "best"] if (entries["variants"] > 1).any() else ["theory"]
    scores = []
    for tuning in tunings:
        is_first, alone = pl.col(f"{tuning}_rank") == 1, pl.col(f"{tuning}_alone")
        entries = entries.with_columns((is_first.sum().over("problem") == 1).alias(f"{tuning}_alone"))
        scores += [
            pl.col(f"{tuning}_rank").mean().alias(f"{tuning}_mean_rank"),
            (is_first & alone).sum().alias(f"{tuning}_wins"),
            (is_first & ~alone).sum().alias(f"{tuning}_ties"),
        ]
    totals = entries.group_by("learner").agg(pl.len().alias("problems"), *scores)
    return totals.sort(f"{tunings[-1]}_mean_rank", "learner", nulls_last=True)


def _as_theory_tunes(summary: pl.DataFrame) -> pl.Expr:
    """Returns whether a cell has a `scale` of 1 or none, and no tuned parameter that was set by hand."""
    tuned = [name.removeprefix("tuned.") for name in summary.columns if name.startswith("tuned.")]
    scale = cs.by_name("learner.scale", require_all=False).cast(pl.Float64, strict=False)
    left_alone = (
        pl.col(f"learner.{name}").cast(pl.Float64, strict=False).is_null() | pl.col(f"tuned.{name}").is_null()
        for name in tuned
        if name != "scale" and f"learner.{name}" in summary
    )
    in_view = (~is_hidden(f"learner.{name}") for name in ("scale", *tuned))
    return pl.all_horizontal(pl.coalesce(scale, 1.0) == 1, *left_alone, *in_view)


def _best_on_fresh_seeds(cells: pl.DataFrame, finals: Finals, confidence: float) -> pl.DataFrame:
    """Returns each learner's variant that wins on the first half of the seeds, measured on the other half."""
    halves = cells.select("row", half=(pl.col("seeds_wanted") // 2).min().over(_ENTRY))
    early, late = finals.split(halves["row"], halves["half"])
    trials = pl.concat(
        runs.group_by("row").agg(trial=pl.col("regret").mean()) for runs in early.by_cells(cells)
    )
    winners = cells.join(trials, on="row").sort("trial", "row").unique(_ENTRY, keep="first")
    measured = pl.concat(moments(runs, "regret") for runs in late.by_cells(winners))
    winners = winners.join(measured, on="row").sort("row").with_columns(regret_mean="mean")
    return (
        Comparison.over_seeds(winners, late, confidence)
        .standings.with_columns(SAMPLE_SIZE)
        .select(
            *_ENTRY,
            pl.col("cell").alias("best_cell"),
            pl.col("variant").alias("best_variant"),
            pl.col("n").alias("best_seeds"),
            pl.col("mean").alias("best_regret"),
            *interval(confidence, "best"),
            best_rank="rank",
        )
    )
