"""Decides the verdict on each bound in each cell. docs/reference/verdicts.md has the same rules."""

from collections.abc import Mapping
from math import inf
from typing import Any

import polars as pl

from lagbandit import limits
from lagbandit.analysis import formatting
from lagbandit.analysis.formatting import one_in
from lagbandit.analysis.stats import bound_estimates
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.intervals import allowing_for_rounding
from lagbandit.analysis.stats.outcomes import OUTCOME, outcome
from lagbandit.analysis.stats.summary import NAMES
from lagbandit.store.schema import Stored

FORECAST_MARGIN = 1.15  # a factor on the forecast of the runs needed, since the mean will move
ONE_DRAW = "This is about one random draw of the game."

_OF_LEMMAS = {"on_mean": pl.Boolean, "seed": pl.Int32, "t": pl.Int64}
_COLUMNS = [
    *["cell", "series", *NAMES, "status", "seeds"],
    *["bound", "formula", "kind", "expect", "value", "regret_mean", "lower", "upper"],
    *["ratio", "ratio_low", "ratio_high", "verdict", "reason", "uniform_passes", "outcome"],
    *["measure", "probability", "instances", "estimate", "runs_above", "share", "share_low", "share_high"],
    *["exact", "drawn_table", "runs_needed", "seconds_needed", *_OF_LEMMAS],
]
# A sweep has several verdicts for each cell, so they are kept small. These columns are left in the summary,
_IN_SUMMARY = ["series", "learner", "variant", "losses", "delays", "arms", "horizon", "switches", "measure"]
# and these take one byte each, where text takes sixteen.
_ENUMS = {
    "status": pl.Enum(["done", "unfinished", "failed"]),
    "kind": pl.Enum(["bound", "order", "lemma"]),
    "expect": pl.Enum(["violated"]),
    "verdict": pl.Enum(
        ["violated", "inconclusive", "unrefuted", "holds", "vacuous", "not_applicable", "ratio_only"]
    ),
    "outcome": OUTCOME,
}

_value, _lower, _upper = pl.col("value"), pl.col("lower"), pl.col("upper")
_of_runs, _of_average = pl.col("probability").is_not_null(), pl.col("instances").is_not_null()


def judge(
    stated: pl.DataFrame, summary: pl.DataFrame, finals: Finals, stored: Stored, risk: float
) -> pl.DataFrame:
    """Returns the verdict on each of the `stated` bounds, with its cell's `row`. `in_full` completes them.

    `value` is what was judged, which may be cut to the range of regret. `uncut` is the bound as stated.
    """
    facts = ["status", "seeds", "first_seeds", "instances_failed", "measure", "exact", "drawn_table"]
    facts += ["random_losses", "least_regret", "worst_regret", "uniform_regret", "regret_mean"]
    cells = summary.select("cell", "series", *NAMES, *facts).hstack(
        stored.cells.select("seed_seconds", same_plays=pl.col("single_run").fill_null(False))
    )
    bounds = stated.hstack(cells.select("series", "horizon")[stated["row"]]).with_row_index("position")
    judged = []
    for batch in bound_estimates.batches(bounds, finals):
        batch = batch.hstack(cells.drop("series", "horizon")[batch["row"]])
        judged.append(_verdicts(bound_estimates.estimate(batch, finals, risk, stored.about.confidence)))
    verdicts = pl.concat(judged)
    # Only averages can be out of order, and sorting copies the frame.
    return (verdicts if verdicts["position"].is_sorted() else verdicts.sort("position")).drop("position")


def with_lemmas(verdicts: pl.DataFrame, lemmas: list[pl.DataFrame]) -> pl.DataFrame:
    """Returns the verdicts on bounds, with those on lemmas after each cell's own."""
    if not lemmas:
        return verdicts
    parts = (each.cast({name: verdicts.schema[name] for name in each.columns}) for each in lemmas)
    return pl.concat([verdicts, *parts], how="diagonal").sort("row", maintain_order=True)


def in_full(verdicts: pl.DataFrame, summary: pl.DataFrame) -> pl.DataFrame:
    """Returns rows of `Results.verdicts`, from those of `judge`."""
    as_text = verdicts.with_columns(pl.col(*_ENUMS).cast(pl.String))
    return as_text.hstack(summary.select(_IN_SUMMARY)[verdicts["row"]]).select(_COLUMNS)


