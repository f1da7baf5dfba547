"""Decides what evidence the page has, in what order, and which of it is folded away at first."""

from collections.abc import Sequence
from typing import NamedTuple

from lagbandit.analysis.report.figures import for_report
from lagbandit.analysis.report.figures import lemmas as lemma_figures
from lagbandit.analysis.report.figures.chart import RenderedFigure
from lagbandit.analysis.report.tables import bounds, cells, comparisons, growth, lemmas, study
from lagbandit.analysis.report.tables.table import ReportTable
from lagbandit.analysis.report.view import View

FEW_CELLS = 12  # a table of at most this many is open at first

_CHOSEN = "Only some of the games are drawn: any with a violation, then the longest of each kind."


class Section(NamedTuple):
    """The `tables` show when the section is open. Each of `more_tables` has to be opened too."""

    name: str
    title: str
    introduction: str = ""
    tables: Sequence[ReportTable] = ()
    pictures: Sequence[RenderedFigure] = ()
    more_tables: Sequence[ReportTable] = ()
    is_open: bool = False

    @property
    def all_tables(self) -> list[ReportTable]:
        return [*self.tables, *self.more_tables]

    @property
    def note(self) -> str:
        return (
            _CHOSEN
            if any(picture.name.endswith("_1") and self.name != "tightness" for picture in self.pictures)
            else ""
        )

    @property
    def words(self) -> str:
        return "\n".join(
            [self.introduction, *(t.words for t in self.all_tables), *(p.words for p in self.pictures)]
        )


def of(view: View) -> list[Section]:
    """Returns the page's sections in order, without those that would be empty."""
    # These figures may copy every cell, so they are drawn before the tables take up memory too.
    against_horizon = for_report.against_horizon(view)
    against_parameters = for_report.against_parameters(view)
    has_ledger = view.tests_a_ledger  # which then stands for the other evidence
    is_broken = (view.analysis.verdicts["outcome"] == "violated").any()
    shows_verdicts = not has_ledger or is_broken or bool(view.analysis.added_claims)
    sections = [
        Section("unfinished", "Failed and unfinished", "", [cells.unfinished(view).trimmed()], is_open=True),
        Section(
            "lemmas",
            "Lemmas",
            "A lemma is an inequality, such as a step of a proof. "
            "One run that breaks it is a counterexample. "
            "One about a mean is judged like a bound.",
            [lemmas.verdicts(view)],
            lemma_figures.worst_cells(view),
            is_open=shows_verdicts,
        ),
        Section(
            "verdicts",
            "Whose bound holds",
            f"{view.measures} With probability {view.level}, "
            "every “holds” and every “violated” here is true.",
            [bounds.claims(view), bounds.guarantee(view, "theorem").trimmed()],
            more_tables=[
                bounds.violations(view).trimmed(),
                bounds.unsettled(view).trimmed(),
                bounds.guarantee(view, "sharp").trimmed(),
                bounds.exemptions(view),
            ],
            is_open=shows_verdicts,
        ),
        Section(
            "winners", "Who wins where", "", [comparisons.winners(view).trimmed()], is_open=not has_ledger
        ),
        Section(
            "comparisons",
            "By how much they differ",
            "",
            [comparisons.averages(view).trimmed(), comparisons.leaderboard(view)],
            [*for_report.standings(view), *for_report.paired(view)],
            [comparisons.standings(view).trimmed(), comparisons.paired(view).trimmed()],
            is_open=not has_ledger and not view.leaderboard_with_variants.is_empty(),
        ),
        Section(
            "growth",
            "How regret grows with T",
            "An order of growth has no constant, so it is judged by how regret / order changes with T. That "
            "needs three horizons. It is a fit, and no guarantee.",
            pictures=against_horizon,
            more_tables=[growth.scaling(view).trimmed()],
        ),
        Section("parameters", "How regret changes with each parameter", pictures=against_parameters),
        Section("time", "Regret round by round", pictures=for_report.over_time(view)),
        Section("tightness", "How tight each bound is", pictures=for_report.tightness(view)),
        Section(
            "terms",
            "What each bound is made of",
            pictures=[*for_report.terms(view), *for_report.oracle(view)],
            more_tables=[cells.terms(view).trimmed()],
        ),
        Section(
            "tails",
            "How much single runs differ",
            pictures=for_report.tails(view),
            more_tables=[cells.tails(view).trimmed()],
        ),
        Section(
            "settings",
            "What each learner is told",
            tables=[study.grids(view)] if view.about.study else [],
        ),
        Section(
            "cells",
            "Every learner on every problem",
            "Click a learner for its regret over time, with its bounds.",
            [cells.all_cells(view).trimmed()],
            is_open=1 < view.cells.height <= FEW_CELLS,
        ),
    ]
    filled = (
        each._replace(tables=_filled(each.tables), more_tables=_filled(each.more_tables)) for each in sections
    )
    return [section for section in filled if section.pictures or section.all_tables]


def _filled(tables: Sequence[ReportTable]) -> list[ReportTable]:
    return [table for table in tables if table.frame.height]
