"""Chooses the figures of each section of a report, from what the sweep varies and not from its name."""

import re
from collections.abc import Callable, Iterator, Sequence

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.claims import GUARANTEES, ORDERS
from lagbandit.analysis.report.figures import bound_parts, comparisons, lemmas, regret_curves
from lagbandit.analysis.report.figures.chart import RenderedFigure
from lagbandit.analysis.report.figures.tails import quantiles
from lagbandit.analysis.report.figures.tightness import heat_map
from lagbandit.analysis.report.statements import Statement
from lagbandit.analysis.report.view import HAS_BAD_OUTCOME, UNCLAIMED, View
from lagbandit.analysis.stats.growth_verdicts import HORIZONS
from lagbandit.analysis.stats.points import along

MAX_CLAIMS = 2  # drawn in one figure


def lead(view: View, statements: Sequence[Statement]) -> RenderedFigure | None:
    """Draws the case that the answer rests on, beside the other learners on its problem."""
    played = view.played.select("cell")["cell"]
    case = next((each for each in statements if each.cell in played), None)
    if case is None:
        return None
    if (checks := view.lemmas.filter(cell=case.cell, bound=case.bound).drop_nulls("estimate")).height:
        return lemmas.over_time(view, "answer", checks.row(0, named=True))
    bounds = [case.bound] if case.bound in view.bounds else []
    label, family = (
        view.played.filter(cell=case.cell)
        .select("problem_label", view.labels.problem("horizon").alias("family"))
        .row(0)
    )
    series = view.played.filter(view.labels.problem("horizon") == family)
    if (
        series.filter(learner_label=series.filter(cell=case.cell)["learner_label"][0])["horizon"].n_unique()
        >= HORIZONS
    ):
        return regret_curves.against(view, "answer", along(view.labels, series, "horizon"), "horizon", bounds)
    return regret_curves.over_time(view, "answer", series.filter(problem_label=label), bounds)


def against_horizon(view: View) -> list[RenderedFigure]:
    """Draws regret against T, on a few problems."""
    return list(_against(view, "horizon", 6))


def against_parameters(view: View) -> list[RenderedFigure]:
    """Draws regret against each other number that the sweep varies."""
    numbers = view.played.select(cs.starts_with("learner.", "losses.", "delays.") - cs.boolean(), "arms")
    axes = [column.name for column in numbers if column.cast(pl.Float64, strict=False).n_unique() > 1]
    return [picture for axis in axes for picture in _against(view, axis, 4 if len(axes) <= 2 else 2)]


def over_time(view: View) -> list[RenderedFigure]:
    """Draws regret over time, on a few problems."""

    def draw(view: View, name: str, cells: pl.DataFrame) -> RenderedFigure:
        own = GUARANTEES if cells["learner_label"].n_unique() == 1 else ["theorem"]
        return regret_curves.over_time(view, name, cells, [*own, *_claims(view, cells)])

    return _on_problems(view, view.played.with_columns(problem="problem_label"), "over_time", draw, 3)


def tightness(view: View) -> list[RenderedFigure]:
    """Draws a heat map for each of the user's bounds, and for each guarantee that several cells have."""
    counts = {name: view.played[f"{name}_ratio"].count() for name in [*view.claimed, *GUARANTEES]}
    own = [name for name in view.claimed if counts[name] > 1 or counts[name] == view.played.height > 0]
    return [heat_map(view, name) for name in [*own, *(name for name in GUARANTEES if counts[name] > 1)]]


def terms(view: View) -> list[RenderedFigure]:
    """Draws the terms of the guarantees, on a few problems that have one."""
    guaranteed = view.played.filter(pl.any_horizontal(pl.col(GUARANTEES) > 0))
    return _on_problems(view, guaranteed, "terms", bound_parts.terms, 2)


def oracle(view: View) -> list[RenderedFigure]:
    """Draws the oracle bound on a few problems with delays, unless the sweep has only one cell."""
    with_curve = view.stored.long_facts.filter(pl.col("oracle_curve").list.len() > 0).select("cell").collect()
    cells = view.played.filter(
        pl.col("total_delay") > 0, pl.col("cell").is_in(with_curve["cell"].implode()), measure="best_arm"
    )
    return _on_problems(view, cells, "oracle", bound_parts.oracle, 2) if view.played.height > 1 else []


def paired(view: View) -> list[RenderedFigure]:
    """Draws paired differences, on a few problems that have several learners."""
    compared = view.played.filter(pl.col("learner").n_unique().over("problem") > 1)
    return _on_problems(view, compared, "paired", comparisons.paired, 2)


