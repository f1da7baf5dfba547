"""The check `wins`: that one learner has less regret than each of the others, on every problem."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from lagbandit import limits
from lagbandit.analysis import formatting
from lagbandit.analysis.ledger.entries import Check
from lagbandit.analysis.ledger.finding import Finding, decided, risk_of_a_check, tally
from lagbandit.analysis.stats import samples
from lagbandit.analysis.stats.bound_estimates import with_first_seeds_regret
from lagbandit.analysis.stats.comparisons import Comparison
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.analysis.stats.outcomes import worst
from lagbandit.analysis.stats.verdicts import FORECAST_MARGIN

if TYPE_CHECKING:
    from lagbandit.analysis.sweep_analysis import Analysis


def find(sweep: "Analysis", check: Check, cells: pl.DataFrame, axis: str) -> Finding:
    """Judges each comparison. A lead `holds` by confidence limits, and is `unrefuted` if it is not a tie."""
    entered = cells.filter((pl.col("learner") == check.learner).any().over("problem"))
    ahead, behind = pl.col("reference_learner") == check.learner, pl.col("learner") == check.learner
    compared, left_out = _compared(sweep, entered)
    if (rows := compared.filter(ahead != behind)).is_empty():
        return Finding("not run", f"No problem has both {check.learner} and another learner.")
    # The data pick each problem's best, so the limits must hold for all its pairs, in both orders.
    rivals = compared["reference"].unique_counts()
    risk = risk_of_a_check(sweep.about) / float((rivals * (rivals + 1)).sum())
    kinds = rows.group_by(pl.col("instances").is_null(), maintain_order=True)
    found = pl.concat(
        _limits(differences, risk, sweep.about.confidence)
        for _, alike in kinds
        for differences in _differences(sweep, alike)
    )
    rows = rows.join(found, on="cell", maintain_order="left")

    least = pl.when("exact").then("difference").otherwise("lower")
    shown = (least > allowing_for_rounding(pl.lit(0.0))).fill_null(False)
    rows = rows.with_columns(
        decided((behind & shown).all().over("reference"), ahead & shown, ahead & ~pl.col("ties"))
    )
    overall = worst(rows["outcome"].unique())
    top = rows.filter(outcome=overall).sort("difference").row(0, named=True)
    difference = formatting.estimate(top["difference"], top["difference_low"], top["difference_high"])
    closest = f"{top['reference_learner']} is ahead of {top['learner']} by {difference}"
    sample = f" on the average of {top['instances']:,} instances" if top["instances"] else ""
    text = f"{check.learner} wins: {tally(rows['outcome'], 'comparison')}. At the closest, {closest}{sample}."
    unsettled = rows.filter(~shown, ~pl.col("ties"), pl.col("needed") <= limits.SEEDS)
    if unsettled.height and overall != "violated":
        needed, instances = unsettled.sort("needed").select("needed", "instances").row(-1)
        unit = "instance" if instances else "seed"
        text += f" A guarantee would take about {formatting.counted(int(needed), unit)}."
    if left_out:
        overall = worst([overall, "inconclusive"])
        text += f" {left_out[0]} has one instance where the others have several, so it is not compared."
    by_seed = unsettled.filter(pl.col("instances").is_null())
    needs = by_seed.unpivot(["cell", "reference"], index="needed").group_by("value").agg(pl.max("needed"))
    return Finding(
        overall, text, closest, seeds_needed={cell: int(seeds) for cell, seeds in needs.iter_rows()}
    )


def _compared(sweep: "Analysis", cells: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Pairs these cells with the best of them on each problem: on the average, where it has instances.

    Also returns the learners that have no average on a problem where the others do.
    """
    cells, confidence = cells.filter(instances_failed=0), sweep.about.confidence
    averages = Comparison.over_instances(cells, confidence)
    entries = averages.standings.filter(pl.col("rivals") > 0).select("series", "horizon", averaged=True)
    cells = cells.join(entries, on=["series", "horizon"], how="left", maintain_order="left")
    on_averaged_problem = pl.col("averaged").any().over("problem")
    others = sweep.with_rows(cells.filter(~on_averaged_problem))
    by_seed = Comparison.over_seeds(others, sweep.finals, confidence).paired()
    left_out = cells.filter(on_averaged_problem, pl.col("averaged").is_null())["learner"].to_list()
    return pl.concat([averages.averages().drop_nulls("reference"), by_seed], how="diagonal_relaxed"), left_out


def _limits(differences: pl.DataFrame, risk: float, confidence: float) -> pl.DataFrame:
    """Returns the `lower` limit of each sample's mean, and the size `needed` to bring a limit to 0."""
    needed = FORECAST_MARGIN * samples.runs_needed(differences.with_columns(target=0.0), risk)
    found = samples.with_limits(differences, risk, confidence)
    return found.select("cell", "exact", "lower", needed=needed.ceil())


def _differences(sweep: "Analysis", rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yields, in batches, each row's sample of its regret less its reference's: by instance, or by seed."""
    cells = sweep.with_rows(sweep.cells.drop_nulls("regret_mean"))
    if rows["instances"].count():
        cells = samples.with_instance_range(
            with_first_seeds_regret(cells, sweep.finals), ["series", "horizon"]
        )
        runs = rows.select(cell=pl.col("cell").append(pl.col("reference")).unique()).join(
            cells.select("cell", "series", "horizon"), on="cell"
        )
        runs = runs.join(
            cells.select("series", "horizon", "regret", "floor", "ceiling", unit="instance", exact=False),
            on=["series", "horizon"],
        ).unique(["cell", "unit"])
        yield _paired(rows, runs)
        return
    cells = cells.select("cell", "row", "exact", floor="least_regret", ceiling="worst_regret")
    for batch in sweep.finals.batches(sweep.with_rows(rows.select("cell", "reference"))):
        both = cells.filter(pl.col("cell").is_in(pl.concat([batch["cell"], batch["reference"]]).implode()))
        yield _paired(batch, both.join(sweep.finals.of(both["row"]).rename({"seed": "unit"}), on="row"))


def _paired(rows: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Returns the samples of differences, from the `regret` of each `cell` on each `unit`."""
    width = (pl.col("ceiling") - pl.col("floor")).first()
    return (
        rows.select("cell", "reference")
        .join(runs, on="cell")
        .join(runs.select("unit", reference="cell", best="regret", both="exact"), on=["reference", "unit"])
        .sort("cell", "unit")
        .group_by("cell", maintain_order=True)
        .agg(
            values=pl.col("regret") - pl.col("best"),
            floor=-width,
            ceiling=width,
            exact=(pl.col("exact") & pl.col("both")).all(),
        )
    )
