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

MOST_ARMS = 6  # in the table
TOPIC_WIDTH = 16  # the width of the column that names each reason
ON_THE_PAGE = ("Cost of delay", "Window", "Threshold", "Your data")  # reasons that can wait


def show(profile: Profile, console: Console, page: str) -> None:
    """Prints the answer and its main reasons. With a recommendation, the rest is left to the page."""
    for headline in filter(None, [profile.headline, profile.verdict]):
        _paragraph(console, headline, style="bold")
    if profile.warning:
        _paragraph(console, profile.warning)
    if profile.source.log:
        arms = profile.source.log.tables[0]
        print_table(replace(arms, title="", columns=arms.columns[:3], note="", limit=MOST_ARMS), console)
    console.out()
    reasons = profile.reasons if profile.recommendation else profile.log_reasons | profile.reasons
    for topic, text in reasons.items():
        if not (profile.recommendation and topic in ON_THE_PAGE):
            _paragraph(console, text, f"{topic:<{TOPIC_WIDTH}}")
    if profile.recommendation:
        console.out(f"\nThe page says what to build, and what to store.\nPage: {page}")
        return
    for name, value in profile.statistics.items():
        _paragraph(console, value, f"{name:<21}")
    if profile.untuned:
        console.print("", _learners(profile.untuned), "")
        _paragraph(console, profile.untuned.table.note)
    console.out(f"Page: {page}")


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


def _paragraph(console: Console, text: str, lead: str = "", style: str = "") -> None:
    """Prints the text, wrapped only in a terminal, so that a program can search for a whole sentence."""
    text = lead + line(text)
    if console.is_terminal:
        width = min(console.width, 110)
        text = fill(text, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    console.out(text, style=style)