def standings(view: View) -> list[RenderedFigure]:
    """Draws the leaderboard, on a few problems where most learners have several variants."""
    ranked = view.played.join(view.leaderboard_with_variants, on="problem", how="semi", maintain_order="left")
    return _on_problems(view, ranked, "leaderboard", comparisons.leaderboard, 6)


def tails(view: View) -> list[RenderedFigure]:
    """Draws quantiles of regret if there are several cells, or if the only mean rests on a few seeds."""
    worth_drawing = (view.played["seeds"] > 1).sum() > 1 or view.played["few_seeds"].any()
    return [quantiles(view)] if worth_drawing else []


def _against(view: View, axis: str, most: int) -> Iterator[RenderedFigure]:
    """Yields figures of regret against `axis`, on at most `most` problems."""
    cells = along(view.labels, view.played, axis).filter(
        pl.col("x").n_unique().over("problem_label", "learner_label") > 1
    )
    if axis == "horizon":  # a series with an order of growth of its own is drawn apart, beside that order
        own = (
            view.scaling.filter(~pl.col("bound").is_in(UNCLAIMED))
            .group_by("series")
            .agg(order=pl.col("bound").min())
        )
        cells = cells.join(own, on="series", how="left", maintain_order="left")
    else:
        cells = cells.with_columns(order=pl.lit(None, pl.String))
    size = pl.struct("learner_label", "x").n_unique()
    for number, group in enumerate(_chosen_groups(cells, ["problem_label", "order"], size, most), 1):
        crowded = group["learner_label"].n_unique() > 1
        orders = ORDERS if axis == "horizon" and group["order"][0] is None else ()
        drawn = [*(["theorem"] if crowded else GUARANTEES), *orders, *_claims(view, group)]
        name = f"against_{re.sub(r'[^A-Za-z0-9]', '_', axis)}_{number}"
        yield regret_curves.against(view, name, group, axis, drawn)


def _on_problems(
    view: View,
    cells: pl.DataFrame,
    name: str,
    draw: Callable[[View, str, pl.DataFrame], RenderedFigure],
    most: int,
) -> list[RenderedFigure]:
    """Calls `draw` on the cells of each of at most `most` problems, and numbers the figures."""
    most = min(most, cells.n_unique(["losses", "delays"]))
    groups = _chosen_groups(cells, ["problem"], pl.col("learner").n_unique(), most)
    return [draw(view, f"{name}_{number}", group) for number, group in enumerate(groups, 1)]


def _chosen_groups(cells: pl.DataFrame, keys: list[str], size: pl.Expr, most: int) -> list[pl.DataFrame]:
    """Groups the cells by `keys`, and returns at most `most` of the groups.

    Groups with a bad outcome come first, and then those with the longest horizon. Each kind of losses and
    delays comes once before any comes twice. A group with at most a third of the largest `size` is left out,
    unless it has a bad outcome.
    """
    groups = (
        cells.group_by(keys, maintain_order=True)
        .agg(
            pl.col("losses", "delays").first(),
            bad=HAS_BAD_OUTCOME.any(),
            size=size,
            longest=pl.col("horizon").max(),
            delayed=pl.col("max_delay").max(),
        )
        .with_columns(full=3 * pl.col("size") > pl.col("size").max())
        .sort("bad", "full", "longest", "size", "delayed", descending=True, maintain_order=True)
        .filter(pl.col("bad") | pl.col("full"))
        .with_columns(new=pl.struct("losses", "delays", *keys[1:]).is_first_distinct())
        .sort("new", descending=True, maintain_order=True)
    )
    chosen = groups.head(most).iter_slices(1)
    return [cells.join(one, on=keys, how="semi", nulls_equal=True, maintain_order="left") for one in chosen]


def _claims(view: View, cells: pl.DataFrame) -> list[str]:
    """Returns the claims and orders that most of these cells have or that one violates, the worst first."""
    claimed = view.verdicts.filter(~pl.col("bound").is_in([*GUARANTEES, *UNCLAIMED])).join(
        cells, on="cell", how="semi"
    )
    common = claimed.filter((pl.len().over("bound") > cells.height / 2) | (pl.col("verdict") == "violated"))
    return (
        common.sort("outcome", "bound", nulls_last=True)["bound"]
        .unique(maintain_order=True)
        .head(MAX_CLAIMS)
        .to_list()
    )
