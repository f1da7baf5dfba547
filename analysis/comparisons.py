"""Learners against each other, on the same draw of losses and delays."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.intervals import interval, moments
from lagbandit.analysis.summary import NAMES, SAMPLE_SIZE

_PROBLEM = ["problem", *(name for name in NAMES if name not in ("learner", "variant"))]
_ENTRY = ["problem", "learner"]


def pair(summary: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each cell's regret less that of its problem's best cell, seed by seed.

    The data pick the best cell, so the intervals are wide enough to hold for all the problem's pairs at once.
    """
    best = pl.col("regret_mean").arg_min()
    rivals = (
        summary.select("cell", "problem", *NAMES, "regret_mean", "single_run")
        .with_row_index("row")
        .drop_nulls("regret_mean")
        .with_columns(
            reference_row=pl.col("row").get(best).over("problem"),
            reference=pl.col("cell").get(best).over("problem"),
            reference_learner=pl.col("learner").get(best).over("problem"),
            reference_variant=pl.col("variant").get(best).over("problem"),
            single_run=pl.col("single_run") & pl.col("single_run").get(best).over("problem"),
            pairs=(pl.len() * (pl.len() - 1.0) / 2).over("problem"),
        )
        .filter(pl.col("row") != pl.col("reference_row"))
    )
    references = finals.lazy().filter(pl.col("row").is_in(rivals["reference_row"].unique().implode()))
    differences = (
        finals.lazy()
        .join(rivals.lazy().select("row", "reference_row"), on="row", maintain_order="left")
        .join(
            references.select("seed", reference_row="row", reference_regret="regret"),
            on=["reference_row", "seed"],
            maintain_order="left",
        )
        .select("row", difference=pl.col("regret") - pl.col("reference_regret"))
        .collect(engine="streaming")
    )
    rivals = rivals.join(moments(differences, "difference"), on="row", maintain_order="left")
    return rivals.with_columns(SAMPLE_SIZE).select(
        *["cell", "problem", *NAMES, "reference", "reference_learner", "reference_variant"],
        pl.col("n").alias("seeds"),
        pl.col("mean").alias("difference"),
        *interval(1 - (1 - confidence) / pl.col("pairs"), "difference"),
    )


def average(summary: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each series' regret at each horizon, over its instances, and how far it is behind the best."""
    cells = (
        summary.drop_nulls("regret_mean")
        .filter(pl.int_range(pl.len()).eq(pl.col("seeds").arg_max()).over("series", "horizon", "instance"))
        .filter(pl.len().over("series", "horizon") > 1)
        .with_row_index("first")
        .with_columns(
            pl.col("first").min().over("series", "horizon"),
            pl.col("problem").get(pl.col("instance").arg_min()).over("series", "horizon"),
        )
    )
    averages = (
        cells.unique("first", keep="first", maintain_order=True)
        .select("first", "cell", "series", *NAMES, "measure", "problem")
        .join(moments(cells, "regret_mean", by="first"), on="first", maintain_order="left")
        .with_columns(*interval(confidence, "regret"), regret_mean="mean", single_run=False)
    )
    # To `pair`, an average is a cell whose seeds are its instances.
    instances = cells.select(row=pl.col("first").rank("dense") - 1, seed="instance", regret="regret_mean")
    behind = pair(averages, instances, confidence).drop("problem", *NAMES, "seeds")
    return averages.select(
        *["cell", "series", *(name for name in NAMES if name != "instance"), "measure"],
        pl.col("n").alias("instances"),
        *["regret_mean", "regret_low", "regret_high"],
        rank=pl.col("regret_mean").rank("min").over("problem").cast(pl.Int64),
    ).join(behind, on="cell", how="left", maintain_order="left")


def rank(summary: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """For each problem and learner, its regret as theory tunes it and at its best swept variant."""
    cells = summary.with_row_index("row").drop_nulls("regret_mean")
    theory = (
        cells.filter(_as_theory_tunes(summary))
        .unique(_ENTRY, keep="first")
        .select(
            *_ENTRY,
            theory_cell="cell",
            theory_variant="variant",
            theory_seeds="seeds",
            theory_regret="regret_mean",
            theory_low="regret_low",
            theory_high="regret_high",
        )
    )
    entries = cells.group_by(_ENTRY, maintain_order=True).agg(
        pl.col(_PROBLEM[1:]).first(), variants=pl.len().cast(pl.Int64)
    )
    best = _best_on_fresh_seeds(cells, finals, confidence)
    return (
        entries.join(theory, on=_ENTRY, how="left", maintain_order="left")
        .join(best, on=_ENTRY, how="left", maintain_order="left")
        .select(*_PROBLEM, pl.exclude(_PROBLEM))
        .with_columns(
            pl.col(f"{tuning}_regret").rank("min").over("problem").cast(pl.Int64).alias(f"{tuning}_rank")
            for tuning in ["theory", "best"]
        )
    )


def _as_theory_tunes(summary: pl.DataFrame) -> pl.Expr:
    """Whether `scale`, if any, is 1, and no number that the learner would tune was set by hand."""
    tuned = [name.removeprefix("tuned.") for name in summary.columns if name.startswith("tuned.")]
    scale = cs.by_name("learner.scale", require_all=False).cast(pl.Float64, strict=False)
    left_alone = (
        pl.col(f"learner.{name}").cast(pl.Float64, strict=False).is_null() | pl.col(f"tuned.{name}").is_null()
        for name in tuned
        if name != "scale" and f"learner.{name}" in summary
    )
    return pl.all_horizontal(pl.coalesce(scale, 1.0) == 1, *left_alone)


def _best_on_fresh_seeds(cells: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """The variant that wins on the first half of the seeds, measured on the rest."""
    halves = cells.select("row", half=(pl.col("seeds_wanted") // 2).min().over(_ENTRY))
    seeds = finals.select("row", "regret")
    early = finals["seed"] < finals["row"].replace_strict(
        halves["row"], halves["half"], return_dtype=pl.Int32
    )
    trials = seeds.filter(early).group_by("row").agg(trial=pl.col("regret").mean())
    winners = cells.join(trials, on="row").sort("trial", "row").unique(_ENTRY, keep="first")
    winners = winners.join(moments(seeds.filter(~early), "regret"), on="row")
    return winners.with_columns(SAMPLE_SIZE).select(
        *_ENTRY,
        pl.col("cell").alias("best_cell"),
        pl.col("variant").alias("best_variant"),
        pl.col("n").alias("best_seeds"),
        pl.col("mean").alias("best_regret"),
        *interval(confidence, "best"),
    )
