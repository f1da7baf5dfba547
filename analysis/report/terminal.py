"""Prints the report's main tables and its headline, for a terminal of 80 columns."""

from dataclasses import replace

from rich.console import Console

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import headline
from lagbandit.analysis.report.slide import Slide
from lagbandit.analysis.report.tables import bounds, cells, comparisons, growth, guarantees, lemmas, study
from lagbandit.analysis.report.tables.formats.console import print_table, styled
from lagbandit.analysis.report.tables.table import StyledText
from lagbandit.analysis.report.view import View

EXEMPTIONS = 3  # reasons why a theorem does not apply


def show(view: View, console: Console) -> None:
    """Prints the tables that have rows, each cut to its worst few, then the headline, and then any slide."""
    if view.has_results:
        print_table(bounds.violations_for_terminal(view, rows=5), console)
        print_table(guarantees.verdicts_for_terminal(view, rows=16), console)
        _exemptions(view, console)
        print_table(growth.scaling_for_terminal(view, rows=10), console)
        _horizons_to_add(view, console)
        print_table(bounds.claims_for_terminal(view, rows=6), console)
        _unsettled(view, console)
        print_table(lemmas.verdicts_for_terminal(view, rows=12), console)
        print_table(comparisons.averages_for_terminal(view, rows=16), console)
        if view.leaderboard_with_variants.height:
            print_table(comparisons.leaderboard_for_terminal(view, rows=16), console)
    print_table(study.ledger_for_terminal(view, rows=40), console)
    print_table(cells.errors_for_terminal(view, rows=3), console)
    console.print()
    _remark(headline.measures(view), console)
    for tone, sentence in headline.sentences(view):
        console.print(styled(StyledText(sentence, tone)))
    if slide := Slide.of(view):
        _slide(slide, console)


def _slide(slide: Slide, console: Console) -> None:
    if table := slide.table():
        print_table(replace(table.layout, title=formatting.line(slide.options.title)), console)
    for sentence in filter(None, [slide.options.note, *slide.gaps]):
        _remark(formatting.line(sentence), console)


def _exemptions(view: View, console: Console) -> None:
    reasons = guarantees.exemptions(view).frame.filter(bound="theorem").head(EXEMPTIONS)
    for learner, reason in reasons.select("learner", "reason").iter_rows():
        _remark(formatting.line(f"n/a for {learner}: {reason}", 160), console)


def _horizons_to_add(view: View, console: Console) -> None:
    """Prints the reason of the first series whose games are too short."""
    for fit in view.scaling.drop_nulls("horizons_to_add").head(1).iter_rows(named=True):
        series = f"{shortened(fit['learner_label'])} against {shortened(fit['bound'], 60)}"
        _remark(f"{series}: {fit['reason']}", console)


def _unsettled(view: View, console: Console) -> None:
    """Prints the unsettled verdicts, and then the reason for the first and the command to settle it."""
    table = bounds.unsettled_for_terminal(view, rows=3)
    print_table(table, console)
    if table.rows:
        reason, command = table.frame.select("reason", "settling_command").row(0)
        _remark(reason if table.frame.height == 1 else f"In the first row: {reason}", console)
        console.out(command or "")


def _remark(text: str, console: Console) -> None:
    console.print(styled(StyledText(text, "dim")))
