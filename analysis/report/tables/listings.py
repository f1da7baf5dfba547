"""The tables that only the page has room for."""

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import BUILT_IN, GUARANTEES, ORDERS
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.tables.table import Listing
from lagbandit.analysis.report.view import UNCLAIMED, View, tallied

CELLS_SHOWN = 2000
REASONS = 8

_FEEDBACK = {
    "timestamped": "round and loss",
    "announced": "round and loss; d_t before acting",
    "unstamped": "arm and loss, with no round",
    "anonymous": "the sum of the round's arrivals",
    "full": "every arm's loss",
    "conversions": "successes only",
    "contextual": "round, loss and context",
    "advice": "round, loss and the policies' advice",
}
_REGRET = {"regret": "regret_mean", "regret_low": "regret_low", "regret_high": "regret_high"}


def grids(view: View) -> Listing:
    """A row for each grid and learner, against the grid's own order of growth, or else `rate`."""
    keys = ["grid", "learner"]
    cells = (
        view.played.select("cell", "series", "learner", "feedback", "grids", cs.starts_with("theorem_"))
        .join(view.stored.cells.select("cell", "knows"), on="cell", maintain_order="left")
        .explode("grids")
        .rename({"grids": "grid"})
        .filter(pl.col("grid") != "")
    )
    verdict, bound = pl.col("theorem_verdict"), pl.col("bound")
    known = (
        pl.col("knows")
        .list.eval(pl.element().replace(formatting.SYMBOLS))
        .list.join(", ")
        .replace("", "nothing")
    )
    theorems = cells.group_by(keys, maintain_order=True).agg(
        known.first(),
        pl.col("feedback").first().replace(_FEEDBACK),
        verdict.min(),
        tallied(verdict).alias("theorem_cells"),
        pl.col("theorem_ratio").filter(verdict == verdict.min()).max(),
        why_no_theorem=pl.when(verdict.min() == "not applicable").then(pl.col("theorem_reason").first()),
    )
    # A series may lie in several grids. A grid's own order is one that all its series have.
    members = cells.select(*keys, "series").unique().with_columns(members=pl.len().over(keys))
    orders = (
        members.join(view.scaling.drop("learner").filter(bound != "oracle_rate"), on="series")
        .filter((bound == "rate") | (pl.len().over(*keys, "bound") == pl.col("members")))
        .sort(bound.is_in(UNCLAIMED), "bound", "outcome", -pl.col("slope"), "series")
        .unique(keys, keep="first")
        .select(
            *keys,
            cs.starts_with("exponent"),
            order_formula=pl.col("formula").replace(ORDERS),
            growth_verdict="outcome",
        )
    )
    frame = theorems.join(orders, on=keys, how="left", maintain_order="left").select(
        *keys,
        "knows",
        "feedback",
        "order_formula",
        "growth_verdict",
        cs.starts_with("exponent"),
        *["theorem_verdict", "theorem_cells", "theorem_ratio", "why_no_theorem"],
    )
    note = "What each learner is told in advance and what it sees, with its worst verdicts in the grid."
    reasons = frame.select("learner", "why_no_theorem").drop_nulls().unique(maintain_order=True).head(REASONS)
    note += "".join(f" No theorem for {learner}: {reason}" for learner, reason in reasons.iter_rows())
    return Listing("settings", "Settings", frame, note, hidden=("why_no_theorem",))


def cells(view: View) -> Listing:
    parameters = view.cells.select(cs.starts_with("learner.", "losses.", "delays.", "tuned.")).columns
    tightest = pl.max_horizontal(f"{name}_ratio" for name in view.claimed or ["theorem"])
    frame = view.cells.sort(
        "news", tightest, descending=[False, True], nulls_last=True, maintain_order=True
    ).select(
        "learner_label",
        view.labels.problem("horizon").alias("problem_label"),
        "horizon",
        "instance",
        "seeds",
        *(pl.col(source).alias(name) for name, source in _REGRET.items()),
        *(
            f"{name}_{part}"
            for name in [*view.claimed, *GUARANTEES]
            for part in ("verdict", "sense", "ratio")
        ),
        *(f"{name}_ratio" for name in ORDERS),
        pl.col("theorem_uniform").alias("uniform_passes"),
        *[
            "status",
            "measure",
            "single_run",
            "drawn_table",
            "cell",
            "arms",
            "total_delay",
            "max_delay",
            "stability_span",
            *BUILT_IN,
            *parameters,
        ],
    )
    note = f"Worst news first, then the tightest bound. Regret is a mean with its {view.level} interval."
    hidden = frame.columns[frame.columns.index("measure") :]
    if (frame["status"] == "done").all():
        hidden.append("status")
    return Listing("cells", "Cells", frame, note, CELLS_SHOWN, tuple(hidden))


