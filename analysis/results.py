"""What a sweep shows. docs/verdicts.md describes each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from lagbandit.analysis.claims import BUILT_IN, Claim
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.ledger import judging
from lagbandit.analysis.ledger.entries import kinds_of_checks
from lagbandit.analysis.named import Named
from lagbandit.analysis.parameters import parameters
from lagbandit.analysis.report import notebook
from lagbandit.analysis.stats.comparisons import average, pair, rank
from lagbandit.analysis.stats.runs import with_run_means
from lagbandit.analysis.stats.scaling import fit_series
from lagbandit.analysis.stats.stated_bounds import stated_bounds
from lagbandit.analysis.stats.summary import final_regrets, measure, summarise
from lagbandit.analysis.stats.verdicts import judge
from lagbandit.errors import InputError
from lagbandit.store.schema import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lagbandit.analysis.report.tables.scores import Scores


class Results:
    """A sweep's traces and the tables drawn from them, each computed when first asked for."""

    def __init__(self, stored: Stored, claims: Sequence[Claim]) -> None:
        self._stored = with_run_means(stored)
        self._claims = list(claims)

    def __repr__(self) -> str:
        return f"<Results of {self._stored.cells.height:,} cells: {notebook.FRAMES}>"

    def _repr_html_(self) -> str:
        return notebook.html(self._named, self.ledger)

    @property
    def traces(self) -> pl.LazyFrame:
        """A row for each cell, seed and checkpoint."""
        return self._stored.traces

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row for each cell."""
        return summarise(self._measured, self._finals)

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """A row for each cell and bound."""
        return judge(self._stated, self.summary, self._finals, self._stored)

    @cached_property
    def scaling(self) -> pl.DataFrame:
        """A row for each series over T and order of growth."""
        return fit_series(self._stated, self.summary, self._finals, self._stored)

    @cached_property
    def paired(self) -> pl.DataFrame:
        """A row for each cell but its problem's best: how much more regret it has on the same seeds."""
        return pair(self.summary, self._finals, self._stored.about.confidence)

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        """A row for each problem and learner: its regret as theory tunes it, and at its best variant."""
        return rank(self.summary, self._finals, self._stored.about.confidence)

    @cached_property
    def averages(self) -> pl.DataFrame:
        """A row for each series and horizon with several instances: regret on the average over them."""
        return average(self.summary, self._stored.about.confidence)

    @cached_property
    def ledger(self) -> pl.DataFrame:
        """A row for each claim in the study's ledger."""
        return judging.table(self._judged)

    def plot(
        self,
        x: str = "t",
        *,
        learners: Sequence[str | type] | None = None,
        where: Mapping[str, object] | None = None,
        labels: Mapping[Any, str] | None = None,
        title: str = "",
        note: bool = True,
        **design: Any,
    ) -> "Figure":
        """Regret against `x`, which is "t", a swept number such as "horizon" or "delays.d", or "learner".

        `learners` and `where` choose the cells, and `labels` renames anything. `design` may set `panels`,
        `lines`, `y`, `bounds`, `colours`, `xscale`, `yscale`, `sharey`, `width`, `height` and `across`.
        docs/figures.md explains each.
        """
        from lagbandit.analysis.report import selection
        from lagbandit.analysis.report.figures import plot

        chosen = selection.select(self, learners, where, labels, design.get("bounds"))
        return plot.figure(chosen.with_results(), {"x": x, **design}, title, note)

    def table(
        self,
        rows: str | Sequence[str] = "learner",
        columns: str | Sequence[str] = (),
        *,
        learners: Sequence[str | type] | None = None,
        where: Mapping[str, object] | None = None,
        labels: Mapping[Any, str] | None = None,
    ) -> "Scores":
        """Mean regret ± its standard error, with each problem's best and its ties in bold."""
        from lagbandit.analysis.report import selection
        from lagbandit.analysis.report.tables import scores

        return scores.tabulate(selection.select(self, learners, where, labels), rows, columns)

    @cached_property
    def _judged(self) -> list[judging.Judged]:
        return judging.judge(self._named)

    @cached_property
    def _named(self) -> Named:
        return Named(self._stored, self.summary, self._finals, self.verdicts, self.scaling)

    @cached_property
    def _finals(self) -> pl.DataFrame:
        return final_regrets(self._stored)

    @cached_property
    def _measured(self) -> pl.DataFrame:
        return measure(self._stored, self._finals)

    @cached_property
    def _stated(self) -> pl.DataFrame:
        return stated_bounds(self._stored, self.summary, self._claims)


def analyse(stored: Stored, claims: Sequence[Claim] = ()) -> Results:
    """Analyse a sweep. `claims` are judged on every cell, beside the sweep's own."""
    if claims:
        _check(claims, stored.cells)
    return Results(stored, claims)


def _check(claims: Sequence[Claim], cells: pl.DataFrame) -> None:
    own = [Claim(**claim) for claim in cells["claims"].explode().drop_nulls().unique()]
    known = [column.name for column in parameters(cells) if "." in column.name]
    for claim in claims:
        clashes = (each.name == claim.name and replace(each, expect=None) != claim for each in own)
        if claim.name in BUILT_IN or any(clashes):
            raise InputError(f"Another bound is already called '{claim.name}'. Give this one a new name.")
        parser.check(claim.formula, known)


def open_checks(results: Results) -> pl.DataFrame:
    """The checks that more seeds might settle: `cell`, `bound`, and `runs_needed` if that is within reach.

    A comparison in the ledger has no `bound`.
    """
    unbounded = results.summary.filter(pl.col("worst_regret").is_infinite())["cell"].implode()
    checks = results.verdicts.filter(
        pl.col("verdict").is_in(["unrefuted", "inconclusive"]),
        pl.col("instances").is_null(),
        pl.col("runs_needed").is_not_null() | ~pl.col("cell").is_in(unbounded),
        status="done",
    ).select("cell", "bound", "runs_needed")
    if "wins" not in kinds_of_checks(results._stored.about.ledger):  # no other check asks for seeds
        return checks
    wanted = (finding.seeds_needed for each in results._judged for finding in each.findings)
    rows = [(cell, None, seeds) for needs in wanted for cell, seeds in needs.items()]
    return pl.concat([checks, pl.DataFrame(rows, checks.schema, orient="row")])


def stored_of(results: Results) -> Stored:
    return results._stored


def finals_of(results: Results) -> pl.DataFrame:
    return results._finals


def claims_of(results: Results) -> list[Claim]:
    """The conjectures that `analyse` added to the sweep's own claims."""
    return results._claims


def named_of(results: Results) -> Named:
    return results._named


def judged_of(results: Results) -> list[judging.Judged]:
    return results._judged
