"""A sweep's frames, with the names and the order in which a reader meets them."""

from functools import cached_property

import polars as pl

from lagbandit.analysis import claims, formatting
from lagbandit.analysis.claims import BUILT_IN, ORDERS
from lagbandit.analysis.results import Results, judged_of, named_of, stored_of
from lagbandit.analysis.stats import outcomes
from lagbandit.analysis.stats.stated_bounds import LOGARITHM

CLAIMED = 4  # bounds of the user's own that get columns, heat maps and headlines
LAI_ROBBINS = "lai_robbins"  # a column of the cells: the constant of ln T in that lower bound
UNCLAIMED = [
    *ORDERS,
    LOGARITHM,
]  # orders of growth that every sweep gets, and that a learner may rightly outgrow
MEASURES = claims.MEASURES | {"best_arm": "regret against the best arm"}

OUTCOME = pl.Enum(outcomes.OUTCOMES)  # sorts worst news first
CALM = pl.lit("holds", OUTCOME)  # no news is better than this, so calm rows keep their order
BAD = pl.col("news").is_in([outcome for outcome, tone in outcomes.TONES.items() if tone == "bad"])


def tallied(outcome: pl.Expr) -> pl.Expr:
    """For a group of cells, such as `1 holds, 11 vacuous`."""
    return outcome.cast(pl.String).implode().map_elements(outcomes.tally, return_dtype=pl.String)


class View:
    def __init__(self, results: Results) -> None:
        self.results, self.stored = results, stored_of(results)
        self.about = self.stored.about
        self.level = formatting.percent(self.about.confidence)
        self._named = named_of(results)
        self.labels, self.ledger = self._named.labels, judged_of(results)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """With `sense`, in words, where a bound is not one on a cell's mean."""
        sense = pl.coalesce(
            pl.format("with probability {}", pl.col("probability").round_sig_figs(9)),
            pl.when(instances=1).then(pl.lit("on average over 1 instance")),
            pl.format("on average over {} instances", "instances"),
        )
        return self.results.verdicts.cast({"outcome": OUTCOME}).with_columns(sense=sense)

    @cached_property
    def bounds(self) -> list[str]:
        return self.verdicts["bound"].unique(maintain_order=True).to_list()

    @cached_property
    def claimed(self) -> list[str]:
        """The names of the first few bounds that a study or the user claims, worst news first."""
        claims = self.verdicts.filter(~pl.col("bound").is_in(BUILT_IN), kind="bound")
        news = claims.group_by("bound", maintain_order=True).agg(pl.col("outcome").min())
        return news.sort("outcome", maintain_order=True)["bound"].head(CLAIMED).to_list()

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The named cells, with each bound's ratio and outcome, their worst `news`, and `position`."""
        cells = self._named.cells.with_row_index("position")
        for name in [*BUILT_IN, *self.claimed]:
            columns = {f"{name}_ratio": "ratio"}
            if name not in ORDERS:
                columns |= {f"{name}_verdict": "outcome", f"{name}_sense": "sense"}
                columns[f"{name}_uniform"] = "uniform_passes"
            judged = self.verdicts.filter(bound=name).select("cell", **columns).unique("cell", keep="first")
            cells = cells.join(judged, on="cell", how="left", maintain_order="left")
        news = self.verdicts.group_by("cell").agg(
            news=pl.col("outcome").min(), control=pl.col("expect").count() > 0
        )
        trouble = pl.col("status").cast(OUTCOME, strict=False)
        cells = cells.join(news, on="cell", how="left", maintain_order="left")
        return cells.with_columns(news=pl.min_horizontal("news", trouble, CALM))

    @cached_property
    def played(self) -> pl.DataFrame:
        """The cells that figures may draw and average: none of a learner that failed on some instances."""
        return self.distinct(self.cells.filter(instances_failed=0))

    @staticmethod
    def distinct(cells: pl.DataFrame) -> pl.DataFrame:
        """The cells with a regret. Of those that differ only in what they record, one is enough."""
        most_seeds = pl.col("seeds").arg_max() == pl.int_range(pl.len())
        return cells.drop_nulls("regret_mean").filter(most_seeds.over("series", "horizon", "instance"))

    @cached_property
    def scaling(self) -> pl.DataFrame:
        return self._named.scaling.cast({"outcome": OUTCOME})

    @cached_property
    def contests(self) -> pl.DataFrame:
        """The leaderboard, on the problems with several learners, most of which have variants."""
        tunable = (pl.col("variants") > 1).mean().over("problem")
        return self.results.leaderboard.filter(pl.len().over("problem") > 1, tunable > 0.5)

    @cached_property
    def has_results(self) -> bool:
        return self.cells["regret_mean"].count() > 0

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A frame of cells, with their `player`, `game`, `single_run` and `control`."""
        names = self.cells.select("cell", "learner_label", "problem_label", "single_run", "control")
        named = frame.join(names, on="cell", maintain_order="left")
        if "instances" in frame:  # an average of single runs is not one
            return named.with_columns(pl.col("single_run") & pl.col("instances").is_null())
        return named

    def method(self, points: pl.DataFrame) -> str:
        """Names the sample and the interval, of cells or of their averages over `n` instances."""
        seeds = formatting.spread(points["seeds"], "seed")
        if "n" in points and (points["n"] > 1).any():
            instances = formatting.spread(points["n"], "instance")
            return f"Mean of {instances} of {seeds}, with its {self.level} interval over instances"
        return f"Mean of {seeds}{self.draw(points)}, with its {self.level} confidence interval"

    @staticmethod
    def draw(cells: pl.DataFrame) -> str:
        """Words for a sample of seeds that all met the same random game."""
        return (
            " on one random draw of the game" if "drawn_table" in cells and cells["drawn_table"].any() else ""
        )

    @staticmethod
    def measure(cells: pl.DataFrame) -> str:
        """The name of these cells' regret, such as `pseudo-regret`."""
        measures = cells["measure"].unique()
        return MEASURES[measures[0]] if len(measures) == 1 else "regret, by each problem's own measure"

    def title(self, cells: pl.DataFrame) -> str:
        """The name of the one problem that these cells share."""
        game, instance = cells.select("problem_label", "instance").row(0)
        return (
            f"{game}, instance {instance}"
            if self.cells.filter(problem_label=game)["instance"].max()
            else game
        )

    @staticmethod
    def foremost(cells: pl.DataFrame, count: int, variants: int = 4) -> dict[str, str]:
        """At most `count` of the cells' players, each with its learner.

        Bad news comes first, then each learner's default, then up to `variants` from across its sweep.
        """
        place, last = pl.int_range(pl.len()), pl.len() - 1
        step = pl.max_horizontal(last / (variants - 1), 1.0)
        across = (((place / step).round() * step).round() == place).over("learner")
        players = (
            cells.group_by("learner_label", maintain_order=True)
            .agg(pl.col("learner").first(), bad=BAD.any())
            .with_columns(order=place, default=pl.col("learner_label") == pl.col("learner"))
            .filter(pl.col("bad") | pl.col("default") | across)
            .sort("bad", "default", descending=True, maintain_order=True)
            .sort(place.over("learner"), ~pl.col("bad"), "order")
        )
        return dict(players.head(count).sort("order").select("learner_label", "learner").iter_rows())
