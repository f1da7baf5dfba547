"""The tables that have a row for each cell."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.claims import BUILT_IN, GUARANTEES, ORDERS
from lagbandit.analysis.report.tables import columns
from lagbandit.analysis.report.tables.columns import (
    INSTANCE,
    LEARNER,
    PROBLEM,
    numbers,
)
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import View
from lagbandit.analysis.stats.summary import QUANTILES
from lagbandit.store.schema import TERMS

CELLS_SHOWN = 2000

_REGRET = {"regret": "regret_mean", "regret_low": "regret_low", "regret_high": "regret_high"}


def all_cells(view: View) -> ReportTable:
    """Returns every cell with its regret and verdicts. The CSV also has its facts and parameters."""
    parameters = view.cells.select(cs.starts_with("learner.", "losses.", "delays.", "tuned.")).columns
    bounds = [*view.claimed, *GUARANTEES]
    tightest = pl.max_horizontal(f"{name}_ratio" for name in view.claimed or ["theorem"])
    cells = view.cells.lazy().sort(
        "worst_outcome", tightest, descending=[False, True], nulls_last=True, maintain_order=True
    )
    frame = cells.select(
        "learner_label",
        view.labels.problem("horizon").alias("problem_label"),
        *["horizon", "instance", "seeds"],
        *(pl.col(source).alias(name) for name, source in _REGRET.items()),
        *(f"{name}_{part}" for name in bounds for part in ("verdict", "sense", "ratio")),
        *(f"{name}_ratio" for name in ORDERS),
        pl.col("theorem_uniform").alias("uniform_passes"),
        *["status", "measure", "single_run", "drawn_table", "cell"],
        *["arms", "total_delay", "max_delay", "stability_span", *BUILT_IN, *parameters],
    ).collect(engine="in-memory")
    shown = [LEARNER, PROBLEM, Column("horizon", "number", "T"), INSTANCE, columns.regret()]
    for name in bounds:  # a bound that few cells have would be a nearly empty column
        if name in GUARANTEES or 4 * frame[f"{name}_verdict"].count() >= frame.height:
            shown += [*columns.verdict_on(name), columns.ratio_to(name)]
    shown += [*map(columns.ratio_to, ORDERS), *numbers("seeds")]
    shown += [] if (frame["status"] == "done").all() else [Column("status")]
    note = f"The worst verdicts come first. Regret is a mean, with its {view.level} interval in brackets."
    return ReportTable("cells", "Every cell", frame, shown, note, CELLS_SHOWN)


def unfinished(view: View) -> ReportTable:
    """Returns the cells that failed, and then those that lack seeds."""
    cells = view.cells.filter(pl.col("status") != "done").sort("status", maintain_order=True)
    shown = [LEARNER, PROBLEM, INSTANCE, Column("status"), *numbers("seeds", "seeds_wanted"), Column("error")]
    frame = cells.select(*(column.name for column in shown), "cell")
    note = "The same command takes these up again."
    return ReportTable("unfinished", "Failed and unfinished cells", frame, shown, note)


def terms(view: View) -> ReportTable:
    """Returns the terms of each cell's guarantees, the longest games first."""
    parts = (
        view.played.with_columns(terms=view.stored.cells[f"{name}_terms"].gather(view.played["position"]))
        .select(
            "learner_label",
            "problem_label",
            "instance",
            pl.lit(name).alias("bound"),
            pl.col(name).alias("value"),
            pl.col("terms").struct.unnest(),
            **_REGRET,
            cell="cell",
            size="horizon",
        )
        .drop_nulls("value")
        for name in GUARANTEES
    )
    frame = (
        pl.concat(parts)
        .sort(-pl.col("size"), "problem_label", "learner_label", "instance", maintain_order=True)
        .drop("size")
    )
    note = (
        "A bound's value is the sum of its terms: skipped rounds, "
        "the penalty ln K / eta, variance, delay and others."
    )
    shown = [
        LEARNER,
        PROBLEM,
        INSTANCE,
        Column("bound"),
        *numbers("value", *(term.name for term in TERMS.fields)),
    ]
    return ReportTable("terms", "Terms of each bound", frame, [*shown, *numbers("regret", limits=True)], note)


def tails(view: View) -> ReportTable:
    """Returns the quantiles of each cell's realised regret, the heaviest tails first."""
    frame = view.played.select(
        *["learner_label", "problem_label", "instance", "seeds", "effective_seeds", "few_seeds"],
        pl.col("regret_mean").alias("regret"),
        *[*QUANTILES, "realised_max", "cell"],
    ).sort(pl.col("effective_seeds") / pl.col("seeds"), maintain_order=True)
    note = (
        "The heaviest tails come first. If a few costly runs make "
        "up most of the mean, the effective number of "
        "seeds is small, and the mean's interval may be too narrow."
    )
    shown = [LEARNER, PROBLEM, INSTANCE, *numbers("regret", "seeds", "effective_seeds")]
    spread = zip(
        [*QUANTILES, "realised_max"], ["5% quantile", "median", "95% quantile", "worst run"], strict=True
    )
    shown += [Column(name, "number", title) for name, title in spread]
    return ReportTable("tails", "Quantiles of realised regret", frame, shown, note)
