"""The answers, as the page and the terminal both give them: worst news first."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.claims import BUILT_IN, GUARANTEES, ORDERS
from lagbandit.analysis.report import reruns
from lagbandit.analysis.report.tables.table import Listing
from lagbandit.analysis.report.view import CALM, View, tallied

DOUBTS = 100  # in a table, that get a command


def verdicts(view: View, rows: int) -> Listing:
    """Each formula's ratio beside the verdicts, on the finest grouping of cells that fits in `rows`."""
    family = pl.format("{}, {}", "losses", view.labels.part("delays", view.labels.parameters))
    problems = pl.format("{} problems", pl.col("problem_label").n_unique().over("learner"))
    groupings = [
        (pl.col("learner_label"), pl.col("problem_label")),
        (pl.col("learner_label"), view.labels.problem("horizon")),
        (pl.col("learner_label"), family),
        (pl.col("learner"), family),
        (pl.col("learner"), problems.replace("1 problems", "1 problem")),
    ]
    for player, game in groupings:
        cells = view.cells.with_columns(learner_label=player, problem_label=game)
        if cells.n_unique(["learner_label", "problem_label"]) <= rows:
            break
    largest = pl.col("regret_mean").arg_max().fill_null(0)
    judged = []
    for name in GUARANTEES:
        outcome = pl.col(f"{name}_verdict")
        deciding = outcome == outcome.min()
        judged += [
            outcome.min(),
            pl.col(f"{name}_sense").filter(deciding).first(),
            tallied(outcome).alias(f"{name}_cells"),
            ((outcome == "holds") & pl.col(f"{name}_uniform")).sum().alias(f"{name}_uniform"),
            pl.col(f"{name}_ratio").filter(deciding).max(),
        ]
    frame = (
        cells.group_by("learner_label", "problem_label", maintain_order=True)
        .agg(
            pl.len().alias("cells"),
            pl.col("regret_mean", "regret_low", "regret_high", "single_run").get(largest),
            pl.col("drawn_table").any(),
            pl.col([f"{name}_ratio" for name in ORDERS]).max(),
            *judged,
            pl.col("news").min(),
            pl.col("cell")
            .sort_by("news", "theorem_ratio", descending=[False, True], nulls_last=True)
            .first(),
        )
        .sort("news", maintain_order=True)
        .drop("news")
        .rename({"regret_mean": "regret"})
        .with_columns(pl.when(cs.ends_with("_uniform") > 0).then(cs.ends_with("_uniform")))
    )
    counts = ("cell", "cells", *(f"{name}_cells" for name in GUARANTEES))
    if frame.height == cells.height:
        note = f"Regret is a mean, with its {view.level} interval."
        return Listing("verdicts", "The learners' guarantees", frame, note, rows, counts)
    note = (
        "A row gives its cells' largest regret, their worst verdict, the count of each verdict, and the "
        "largest ratio of regret to bound with that worst verdict. Of the cells that hold, it counts those "
        "that uniform play passes too. It leads to its worst cell."
    )
    return Listing("verdicts", "The learners' guarantees", frame, note, rows, ("cell",))


def violations(view: View) -> Listing:
    """The cells that break a bound, the furthest above it first."""
    broken = view.named(view.verdicts.filter(outcome="violated"))
    frame = broken.sort("ratio", descending=True, maintain_order=True).select(
        "learner_label",
        "problem_label",
        "instance",
        "bound",
        "sense",
        pl.col("estimate").alias("regret"),
        *[
            "value",
            "ratio",
            "ratio_low",
            "ratio_high",
            "runs_above",
            "seeds",
            "single_run",
            "drawn_table",
            "cell",
        ],
    )
    note = (
        f"The ratio is regret over the bound's value, with simultaneous {view.level} limits.{_senses(broken)}"
    )
    return Listing("violations", "Violations", frame, note, hidden=("cell",))


def claims(view: View) -> Listing:
    """The bounds that a study or the user claims, each at its worst cell."""
    claimed = view.named(view.verdicts.filter(~pl.col("bound").is_in(BUILT_IN), kind="bound"))
    frame = (
        claimed.sort("outcome", "ratio", descending=[False, True], nulls_last=True, maintain_order=True)
        .group_by("bound", "formula", "learner_label", "expect", maintain_order=True)
        .agg(
            pl.col("sense").first(),
            pl.len().alias("cells"),
            pl.col("outcome").first().alias("verdict"),
            tallied(pl.col("outcome")).alias("verdict_cells"),
            ((pl.col("outcome") == "holds") & pl.col("uniform_passes"))
            .sum()
            .replace(0, None)
            .alias("bound_uniform"),
            pl.col("problem_label").first().alias("worst_cell"),
            pl.col("estimate").first().alias("regret"),
            pl.col(
                "value",
                "ratio",
                "ratio_low",
                "ratio_high",
                "runs_above",
                "reason",
                "single_run",
                "drawn_table",
                "cell",
            ).first(),
        )
        .with_columns(pl.when(pl.col("value").is_null()).then("reason").alias("reason"))
        .drop("expect")
    )
    note = (
        f"Judged like a theorem. The ratio is regret over the bound, with simultaneous {view.level} limits."
    )
    return Listing("claims", "Claimed bounds", frame, note + _senses(claimed), hidden=("cell",))


