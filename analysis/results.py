"""`Results`, which users get from `run` and `load`. docs/reference/result-tables.md describes its frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from lagbandit.analysis import memory
from lagbandit.analysis.claims import BUILT_IN, Claim
from lagbandit.analysis.ledger import judging
from lagbandit.analysis.ledger.entries import kinds_of_checks
from lagbandit.analysis.lemmas.statement import check_names
from lagbandit.analysis.parameters import parameters
from lagbandit.analysis.stats.verdicts import in_full
from lagbandit.analysis.sweep_analysis import Analysis
from lagbandit.cell import records_among
from lagbandit.errors import InputError
from lagbandit.store import reading
from lagbandit.store.schema import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lagbandit.analysis.report.tables.scores import Scores

FRAMES = "traces, summary, verdicts, scaling, paired, leaderboard, averages, ledger"


class Results:
    """A sweep's traces and the tables drawn from them, each computed when first asked for."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis  # for the package's own use: its frames may change between releases

    def __repr__(self) -> str:
        return f"<Results of {self.analysis.stored.cells.height:,} cells: {FRAMES}>"

    def _repr_html_(self) -> str:
        from lagbandit.analysis.report import notebook

        return notebook.html(self)

    @property
    def traces(self) -> pl.LazyFrame:
        """A row for each cell, seed and checkpoint."""
        return self.analysis.stored.traces

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each cell."""
        return self.analysis.summary

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """A row for each cell and bound."""
        return in_full(self.analysis.verdicts, self.summary)

    @property
    def scaling(self) -> pl.DataFrame:
        """A row for each series over T and order of growth."""
        return self.analysis.scaling

    @cached_property
    def paired(self) -> pl.DataFrame:
        """A row for each cell other than its problem's best: how much more regret it has, seed by seed."""
        return self.analysis.over_seeds.paired()

    @property
    def leaderboard(self) -> pl.DataFrame:
        """A row for each problem and learner: its regret as theory tunes it, and at its best variant."""
        return self.analysis.leaderboard

    @cached_property
    def averages(self) -> pl.DataFrame:
        """A row for each series and horizon with several instances: regret on the average over them."""
        return self.analysis.over_instances.averages()

    @cached_property
    def ledger(self) -> pl.DataFrame:
        """A row for each claim in the study's ledger."""
        return judging.as_frame(self.analysis.ledger)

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
        """Plots regret against `x`: "t", a swept number such as "horizon" or "delays.d", or "learner".

        `learners` and `where` choose the cells, and `labels` renames anything. `design` may set `panels`,
        `lines`, `y`, `bounds`, `colours`, `palette`, `font`, `xscale`, `yscale`, `sharey`, `width`, `height`
        and `across`. docs/reference/figures.md explains each.
        """
        from lagbandit.analysis.report import selection, view
        from lagbandit.analysis.report.figures import plot

        chosen = selection.select(view.View(self), learners, where, labels, design.pop("bounds", None))
        return plot.figure(chosen.with_results(), {"x": x, **design}, title, note)

    def table(
        self,
        rows: str | Sequence[str] = "learner",
        columns: str | Sequence[str] = (),
        *,
        learners: Sequence[str | type] | None = None,
        where: Mapping[str, object] | None = None,
        labels: Mapping[Any, str] | None = None,
        bounds: str | Sequence[str] = (),
        ratios: bool = True,
        y: str = "regret",
    ) -> "Scores":
        """Tabulates mean regret ± its standard error, with each problem's best and its ties in bold.

        Each of the `bounds`, a name or a formula, adds its value and the `ratios` of regret to it. `y` may be
        "ratio", for those alone, or another column of the traces, for its mean at T.
        """
        from lagbandit.analysis.report import selection, view
        from lagbandit.analysis.report.tables import scores

        chosen = selection.select(view.View(self), learners, where, labels, bounds)
        return scores.score_table(chosen, rows, columns, y, ratios)


def load(out: str, everything: bool = False, claims: Sequence[Claim] = ()) -> Results:
    """Returns the results of a folder's latest sweep, or of all. One too large for the memory is refused."""
    sweep = reading.published(reading.existing(out), everything)
    advice = "Open it on a larger machine" + (", or open only its latest sweep." if everything else ".")
    runs, own_claims = sweep.plan.select(pl.sum("seeds_wanted"), pl.col("claims").list.len().sum()).row(0)
    memory.check(sweep.plan.height, runs, own_claims + len(claims) * sweep.plan.height, advice)
    return analyse(reading.read(out, sweep, everything), claims)


def analyse(stored: Stored, claims: Sequence[Claim] = ()) -> Results:
    """Returns the results of a sweep. `claims` are judged on every cell, beside the sweep's own."""
    if claims:
        _check_claims(claims, stored.cells)
    return Results(Analysis(stored, claims))


def _check_claims(claims: Sequence[Claim], cells: pl.DataFrame) -> None:
    """Raises InputError if a claim takes the name of another bound, or its formula cannot be read."""
    own = [Claim(**claim) for claim in cells["claims"].explode().drop_nulls().unique()]
    known = [column.name for column in parameters(cells) if "." in column.name]
    known += records_among(cells.columns)
    for claim in claims:
        clashes = (each.name == claim.name and replace(each, expect=None) != claim for each in own)
        if claim.name in BUILT_IN or any(clashes):
            raise InputError(f"Another bound is already called '{claim.name}'. Give this one a new name.")
        check_names(claim.formula, known)


def open_checks(results: Results) -> pl.DataFrame:
    """Returns the `cell` and `bound` of each verdict that more seeds might settle.

    `runs_needed` is the forecast number of seeds, and is null if that is out of reach. A comparison in the
    ledger has no `bound`. A lemma `on_every_run` cannot be settled, but more seeds might break it.
    """
    unbounded = results.summary.filter(pl.col("worst_regret").is_infinite())["cell"].implode()
    checks = results.analysis.verdicts.filter(
        pl.col("verdict").is_in(["unrefuted", "inconclusive"]),
        pl.col("instances").is_null(),
        pl.col("runs_needed").is_not_null()
        | ~(pl.col("cell").is_in(unbounded) | pl.col("on_mean").fill_null(False)),
        status="done",
    ).select("cell", "bound", "runs_needed", on_every_run=~pl.col("on_mean").fill_null(True))
    if "wins" not in kinds_of_checks(results.analysis.about.ledger):  # no other check asks for seeds
        return checks
    wanted = (finding.seeds_needed for each in results.analysis.ledger for finding in each.findings)
    rows = [(cell, None, seeds, False) for needs in wanted for cell, seeds in needs.items()]
    return pl.concat([checks, pl.DataFrame(rows, checks.schema, orient="row")])
