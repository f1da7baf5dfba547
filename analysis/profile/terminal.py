"""Prints a profile in the terminal."""

from dataclasses import replace
from textwrap import fill

from rich import box
from rich.console import Console
from rich.table import Table

from lagbandit.analysis.formatting import estimate, line, number
from lagbandit.analysis.profile.result import Profile
from lagbandit.analysis.profile.untuned import Untuned
from lagbandit.analysis.report.tables.formats.console import print_table

MOST_ARMS = 12  # in the table
TOPIC_WIDTH = 16  # the width of the column that names each reason


def show(profile: Profile, console: Console, page: str) -> None:
    """Prints the profile. The answers come last, so that they stay on the screen."""
    if profile.warning:
        _paragraph(console, profile.warning)
        console.out()
    if profile.source.log:
        print_table(replace(profile.source.log.tables[0], limit=MOST_ARMS), console)
        console.out()
    for name, value in profile.statistics.items():
        _paragraph(console, value, f"{name:<21}")
    if profile.untuned:
        console.print("", _learners(profile.untuned), "")
        _paragraph(console, profile.untuned.table.note)
    console.out(f"Page: {page}")
    for headline, reasons in [(profile.verdict, profile.log_reasons), (profile.headline, profile.reasons)]:
        if headline:
            console.out(f"\n{line(headline)}", style="bold")
        for topic, text in reasons.items():
            _paragraph(console, text, f"{topic:<{TOPIC_WIDTH}}")
    if profile.recommendation:
        _paragraph(console, "The page says how to run it, and what to store.", f"{'Next':<{TOPIC_WIDTH}}")


def _learners(untuned: Untuned) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in ("learner", "must know", "guarantee", "regret" if untuned.simulated else ""):
        table.add_column(heading, overflow="fold")
    for row in untuned.table.frame.iter_rows(named=True):
        guarantee = number(row["guarantee"]) or "none"
        if row["note"] == "vacuous":
            guarantee += " (vacuous)"
        regret = estimate(row.get("regret"), row.get("regret_low"), row.get("regret_high"))
        table.add_row(line(row["learner"]), row["must_know"], guarantee, regret)
    return table


def _paragraph(console: Console, text: str, lead: str = "") -> None:
    """Prints the text, wrapped only in a terminal, so that a program can search for a whole sentence."""
    text = lead + line(text)
    if console.is_terminal:
        width = min(console.width, 110)
        text = fill(text, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    console.out(text)