def _verdicts(estimated: pl.DataFrame) -> pl.DataFrame:
    """Returns the verdicts on some estimated bounds, with their `position`."""
    bounds = _as_shown(_with_forecast(_decided(estimated)))
    unplayed, is_order = pl.col("regret_mean").is_null(), pl.col("kind") == "order"
    # A negative control whose runs are above the bound has not failed. It only lacks seeds.
    above = (pl.col("estimate") > allowing_for_rounding(_value)).fill_null(False)
    judged = pl.when(unplayed).then("status").otherwise(outcome((pl.col("status") == "done") & ~above))
    about_one_draw = pl.col("drawn_table") & pl.col("verdict").is_in(["holds", "violated", "unrefuted"])
    positive = pl.when(_value > 0).then(_value)
    verdicts = bounds.with_columns(
        (pl.col("estimate") / positive).alias("ratio"),
        (_lower / positive).alias("ratio_low"),
        (_upper / positive).alias("ratio_high"),
        pl.concat_str(
            "reason", pl.when(about_one_draw).then(pl.lit(ONE_DRAW)), separator=" ", ignore_nulls=True
        ),
        (pl.col("uniform_regret") <= allowing_for_rounding(_value)).alias("uniform_passes"),
        pl.when(~is_order).then(judged).alias("outcome"),
        *(pl.lit(None, kind).alias(name) for name, kind in _OF_LEMMAS.items()),
    )
    reasons = verdicts["reason"]
    one_copy_of_each = pl.Series("reason", reasons.drop_nulls().unique().sort().to_list(), pl.String).gather(
        reasons.rank("dense") - 1
    )
    own = (name for name in _COLUMNS if name not in _IN_SUMMARY)
    kept = verdicts.select("position", "row", "uncut", *own)
    return kept.with_columns(*(pl.col(name).cast(kind) for name, kind in _ENUMS.items()), one_copy_of_each)


def _decided(bounds: pl.DataFrame) -> pl.DataFrame:
    """Returns the estimated bounds with their `verdict` and `reason`."""
    allowed = allowing_for_rounding(_value)
    unplayed, is_order = pl.col("regret_mean").is_null(), pl.col("kind") == "order"
    clearly_below = (
        pl.when(_of_runs)
        .then(pl.col("likely_share") <= 1 - pl.col("probability"))
        .otherwise(pl.col("likely_high") <= allowed)
    )
    failure = (
        pl.when(pl.col("status") != "failed")
        .then(pl.lit("No seed has finished."))
        .when(_of_average)
        .then(pl.format("{} of its {} instances failed.", "instances_failed", "instances"))
        .otherwise(pl.lit("The cell failed."))
    )

    def saying(exact: str, mean: str, runs: str) -> pl.Expr:
        counted = pl.format(f"{{}} of {{}} runs are above the bound. {runs}", "runs_above", "n")
        return (
            pl.when("exact")
            .then(pl.lit(f"Nothing in a run is random, and its regret is {exact} the bound."))
            .when(_of_runs)
            .then(counted)
            .when(_of_average)
            .then(pl.lit(mean.format("average")))
            .otherwise(pl.lit(mean.format("mean")))
        )

    broken = saying(
        "above",
        "The lower limit of {} regret is above the bound.",
        "The lower limit of their share is too high.",
    )
    met = saying(
        "within",
        "The upper limit of {} regret is within the bound.",
        "The upper limit of their share is allowed.",
    )
    stored_alone = "Its runs were stored without their own delays. Only seeds that are added can be judged."
    drawn = "the bound on any game that was drawn"
    rules = [  # the first that fits gives the verdict and its reason
        (unplayed & is_order, "ratio_only", failure),
        (unplayed, "inconclusive", failure),
        (_value.is_null(), "not_applicable", pl.col("reason")),
        (is_order, "ratio_only", pl.lit("An order of growth is judged over T, in scaling.")),
        (pl.col("estimate").is_null(), "inconclusive", pl.lit(stored_alone)),
        (_lower > allowed, "violated", broken),
        (pl.col("no_play_exceeds"), "vacuous", pl.lit("No play could exceed the bound.")),
        (pl.col("vacuous_so_far") & (_upper <= allowed), "vacuous", pl.lit(f"No play could exceed {drawn}.")),
        (_upper <= allowed, "holds", met),
        (
            clearly_below,
            "unrefuted",
            pl.lit("The runs are within the bound, but a rare costly one is not ruled out."),
        ),
        (
            pl.col("likely_low") > allowed,
            "inconclusive",
            pl.lit("The runs are above the bound, but that is not yet sure."),
        ),
        (pl.col("n") == 1, "inconclusive", pl.lit("One run cannot tell.")),
        (pl.lit(True), "inconclusive", pl.lit("Regret is too close to the bound to tell.")),
    ]
    return bounds.with_columns(
        verdict=pl.coalesce(pl.when(fits).then(pl.lit(verdict)) for fits, verdict, _ in rules),
        reason=pl.coalesce(pl.when(fits).then(reason) for fits, _, reason in rules),
    )


