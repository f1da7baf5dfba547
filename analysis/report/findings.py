"""The answers, as the page and the terminal both give them: worst news first."""

import polars as pl

from lagbandit.analysis.report.tables import Table
from lagbandit.analysis.report.view import CALM, View
from lagbandit.analysis.verdicts import BUILT_IN, GUARANTEES, ORDERS


def verdicts(view: View, rows: int) -> Table:
    """Each formula's ratio beside the verdicts, on the finest grouping of cells that fits in `rows`."""
    family = pl.format("{}, {}", "losses", pl.col("delays").replace("none", "no delay"))
    problems = pl.format("{} problems", pl.col("game").n_unique().over("learner"))
    groupings = [
        (pl.col("player"), pl.col("game")),
        (pl.col("player"), view.labels.game("horizon")),
        (pl.col("player"), family),
        (pl.col("learner"), family),
        (pl.col("learner"), problems.replace("1 problems", "1 problem")),
    ]
    for player, game in groupings:
        cells = view.cells.with_columns(player=player, game=game)
        if cells.n_unique(["player", "game"]) <= rows:
            break
    alone = pl.len() == 1
    judged = []
    for name in GUARANTEES:
        outcome = pl.col(f"{name}_verdict")
        deciding = outcome == outcome.min()
        judged += [
            outcome.min(),
            deciding.sum().alias(f"{name}_cells"),
            pl.col(f"{name}_ratio").filter(deciding).max(),
        ]
    frame = (
        cells.group_by("player", "game", maintain_order=True)
        .agg(
            pl.len().alias("cells"),
            pl.when(alone).then(pl.col("regret_mean", "regret_low", "regret_high").first()),
            pl.col([f"{name}_ratio" for name in ORDERS]).max(),
            *judged,
            pl.col("news").min(),
        )
        .sort("news", maintain_order=True)
        .drop("news")
        .rename({"regret_mean": "regret"})
    )
    counts = ("cells", *(f"{name}_cells" for name in GUARANTEES))
    if frame.height == cells.height:
        note = f"Regret is a mean, with its {view.level} interval where shown."
        return Table("verdicts", "The learners' guarantees", frame, note, rows, counts)
    note = (
        "A row gives its cells' worst verdict, how many have it, and their largest ratio of regret to bound."
    )
    return Table("verdicts", "The learners' guarantees", frame, note, rows, ("regret",))


def violations(view: View) -> Table:
    """The cells that break a bound, the furthest above it first."""
    frame = (
        view.named(view.verdicts.filter(outcome="violated"))
        .sort("ratio", descending=True, maintain_order=True)
        .select(
            "player",
            "game",
            "instance",
            "bound",
            pl.col("regret_mean").alias("regret"),
            *["value", "ratio", "ratio_low", "ratio_high", "seeds", "cell"],
        )
    )
    note = f"The ratio is regret over the bound's value, with simultaneous {view.level} limits."
    return Table("violations", "Violations", frame, note)


def claims(view: View) -> Table:
    """The bounds that a study or the user claims, each at its worst cell."""
    claimed = view.named(view.verdicts.filter(~pl.col("bound").is_in(BUILT_IN), kind="bound"))
    frame = (
        claimed.sort("outcome", "ratio", descending=[False, True], nulls_last=True, maintain_order=True)
        .group_by("bound", "formula", "player", "expect", maintain_order=True)
        .agg(
            pl.len().alias("cells"),
            pl.col("outcome").first().alias("verdict"),
            (pl.col("outcome") == pl.col("outcome").first()).sum().alias("verdict_cells"),
            pl.col("game").first().alias("worst_cell"),
            pl.col("regret_mean").first().alias("regret"),
            pl.col("value", "ratio", "ratio_low", "ratio_high", "reason").first(),
        )
        .with_columns(pl.when(pl.col("value").is_null()).then("reason").alias("reason"))
        .drop("expect")
    )
    note = (
        f"Judged like a theorem. The ratio is regret over the bound, with simultaneous {view.level} limits."
    )
    return Table("claims", "Claimed bounds", frame, note)


def exemptions(view: View) -> Table:
    frame = (
        view.verdicts.filter(pl.col("bound").is_in(GUARANTEES), outcome="not applicable")
        .group_by("learner", "bound", "reason", maintain_order=True)
        .len("cells")
        .sort("bound", descending=True, maintain_order=True)
    )
    return Table("not_applicable", "Where a guarantee does not apply", frame)


def scaling(view: View) -> Table:
    news = pl.min_horizontal(pl.col("outcome").min().over("series"), CALM)
    estimates = [
        f"{name}{end}" for name in ("exponent", "slope", "constant") for end in ("", "_low", "_high")
    ]
    frame = view.scaling.sort(news, maintain_order=True).select(
        "player",
        "game",
        "bound",
        pl.col("outcome").alias("verdict"),
        *estimates,
        "horizons",
        reason=pl.when(pl.col("verdict") == "inconclusive").then("reason"),
    )
    note = (
        "On the three largest horizons, the exponent is the slope of log regret against log T, and the slope "
        "is that of log(regret / bound). The constant is the largest ratio. "
        f"Limits are simultaneous, at {view.level}. Short games may not show the final exponent."
    )
    return Table("scaling", "Growth with T", frame, note)


def troubles(view: View) -> Table:
    frame = (
        view.cells.filter(pl.col("status") != "done")
        .sort("status", maintain_order=True)
        .select("player", "game", "instance", "status", "seeds", "seeds_wanted", "error", "cell")
    )
    return Table("unfinished", "Failed and unfinished cells", frame, "The same command takes these up again.")


def ledger(view: View) -> Table:
    frame = view.results.ledger.select("claim", "verdict", "evidence", "command")
    return Table("ledger", "Ledger of claims", frame, hidden=("command",))
