"""Prints a screenful: the answer, one table, and what its verdicts mean. The page has the rest."""

from dataclasses import replace

from rich.console import Console

from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report import answer, glossary
from lagbandit.analysis.report.slide import Slide
from lagbandit.analysis.report.tables import bounds, overview, study
from lagbandit.analysis.report.tables.formats.console import print_table, styled
from lagbandit.analysis.report.tables.table import StyledText, verdict
from lagbandit.analysis.report.view import View

ROWS = 8


def show(view: View, console: Console) -> None:
    first, *others = answer.of(view)
    console.print(styled(StyledText(first.text, first.tone)), style="bold")
    if first.example:
        console.print(styled(StyledText(first.example)))
    for each in others:
        console.print(styled(StyledText(f"- {each.in_brief}", "bad" if each.tone == "bad" else "")))
    if slide := Slide.of(view):
        _slide(slide, console)
    elif view.has_results:
        _verdicts(view, console)
    console.print()


def _slide(slide: Slide, console: Console) -> None:
    if table := slide.table():
        title, method = formatting.line(slide.options.title), table.note.partition(" Bold:")[0]
        print_table(replace(table.layout, title=title, note=method), console)
    for sentence in filter(None, [slide.options.note, *slide.gaps]):
        _remark(formatting.line(sentence), console)


def _verdicts(view: View, console: Console) -> None:
    """Prints the ledger or else the learners, the meaning of each verdict shown, and how to settle one."""
    has_ledger = view.tests_a_ledger and not view.analysis.added_claims
    table = study.ledger_in_brief(view, ROWS) if has_ledger else overview.table(view, ROWS)
    print_table(table, console)
    shown = " ".join(entry.text for row in table.rows for entry in row[1:])
    for outcome, meaning in glossary.verdicts_in(shown).items():
        console.print(styled(verdict(outcome), StyledText(f": {meaning}", "dim")))
    for check in [] if has_ledger else bounds.unsettled(view, 1).frame.head(1).iter_rows(named=True):
        if check["settling_command"] and check["bound"] != "sharp":
            seconds = check["seconds_needed"]
            cost = "" if seconds is None else f" ({formatting.duration(seconds)} of one core)"
            subject = f"{shortened(check['bound'], 30)} for {shortened(check['learner_label'], 40)}"
            _remark(f"To settle a case of {subject}{cost}:", console)
            console.out(check["settling_command"])


def _remark(text: str, console: Console) -> None:
    console.print(styled(StyledText(text, "dim")))