def _as_shown(bounds: pl.DataFrame) -> pl.DataFrame:
    """Gives a vacuous bound its uncut value, and keeps the limits of a cell's mean in the range of regret."""
    ends = pl.col("lower", "upper")
    return bounds.with_columns(
        pl.when(_of_runs | _of_average).then(ends).otherwise(ends.clip("least_regret", "worst_regret")),
        value=pl.when(verdict="vacuous").then("uncut").otherwise(_value),
    )


def _with_forecast(bounds: pl.DataFrame) -> pl.DataFrame:
    """Adds the seeds, or for an average the instances, needed to settle each verdict, and their cost."""
    is_open = pl.col("verdict").is_in(["unrefuted", "inconclusive"]) & pl.col("regret_mean").is_not_null()
    have, judged = pl.coalesce("instances", "seeds"), pl.col("n").fill_null(0)
    forecast = (
        pl.when(judged > 0).then(FORECAST_MARGIN * pl.col("runs_needed") + have - judged).otherwise(2 * have)
    )
    needed = pl.when(is_open, forecast <= limits.SEEDS).then(pl.max_horizontal(forecast.ceil(), have + 1))
    each = pl.col("seed_seconds") * pl.when(_of_average).then("first_seeds").otherwise(1)
    bounds = bounds.with_columns(runs_needed=needed.cast(pl.Int64), seconds_needed=(needed - have) * each)
    unsettled = bounds.with_row_index("place").filter(is_open)
    reasons = [
        " ".join([check["reason"], *_forecast_sentences(check)]) for check in unsettled.iter_rows(named=True)
    ]
    return bounds.with_columns(bounds["reason"].scatter(unsettled["place"], reasons)) if reasons else bounds


def _forecast_sentences(check: Mapping[str, Any]) -> list[str]:
    """Returns sentences on what has been ruled out, and on what would settle the verdict."""
    sentences = [_ruled_out(check)] if check["verdict"] == "unrefuted" else []
    unit = "instance" if check["instances"] else "seed"
    if check["runs_needed"]:
        seconds = check["seconds_needed"]
        cost = "" if seconds is None else f", in {formatting.duration(seconds)} of one core"
        sentences.append(f"About {formatting.counted(check['runs_needed'], unit)} would settle it{cost}.")
    elif check["worst_regret"] == inf:
        sentences.append("The losses are unbounded, so no number of runs like these can settle it.")
    elif check["ceiling"] == inf:
        sentences.append("On some games that were drawn, the bound is below the least possible regret.")
    else:
        sentences.append(f"Settling it would take over {limits.SEEDS:,} {unit}s.")
    return sentences


def _ruled_out(check: Mapping[str, Any]) -> str:
    """Says how rare the runs above an unrefuted bound are known to be, and how rare they must be."""
    runs = "instances" if check["instances"] else "runs"
    rare = f"So far, {runs} above the bound are shown to be rarer than {one_in(check['share_high'])}."
    if check["probability"]:
        return f"{rare} The claim allows {one_in(1 - check['probability'])}."
    worst, mean = check["worst_regret"], check["estimate"]
    if not mean < check["value"] < worst < inf:
        return rare
    breaking = one_in((check["value"] - mean) / (worst - mean))
    regret = formatting.number(worst)
    return f"{rare} If {breaking} had the worst possible regret, {regret}, the bound would fail."
