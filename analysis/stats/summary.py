"""Summarises the traces in a row for each cell: its mean regret, with an interval, and its quantiles."""

import polars as pl

from lagbandit.analysis.formulas.symbols import LAI_ROBBINS
from lagbandit.analysis.parameters import parameters
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import interval, moments, standard_error
from lagbandit.cell import records_among
from lagbandit.store.schema import FACTS, Stored

# These identify a cell.
NAMES = ["learner", "variant", "losses", "delays", "arms", "horizon", "instance", "switches"]
SERIES_NAMES = [name for name in NAMES if name not in ("horizon", "instance")]
QUANTILES = {"realised_q05": 0.05, "realised_median": 0.5, "realised_q95": 0.95}
FEW = 1 / 3  # a mean rests on a few seeds if the share of effective seeds is below this
SAMPLE_SIZE = pl.when("single_run").then(1).otherwise("n").alias("n")  # one run, however often it is repeated

_FAMILY = ["losses", "losses_params", "delays", "delays_params", "problem_content", "arms", "root_seed"]
_FAMILY += ["switches"]
_FACTS = [name for name, kind in FACTS.items() if not kind.is_nested() and name != "tuning"]


def with_mean_regret(stored: Stored, finals: Finals) -> pl.DataFrame:
    """Returns the stored cells with their `row`, `status`, and the moments and interval of their regret.

    A deterministic learner on one drawn table is a `single_run`, however many seeds repeat it.
    """
    status = (
        pl.when(pl.col("error").is_not_null())
        .then(pl.lit("failed"))
        .when(pl.col("seeds") >= pl.col("seeds_wanted"))
        .then(pl.lit("done"))
        .otherwise(pl.lit("unfinished"))
    )
    cells = stored.cells.with_row_index("row")
    means = pl.concat(moments(runs, "regret") for runs in finals.by_cells(cells))
    return (
        cells.with_columns(
            pl.col("measure").fill_null("best_arm"),
            single_run=(pl.col("single_run") & pl.col("drawn_table")).fill_null(False),
            exact=pl.col("exact").fill_null(False),
            drawn_table=pl.col("drawn_table").fill_null(False),
            first_seeds=pl.coalesce("first_seeds", "seeds_wanted"),
            lai_robbins=LAI_ROBBINS,
        )
        .drop(name for name, kind in FACTS.items() if kind.is_nested())
        .join(means, on="row", how="left", maintain_order="left")
        # Seeds that differ show that a learner has random numbers of its own.
        .with_columns(
            pl.col("exact", "single_run") & (pl.col("m2") <= 1e-18 * pl.col("mean") ** 2).fill_null(True)
        )
        .with_columns(SAMPLE_SIZE)
        .with_columns(
            *interval(stored.about.confidence, "regret"),
            regret_mean="mean",
            regret_se=standard_error,
            status=status,
        )
    )


def summarise(measured: pl.DataFrame, finals: Finals) -> pl.DataFrame:
    """Returns the frame `Results.summary`, in the order of the stored cells."""
    spread = pl.concat(map(_spread, finals.by_cells(measured)))
    variant, *columns = parameters(measured)
    series = [*_FAMILY, "learner", "learner_params", "learner_content"]
    failed = pl.col("instance").filter(pl.col("status") == "failed").n_unique().cast(pl.Int64)
    return measured.join(spread, on="row", how="left", maintain_order="left").select(
        "cell",
        *(variant if name == "variant" else name for name in NAMES),
        "root_seed",
        pl.col("cell").min().over(series).alias("series"),
        pl.col("cell").min().over(*_FAMILY, "horizon", "instance").alias("problem"),
        pl.col("grids").list.join(", "),
        *["status", "error", "seeds", "seeds_wanted", "first_seeds"],
        failed.over(*series, "horizon").alias("instances_failed"),
        *["regret_mean", "regret_se", "regret_low", "regret_high"],
        *["realised_mean", *QUANTILES, "realised_max"],
        pl.when("single_run").then(1.0).otherwise("effective_seeds").alias("effective_seeds"),
        (pl.col("effective_seeds") < FEW * pl.col("n")).alias("few_seeds"),
        pl.Series("max_growth", finals.max_growth, nan_to_null=True),
        *_FACTS,
        "lai_robbins",
        *columns,
        *records_among(measured.columns),
    )


def _spread(runs: pl.DataFrame) -> pl.DataFrame:
    """Returns how far the runs of each cell differ."""
    regret, realised = pl.col("regret"), pl.col("realised_regret")
    return runs.group_by("row").agg(
        *(realised.quantile(share, "linear").alias(name) for name, share in QUANTILES.items()),
        realised_mean=realised.mean(),
        realised_max=realised.max(),
        effective_seeds=(regret.abs().sum() ** 2 / (regret**2).sum()).fill_nan(pl.len()),
    )