def terms(view: View) -> Listing:
    """A row for each cell and guarantee."""
    parts = (
        view.played.join(view.stored.cells.select("cell", terms=f"{name}_terms"), on="cell")
        .drop_nulls(name)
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
        for name in GUARANTEES
    )
    frame = (
        pl.concat(parts)
        .sort(-pl.col("size"), "problem_label", "learner_label", "instance", maintain_order=True)
        .drop("size")
    )
    note = (
        "Skipped rounds, the penalty (ln K / eta), variance, delay and other terms sum to the bound's value."
    )
    return Listing("terms", "Terms of each bound", frame, note, hidden=("cell",))


def tails(view: View) -> Listing:
    frame = view.played.sort(pl.col("effective_seeds") / pl.col("seeds"), maintain_order=True).select(
        *["learner_label", "problem_label", "instance", "seeds", "effective_seeds", "few_seeds"],
        pl.col("regret_mean").alias("regret"),
        *["realised_q05", "realised_median", "realised_q95", "realised_max", "cell"],
    )
    note = "Heaviest tails first. Where few seeds carry the mean, its interval may be too narrow."
    return Listing("tails", "Quantiles of realised regret", frame, note, hidden=("cell",))


def paired(view: View) -> Listing:
    players = view.cells.select(reference="cell", best="learner_label")
    frame = (
        view.named(view.results.paired)
        .join(players, on="reference", maintain_order="left")
        .sort(-pl.col("horizon"), "problem_label", "instance", "difference", "learner_label")
        .select(
            "problem_label",
            "instance",
            "learner_label",
            "best",
            cs.starts_with("difference"),
            "ties",
            "seeds",
            "cell",
        )
    )
    note = f"Regret less that of the problem's best cell, by seed, with simultaneous {view.level} intervals."
    return Listing("paired", "Paired differences", frame, note, hidden=("cell",))


def leaderboard(view: View) -> Listing:
    """Ranks compare only within one field, so this covers the problems that the largest field shares."""
    field = pl.col("learner").sort().str.join("\0").over("problem")
    # A learner that failed on a problem would be ranked only on those that it survived.
    broken = view.cells.filter((pl.col("status") == "failed").all().over("problem", "learner"))["learner"]
    entries = view.results.leaderboard.filter(~pl.col("learner").is_in(broken.implode()))
    entries = entries.with_columns(field=field, rivals=pl.len().over("problem"))
    largest = pl.col("field").sort_by("rivals", pl.len().over("field"), "field").last()
    entries = entries.filter(pl.col("rivals") > 1, pl.col("field") == largest)
    tunings = ["theory", "best"] if (entries["variants"] > 1).any() else ["theory"]
    scores = []
    for tuning in tunings:
        first = pl.col(f"{tuning}_rank") == 1
        entries = entries.with_columns((first.sum().over("problem") == 1).alias(f"{tuning}_alone"))
        scores += [
            pl.col(f"{tuning}_rank").mean().alias(f"{tuning}_mean_rank"),
            (first & pl.col(f"{tuning}_alone")).sum().alias(f"{tuning}_wins"),
            (first & ~pl.col(f"{tuning}_alone")).sum().alias(f"{tuning}_ties"),
        ]
    frame = entries.group_by("learner").agg(pl.len().alias("problems"), *scores)
    note = (
        "Ranks by mean regret, on the problems that all these learners share. Those that tie with the best "
        "share its rank. Theory is the default tuning."
    )
    if len(broken):
        note += f" Left out, for failing on some problem: {shortened(', '.join(broken.unique().sort()))}."
    if "best" in tunings:
        note += " Best is the swept variant that wins on half the seeds, measured on the other half."
    frame = frame.sort(f"{tunings[-1]}_mean_rank", "learner", nulls_last=True)
    return Listing("leaderboard", "Leaderboard", frame, note)


def standings(view: View) -> Listing:
    """The leaderboard problem by problem, where learners have variants to choose from."""
    games = view.cells.select("problem", "problem_label").unique("problem")
    players = view.cells.select(best_cell="cell", best_variant="learner_label")
    frame = (
        view.contests.drop("best_variant")
        .join(games, on="problem")
        .join(players, on="best_cell", how="left")
        .rename({"theory_regret": "theory", "best_regret": "best"})
        .sort("problem_label", "instance", "best", "learner", nulls_last=True)
        .select(
            "problem_label",
            "instance",
            "learner",
            cs.matches("^(theory|best)(_low|_high|_rank)?$"),
            "best_variant",
            "problem",
        )
    )
    note = f"Mean regret with its {view.level} interval, tuned by theory, and at best on fresh seeds."
    return Listing("standings", "Standings on each problem", frame, note, hidden=("problem",))