def inconclusive(view: View) -> Listing:
    """Each unsettled check of a bound, with its limits, its reason and what would settle it."""
    checks = view.named(view.verdicts.filter(pl.col("outcome").is_in(["inconclusive", "unrefuted"])))
    checks = checks.sort(
        pl.col("bound").is_in(GUARANTEES), "outcome", "seconds_needed", nulls_last=True, maintain_order=True
    )
    commands = [reruns.for_check(view, check) for check in checks.head(DOUBTS).iter_rows(named=True)]
    frame = checks.select(
        *["learner_label", "problem_label", "instance", "bound", "sense", "value"],
        verdict="outcome",
        regret="estimate",
        regret_low="lower",
        regret_high="upper",
        seeds="seeds",
        reason="reason",
        settling_command=pl.Series(commands + [None] * (checks.height - len(commands)), dtype=pl.String),
        single_run="single_run",
        drawn_table="drawn_table",
        cell="cell",
    )
    note = (
        f"Regret has its simultaneous {view.level} limits.{_senses(checks)} The command reuses what is done."
    )
    return Listing("inconclusive", "Unsettled checks", frame, note, DOUBTS, ("cell",))


def averages(view: View) -> Listing:
    """Each learner's regret over a problem's instances, the longest games first."""
    best = view.cells.select(reference="cell", best="learner_label")
    frame = (
        view.named(view.results.averages)
        .join(best, on="reference", how="left", maintain_order="left")
        .sort(-pl.col("horizon"), "problem_label", "rank", maintain_order=True)
        .rename({"regret_mean": "regret"})
        .select(
            "learner_label",
            "problem_label",
            "instances",
            cs.starts_with("regret"),
            "rank",
            "best",
            cs.starts_with("difference"),
        )
    )
    note = f"With {view.level} intervals over instances. The difference from the best is paired by instance."
    return Listing("averages", "Averages over instances", frame, note)


def _senses(checks: pl.DataFrame) -> str:
    """A sentence for a table's note, if it needs one."""
    quantile = " Against a bound with a probability, regret is that quantile of the runs."
    return quantile if checks["probability"].count() else ""


def exemptions(view: View) -> Listing:
    frame = (
        view.verdicts.filter(pl.col("bound").is_in(GUARANTEES), outcome="not applicable")
        .group_by("learner", "bound", "reason", maintain_order=True)
        .len("cells")
        .sort("bound", descending=True, maintain_order=True)
    )
    return Listing("not_applicable", "Where a guarantee does not apply", frame)


def scaling(view: View) -> Listing:
    news = pl.min_horizontal(pl.col("outcome").min().over("series"), CALM)
    estimates = [
        f"{name}{end}" for name in ("exponent", "slope", "constant") for end in ("", "_low", "_high")
    ]
    series = view.scaling.sort(news, maintain_order=True)
    unsure = series.with_row_index("place").filter(verdict="inconclusive").head(DOUBTS)
    commands = {fit["place"]: reruns.for_series(view, fit) for fit in unsure.iter_rows(named=True)}
    frame = series.select(
        "learner_label",
        "problem_label",
        "bound",
        pl.col("outcome").alias("verdict"),
        "closeness",
        *estimates,
        "horizons",
        pl.when("drawn_table", instances=1).then(pl.lit("one")).alias("random_draws"),
        reason=pl.when(pl.col("verdict") == "inconclusive").then("reason"),
        settling_command=pl.Series([commands.get(place) for place in range(series.height)], dtype=pl.String),
    )
    note = (
        "On the three largest horizons, the exponent is the slope of log regret against log T, and the slope "
        "is that of log(regret / bound). The constant is the largest ratio. "
        f"Their intervals are simultaneous, at {view.level}."
    )
    if (series["method"] == "increments").any():
        note += " Against a logarithm, the slope is that of the regret gained for each unit of ln T."
    return Listing("scaling", "Growth with T", frame, note)


def failed_cells(view: View) -> Listing:
    frame = (
        view.cells.filter(pl.col("status") != "done")
        .sort("status", maintain_order=True)
        .select(
            "learner_label", "problem_label", "instance", "status", "seeds", "seeds_wanted", "error", "cell"
        )
    )
    note = "The same command takes these up again."
    return Listing("unfinished", "Failed and unfinished cells", frame, note, hidden=("cell",))


def ledger(view: View) -> Listing:
    frame = view.results.ledger.select("claim", "verdict", "evidence", "command")
    return Listing("ledger", "Ledger of claims", frame, hidden=("command",))
