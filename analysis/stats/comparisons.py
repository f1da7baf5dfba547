"""Learners against each other, on the same draw of losses and delays."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.stats.intervals import allowing_for_rounding, interval, moments
from lagbandit.analysis.stats.summary import NAMES, SAMPLE_SIZE

_PROBLEM = ["problem", *(name for name in NAMES if name not in ("learner", "variant"))]
_ENTRY = ["problem", "learner"]


def compare(entries: pl.DataFrame, runs: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each entry against the best on its problem, seed by seed. This is the one place that decides a tie.

    `entries` have a `row`, `problem`, `horizon`, `regret_mean` and `single_run`, and `runs` a `row`, `seed`
    and `regret`. An entry `ties` unless the interval of its `difference` lies above 0. The data pick each
    `reference_row`, so the intervals are wide enough to hold for all the pairs on all the problems at once.
    """
    best = pl.col("regret_mean").arg_min()
    entries = entries.select(
        "row",
        "horizon",
        reference_row=pl.col("row").get(best).over("problem"),
        least=pl.col("regret_mean").min().over("problem"),
        single_run=pl.col("single_run") & pl.col("single_run").get(best).over("problem"),
        rivals=pl.len().over("problem") - 1.0,
    )
    pairs, is_best = max(float(entries["rivals"].sum()) / 2, 1), pl.col("row") == pl.col("reference_row")
    references = runs.lazy().filter(pl.col("row").is_in(entries["reference_row"].unique().implode()))
    differences = (
        runs.lazy()
        .join(entries.lazy().filter(~is_best).select("row", "reference_row"), on="row", maintain_order="left")
        .join(
            references.select("seed", reference_row="row", reference_regret="regret"),
            on=["reference_row", "seed"],
            maintain_order="left",
        )
        .select("row", difference=pl.col("regret") - pl.col("reference_regret"))
        .collect(engine="streaming")
    )
    rounding = allowing_for_rounding(pl.col("least")) - pl.col("least")
    lowest = pl.when("single_run").then("difference").otherwise("difference_low")
    return (
        entries.join(moments(differences, "difference"), on="row", how="left", maintain_order="left")
        .with_columns(SAMPLE_SIZE)
        .with_columns(*interval(1 - (1 - confidence) / pairs, "difference"), difference="mean")
        .select(
            *["row", "reference_row", "rivals", "n", "difference", "difference_low", "difference_high"],
            ties=(lowest <= rounding).fill_null(True),
        )
    )


def pair(summary: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each cell's regret less that of its problem's best cell, seed by seed."""
    cells = summary.with_row_index("row").drop_nulls("regret_mean")
    references = cells.select(
        reference_row="row", reference="cell", reference_learner="learner", reference_variant="variant"
    )
    return (
        cells.select("row", "cell", "problem", *NAMES)
        .join(compare(cells, finals, confidence).drop_nulls("difference"), on="row", maintain_order="left")
        .join(references, on="reference_row", maintain_order="left")
        .select(
            *["cell", "problem", *NAMES, "reference", "reference_learner", "reference_variant"],
            pl.col("n").alias("seeds"),
            *["difference", "difference_low", "difference_high", "ties"],
        )
    )


def average(summary: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each series' regret at each horizon, over its instances, and how far it is behind the best.

    One that failed on some instances has no average, and is left out.
    """
    cells = (
        summary.drop_nulls("regret_mean")
        .filter(instances_failed=0)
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
    averages = averages.join(behind, on="cell", how="left", maintain_order="left")
    return averages.with_columns(pl.col("ties").fill_null(True)).select(
        *["cell", "series", *(name for name in NAMES if name != "instance"), "measure"],
        pl.col("n").alias("instances"),
        *["regret_mean", "regret_low", "regret_high"],
        _rank("regret_mean").alias("rank"),
        *behind.columns[1:],
    )


def _rank(regret: str) -> pl.Expr:
    """1 for a problem's best and whatever ties with it, and otherwise the place of the mean."""
    return pl.when("ties").then(1).otherwise(pl.col(regret).rank("min").over("problem")).cast(pl.Int64)


def rank(summary: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """For each problem and learner, its regret as theory tunes it and at its best swept variant."""
    cells = summary.with_row_index("row").drop_nulls("regret_mean")
    theory = cells.filter(_as_theory_tunes(summary)).unique(_ENTRY, keep="first", maintain_order=True)
    theory = theory.join(compare(theory, finals, confidence).select("row", "ties"), on="row").select(
        *_ENTRY,
        theory_cell="cell",
        theory_variant="variant",
        theory_seeds="seeds",
        theory_regret="regret_mean",
        theory_low="regret_low",
        theory_high="regret_high",
        theory_rank=_rank("regret_mean"),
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
    seeds = finals.select("row", "seed", "regret")
    early = finals["seed"] < finals["row"].replace_strict(
        halves["row"], halves["half"], return_dtype=pl.Int32
    )
    trials = seeds.filter(early).group_by("row").agg(trial=pl.col("regret").mean())
    winners = cells.join(trials, on="row").sort("trial", "row").unique(_ENTRY, keep="first")
    winners = winners.join(moments(seeds.filter(~early), "regret"), on="row").sort("row")
    late = compare(winners.with_columns(regret_mean="mean"), seeds.filter(~early), confidence)
    winners = winners.join(late.select("row", "ties"), on="row")
    return winners.with_columns(SAMPLE_SIZE).select(
        *_ENTRY,
        pl.col("cell").alias("best_cell"),
        pl.col("variant").alias("best_variant"),
        pl.col("n").alias("best_seeds"),
        pl.col("mean").alias("best_regret"),
        *interval(confidence, "best"),
        best_rank=_rank("mean"),
    )
