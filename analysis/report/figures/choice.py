"""Which figures a sweep gets. They follow from what it varies, and their number does not grow with its size."""

import re
from collections.abc import Callable, Iterator

import polars as pl
import polars.selectors as cs

from lagbandit.analysis.report.figures import bounds, contrasts, growth
from lagbandit.analysis.report.look import Picture
from lagbandit.analysis.report.sweeps import along
from lagbandit.analysis.report.view import View
from lagbandit.analysis.verdicts import BUILT_IN, GUARANTEES, ORDERS

CLAIMS = 2  # drawn in one figure


def against_horizon(view: View) -> list[Picture]:
    return list(_against(view, "horizon", 6))


def against_parameters(view: View) -> list[Picture]:
    numbers = view.played.select(cs.starts_with("learner.", "losses.", "delays."), "arms")
    axes = [column.name for column in numbers if column.cast(pl.Float64, strict=False).n_unique() > 1]
    return [picture for axis in axes for picture in _against(view, axis, 4 if len(axes) <= 2 else 2)]


def over_time(view: View) -> list[Picture]:
    def draw(view: View, name: str, cells: pl.DataFrame) -> Picture:
        return growth.over_time(view, name, cells, [*GUARANTEES, *_claims(view, cells)])

    return _on_problems(view, view.played, "over_time", draw, 3)


def tightness(view: View) -> list[Picture]:
    stated = [name for name in GUARANTEES if view.played[f"{name}_ratio"].count()]
    return [bounds.heat_map(view, name) for name in stated if view.played.height > 1]


def terms(view: View) -> list[Picture]:
    guaranteed = view.played.filter(pl.any_horizontal(pl.col(GUARANTEES) > 0))
    return _on_problems(view, guaranteed, "terms", bounds.terms, 2)


def oracle(view: View) -> list[Picture]:
    curved = view.stored.cells.filter(pl.col("oracle_curve").list.len() > 0, pl.col("total_delay") > 0)
    cells = view.played.join(curved, on="cell", how="semi", maintain_order="left")
    return _on_problems(view, cells, "oracle", bounds.oracle, 2)


def paired(view: View) -> list[Picture]:
    rivals = view.played.filter(pl.col("learner").n_unique().over("problem") > 1)
    return _on_problems(view, rivals, "paired", contrasts.paired, 2)


def standings(view: View) -> list[Picture]:
    learners, players = (pl.col(name).n_unique().over("problem") for name in ("learner", "player"))
    contested = view.played.filter(learners > 1, players > learners)
    return _on_problems(view, contested, "leaderboard", contrasts.standings, 6)


def tails(view: View) -> list[Picture]:
    return [contrasts.tails(view)] if (view.played["seeds"] > 1).any() else []


def _against(view: View, axis: str, most: int) -> Iterator[Picture]:
    cells = along(view, view.played, axis).filter(pl.col("x").n_unique().over("game", "player") > 1)
    for number, panel in enumerate(_panels(cells, "game", most), 1):
        guarantees = GUARANTEES if panel["player"].n_unique() == 1 else GUARANTEES[:1]
        if panel["theorem"].count() < panel.height / 2:
            guarantees = GUARANTEES
        formulas = [*(ORDERS if axis == "horizon" else ()), *_claims(view, panel)]
        name = f"against_{re.sub(r'[^A-Za-z0-9]', '_', axis)}_{number}"
        yield growth.against(view, name, panel, axis, [*guarantees, *formulas])


def _on_problems(
    view: View, cells: pl.DataFrame, name: str, draw: Callable[[View, str, pl.DataFrame], Picture], most: int
) -> list[Picture]:
    return [draw(view, f"{name}_{n}", panel) for n, panel in enumerate(_panels(cells, "problem", most), 1)]


def _panels(cells: pl.DataFrame, key: str, most: int) -> list[pl.DataFrame]:
    """Bad news first, then the longest games with the most rivals. One for each kind of losses and delays."""
    groups = (
        cells.group_by(key, maintain_order=True)
        .agg(
            pl.col("losses", "delays").first(),
            bad=(pl.col("news") < "inconclusive").any(),
            longest=pl.col("horizon").max(),
            size=pl.struct(
                "player", *cs.expand_selector(cells, cs.by_name("x", require_all=False))
            ).n_unique(),
            delayed=pl.col("max_delay").max(),
        )
        .sort(
            "bad", pl.col("size").log(2).floor(), "longest", "delayed", descending=True, maintain_order=True
        )
    )
    chosen = groups.filter(pl.struct("losses", "delays").is_first_distinct()).head(most)
    return [cells.filter(pl.col(key) == value) for value in chosen[key]]


def _claims(view: View, cells: pl.DataFrame) -> list[str]:
    """The claims and orders that most of these cells carry, worst news first."""
    claimed = view.verdicts.filter(~pl.col("bound").is_in(BUILT_IN)).join(cells, on="cell", how="semi")
    common = claimed.filter((pl.len().over("bound") > cells.height / 2) | (pl.col("verdict") == "violated"))
    return (
        common.sort("outcome", "bound", nulls_last=True)["bound"]
        .unique(maintain_order=True)
        .head(CLAIMS)
        .to_list()
    )
