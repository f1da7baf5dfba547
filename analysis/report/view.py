"""`View`: a sweep's results, labelled and ordered for a reader."""

from functools import cached_property

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import BUILT_IN, ORDERS
from lagbandit.analysis.labels import GROUPS, shortened
from lagbandit.analysis.results import Results
from lagbandit.analysis.stats import outcomes
from lagbandit.analysis.stats.group_means import LAI_ROBBINS as LAI_ROBBINS
from lagbandit.analysis.stats.outcomes import OUTCOME
from lagbandit.analysis.stats.stated_bounds import ORDER_VALUES
from lagbandit.analysis.stats.twins import is_primary
from lagbandit.regret import MEASURE_NAMES

CLAIMED = 4  # at most this many of the user's own bounds get columns, heat maps and headlines
UNCLAIMED = list(ORDER_VALUES)  # orders of growth that every sweep gets, which a learner may rightly outgrow
FULL_MEASURE_NAMES = MEASURE_NAMES | {
    "best_arm": "regret against the best arm",
    "best_sequence": "regret against the best sequence of arms",
}

# Outcomes better than `holds` sort as `holds`, so that rows with no problem keep their order.
NO_PROBLEM = pl.lit("holds", OUTCOME)
HAS_BAD_OUTCOME = pl.col("worst_outcome").is_in(
    [outcome for outcome, tone in outcomes.TONES.items() if tone == "bad"]
)


