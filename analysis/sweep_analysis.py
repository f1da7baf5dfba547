"""Every frame that is computed from a sweep's traces. `results.Results` shows users the documented ones."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from lagbandit.analysis.claims import Claim
from lagbandit.analysis.formulas.symbols import with_symbols
from lagbandit.analysis.labels import Labels
from lagbandit.analysis.ledger import judging
from lagbandit.analysis.lemmas import verdicts as lemma_verdicts
from lagbandit.analysis.stats import leaderboard, scaling, verdicts
from lagbandit.analysis.stats.bound_estimates import risk_of_a_limit
from lagbandit.analysis.stats.comparisons import COMPARED, Comparison
from lagbandit.analysis.stats.finals import Finals
from lagbandit.analysis.stats.stated_bounds import orders_among, stated_bounds
from lagbandit.analysis.stats.summary import summarise, with_mean_regret
from lagbandit.analysis.stats.varying_facts import with_run_means
from lagbandit.store.schema import IS_PRUNED, Stored


class Analysis:
    """The statistics of one sweep. Each is computed when it is first used.

    A cell is known by its id, `cell`, and by `row`, its position in `stored.cells` and in `summary`.
    """

    def __init__(self, stored: Stored, extra_claims: Sequence[Claim]) -> None:
        self.stored = with_run_means(stored)
        self.about = stored.about
        self.extra_claims = list(extra_claims)  # judged on every cell, beside the sweep's own claims

    @cached_property
    def added_claims(self) -> list[Claim]:
        """The extra claims that the sweep does not have, which a command must add to judge them again."""
        own = self.stored.cells["claims"].explode().struct.field("name").unique()
        return [claim for claim in self.extra_claims if claim.name not in own]

    @cached_property
    def pruned(self) -> pl.DataFrame:
        """The `cell` and `learner` of each cell that `prune` has emptied. Its status is `unfinished`."""
        return self.stored.cells.filter(IS_PRUNED).select("cell", "learner")

    @cached_property
    def finals(self) -> Finals:
        return Finals.read(self.stored)

    @cached_property
    def summary(self) -> pl.DataFrame:
        return summarise(with_mean_regret(self.stored, self.finals), self.finals)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.summary, self.stored.cells)

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The summary with `learner_label`, `problem_label`, `grids` as a list, and the ledger's symbols."""
        cells = with_symbols(self.summary, self.stored, [str(self.about.ledger)])
        return cells.hstack(self.labels.pieces.drop("cell")).with_columns(
            *self.stored.cells.select("grids", "varying"),
            learner_label=self.labels.learner(),
            problem_label=self.labels.problem(),
        )

    @cached_property
    def orders(self) -> pl.DataFrame:
        """The value of each order of growth on each cell."""
        return orders_among(stated_bounds(self.stored, self.summary, self.extra_claims))

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """`Results.verdicts` in less memory: with enums, and with a `row` in place of the cell's names."""
        stated = stated_bounds(self.stored, self.summary, self.extra_claims)
        self.orders = orders_among(stated)  # the rest is too large to keep
        lemmas = lemma_verdicts.stated_lemmas(self.stored, self.extra_claims)
        series = self.summary.select("series", "horizon")[stated["row"]]
        risk = risk_of_a_limit(stated.hstack(series), sum(map(len, lemmas.values())), self.about)
        return verdicts.with_lemmas(
            verdicts.judge(stated, self.summary, self.finals, self.stored, risk),
            [lemma_verdicts.judge(*each, self.summary, self.stored, risk) for each in lemmas.items()],
        )

    @cached_property
    def scaling(self) -> pl.DataFrame:
        return scaling.fit_series(self.orders, self.summary, self.finals, self.stored)

    @cached_property
    def labelled_scaling(self) -> pl.DataFrame:
        """The rows of `scaling` that span several horizons or are negative controls, with their labels."""
        labels = self.cells.unique("series").select(
            "series", "learner_label", problem_label=self.labels.problem("horizon")
        )
        fits = self.scaling.filter((pl.col("horizons") > 1) | pl.col("expect").is_not_null())
        return fits.join(labels, on="series", maintain_order="left")

    @cached_property
    def over_seeds(self) -> Comparison:
        """Every cell, compared with the best cell of its problem."""
        cells = self.summary.select(COMPARED).with_row_index("row")
        return Comparison.over_seeds(cells, self.finals, self.about.confidence)

    @cached_property
    def over_instances(self) -> Comparison:
        """Every average over instances, compared with the best average of its problem."""
        return Comparison.over_instances(self.summary, self.about.confidence)

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        return leaderboard.by_problem(self.summary, self.finals, self.about.confidence)

    @cached_property
    def ledger(self) -> list[judging.Judged]:
        return judging.judge(self)

    def with_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Returns some of the cells with their `row`, by which `finals` knows them."""
        return cells.join(self.summary.select("cell").with_row_index("row"), on="cell", maintain_order="left")