class View:
    """The frames and phrases that the page, the terminal and the figures share. It adds no statistics."""

    def __init__(self, results: Results, out: str = "") -> None:
        """`out` is the folder that the results were read from, which the report's commands name."""
        self.out = out
        self.results, self.analysis = results, results.analysis
        self.stored, self.about = self.analysis.stored, self.analysis.about
        self.labels, self.ledger = self.analysis.labels, self.analysis.ledger
        self.level = formatting.percent(self.about.confidence)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """The verdicts on bounds. `sense` is words like `with probability 0.9`, if one is not on the mean."""
        sense = pl.coalesce(
            pl.format("with probability {}", pl.col("probability").round_sig_figs(9)),
            pl.when(instances=1).then(pl.lit("on average over 1 instance")),
            pl.format("on average over {} instances", "instances"),
        )
        return self.analysis.verdicts.filter(pl.col("kind") != "lemma").with_columns(sense=sense)

    @cached_property
    def lemmas(self) -> pl.DataFrame:
        """The verdicts on lemmas, the worst first: the earliest to break, and then the closest."""
        lemmas, broken_at = self.analysis.verdicts.filter(kind="lemma"), pl.when(verdict="violated").then("t")
        return lemmas.sort("outcome", broken_at, -pl.col("ratio"), nulls_last=True, maintain_order=True)

    @cached_property
    def bounds(self) -> list[str]:
        return self.verdicts["bound"].unique(maintain_order=True).to_list()

    @cached_property
    def formulas(self) -> dict[str, str]:
        """The formula of each bound, order and lemma that a study or the user claims, by its name."""
        stated = self.analysis.verdicts.select("bound", "formula").filter(~pl.col("bound").is_in(BUILT_IN))
        return dict(stated.drop_nulls().unique("bound", keep="first", maintain_order=True).iter_rows())

    @cached_property
    def claimed_verdicts(self) -> pl.DataFrame:
        """The verdicts on the bounds that a study or the user claims."""
        return self.verdicts.filter(~pl.col("bound").is_in(BUILT_IN), kind="bound")

    @cached_property
    def claimed(self) -> list[str]:
        """The names of the first few claimed bounds, those with the worst outcome first."""
        worst = self.claimed_verdicts.group_by("bound", maintain_order=True).agg(pl.col("outcome").min())
        return worst.sort("outcome", maintain_order=True)["bound"].head(CLAIMED).to_list()

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The labelled cells, with each bound's ratio and outcome, `worst_outcome`, and their `position`."""
        cells = self.analysis.cells.with_row_index("position")
        for name in [*BUILT_IN, *self.claimed]:
            columns = {f"{name}_ratio": "ratio"}
            if name not in ORDERS:
                columns |= {f"{name}_verdict": "outcome", f"{name}_sense": "sense"}
                columns[f"{name}_uniform"] = "uniform_passes"
            judged = self.verdicts.select(position="row", **columns).filter(self.verdicts["bound"] == name)
            judged = judged.unique("position", keep="first")
            cells = cells.join(judged, on="position", how="left", maintain_order="left")
        worst = self.analysis.verdicts.group_by(position="row").agg(
            worst_outcome=pl.col("outcome").min(), control=pl.col("expect").count() > 0
        )
        failed_or_unfinished = pl.col("status").cast(OUTCOME, strict=False)
        cells = cells.join(worst, on="position", how="left", maintain_order="left")
        return cells.with_columns(pl.min_horizontal("worst_outcome", failed_or_unfinished, NO_PROBLEM))

    @cached_property
    def played(self) -> pl.DataFrame:
        """The cells that figures may draw and average: none of a learner that failed on some instances."""
        return self.distinct(self.cells.filter(instances_failed=0))

    @staticmethod
    def distinct(cells: pl.DataFrame) -> pl.DataFrame:
        """Returns the cells that have a regret, counting twins once."""
        return cells.drop_nulls("regret_mean").filter(is_primary("series", "horizon"))

    @cached_property
    def scaling(self) -> pl.DataFrame:
        return self.analysis.labelled_scaling.cast({"outcome": OUTCOME})

    @cached_property
    def leaderboard_with_variants(self) -> pl.DataFrame:
        """The leaderboard on the problems that have several learners, most of which have variants."""
        tunable = (pl.col("variants") > 1).mean().over("problem")
        return self.results.leaderboard.filter(pl.len().over("problem") > 1, tunable > 0.5)

    @property
    def tests_a_ledger(self) -> bool:
        """Whether the sweep runs any of its study's claims."""
        return any(not each.absent for each in self.ledger)

    @cached_property
    def uniform_play(self) -> pl.DataFrame:
        """The regret of choosing arms at random, on each problem."""
        return self.played.group_by("problem_label").agg(uniform_play=pl.col("uniform_regret").mean())

    @cached_property
    def standings(self) -> pl.DataFrame:
        """The learners on each problem that has several, the best first. Instances are averaged."""
        kept = ["cell", "regret_mean", "regret_low", "regret_high", "ties", "single_run"]
        labels = self.cells.select(
            *["cell", "position", "learner_label", "problem_label"],
            averaged=pl.col("instance").n_unique().over("problem_label") > 1,
        )
        if labels["learner_label"].n_unique() < 2:
            return labels.clear()
        parts = [
            compared.standings.filter(pl.col("rivals") > 0).select(kept).join(own, on="cell")
            for compared, own in [
                (self.analysis.over_seeds, labels.filter(~pl.col("averaged"))),
                (self.analysis.over_instances, labels.filter("averaged")),
            ]
        ]
        return pl.concat(parts).sort(
            pl.col("position").min().over("problem_label"), "regret_mean", "position"
        )

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """The names of the sweep's learners, of its losses and of its delays."""
        return {group: set(self.cells[group].unique()) for group in GROUPS}

    @cached_property
    def measures(self) -> str:
        """A sentence on which measure of regret the sweep uses."""
        kinds = self.played.group_by("measure", maintain_order=True).agg(
            pl.col("losses").unique(maintain_order=True),
            pl.col("switches").fill_null(0).unique().sort().cast(pl.String),
        )
        if kinds.height == 1:
            return f"The measure is {FULL_MEASURE_NAMES[kinds['measure'][0]]}."
        has_switches = self.played["switches"].max()
        parts = (
            f"{FULL_MEASURE_NAMES[measure]} on {shortened(', '.join(losses))}"
            + (f" with switches={shortened(','.join(switches))}" if has_switches else "")
            for measure, losses, switches in kinds.iter_rows()
        )
        return f"The measure is {'; '.join(parts)}." if kinds.height else ""

    @cached_property
    def has_results(self) -> bool:
        return self.cells["regret_mean"].count() > 0

    def named(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Returns a frame of cells with their labels, `single_run` and `control`."""
        names = self.cells.select("cell", "learner_label", "problem_label", "single_run", "control")
        named = frame.join(names, on="cell", maintain_order="left")
        if "instances" in frame:  # an average of single runs is not one
            return named.with_columns(pl.col("single_run") & pl.col("instances").is_null())
        return named

    def method(self, points: pl.DataFrame) -> str:
        """Describes the sample and the interval of some cells, or of their averages over `n` instances."""
        seeds = formatting.spread(points["seeds"], "seed")
        if "n" in points and (points["n"] > 1).any():
            instances = formatting.spread(points["n"], "instance")
            return f"Mean of {instances} of {seeds}, with its {self.level} interval over instances"
        return f"Mean of {seeds}{self.draw(points)}, with its {self.level} confidence interval"

    @staticmethod
    def draw(cells: pl.DataFrame) -> str:
        """Returns words to add if the seeds of some cell all met the same random game."""
        return (
            " on one random draw of the game" if "drawn_table" in cells and cells["drawn_table"].any() else ""
        )

    @staticmethod
    def measure(cells: pl.DataFrame) -> str:
        """Returns the name of these cells' measure of regret, such as `pseudo-regret`."""
        measures = cells["measure"].unique()
        if set(measures) == {"best_arm", "best_sequence"}:  # an arm is a sequence with no switch
            return FULL_MEASURE_NAMES["best_sequence"]
        return (
            FULL_MEASURE_NAMES[measures[0]] if len(measures) == 1 else "regret, by each problem's own measure"
        )

    def game_in_words(self, cell: str, with_instance: bool = True) -> str:
        """Returns words such as `gap losses and fixed delays (d=100, K=10, T=10,000)`."""
        row = self.cells.filter(cell=cell)
        parts = row.select(self.labels.part(group).alias(group) for group in ("losses", "delays")).row(0)
        label = self.title(row) if with_instance else row["problem_label"][0]
        kinds, details = [], []
        for group, part in zip(("losses", "delays"), parts, strict=True):
            name = row[group][0]
            kinds.append(f"{name} {group}" if part.startswith(name) else part)  # or else it is "no delay"
            details.append(part.removeprefix(name).strip() if part.startswith(name) else "")
        details.append(label.removeprefix(", ".join(parts)).removeprefix(", "))
        return shortened(f"{' and '.join(kinds)} ({', '.join(filter(None, details))})", 200)

    def title(self, cells: pl.DataFrame) -> str:
        """Returns the label of the one problem that these cells share."""
        label, instance = cells.select("problem_label", "instance").row(0)
        has_instances = self.cells.filter(problem_label=label)["instance"].max()
        return f"{label}, instance {instance}" if has_instances else label

    @staticmethod
    def top_learners(cells: pl.DataFrame, count: int, variants: int = 4) -> dict[str, str]:
        """Chooses at most `count` of the cells' learner labels to show, and maps each to its learner.

        Those with a bad outcome come first, then each learner's default, and then up to `variants` that are
        spread across its sweep.
        """
        place, last = pl.int_range(pl.len()), pl.len() - 1
        step = pl.max_horizontal(last / (variants - 1), 1.0)
        across = (((place / step).round() * step).round() == place).over("learner")
        labels = (
            cells.group_by("learner_label", maintain_order=True)
            .agg(pl.col("learner").first(), bad=HAS_BAD_OUTCOME.any())
            .with_columns(order=place, default=pl.col("learner_label") == pl.col("learner"))
            .filter(pl.col("bad") | pl.col("default") | across)
            .sort("bad", "default", descending=True, maintain_order=True)
            .sort(place.over("learner"), ~pl.col("bad"), "order")
        )
        return dict(labels.head(count).sort("order").select("learner_label", "learner").iter_rows())
