"""Prints a profile in the terminal."""

from textwrap import fill

from rich import box
from rich.console import Console
from rich.table import Table

from lagbandit.analysis.formatting import estimate, line, number
from lagbandit.analysis.profile.result import Profile

TOPIC_WIDTH = 14  # the width of the column that names each reason


def show(profile: Profile, console: Console, page: str) -> None:
    """Prints the profile. The recommendation comes last, so that it stays on the screen."""
    if profile.simulated and profile.source.warning:
        _paragraph(console, profile.source.warning)
        console.out()
    for name, value in profile.statistics.items():
        console.out(f"{name:<21}{value}")
    console.print("", _learners(profile), "")
    _paragraph(console, profile.table.note)
    console.out(f"Page: {page}\n")
    console.out(line(profile.headline), style="bold")
    for topic, text in profile.reasons.items():
        _paragraph(console, text, f"{topic:<{TOPIC_WIDTH}}")


def _learners(profile: Profile) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in ("learner", "must know", "guarantee", "regret" if profile.simulated else ""):
        table.add_column(heading, overflow="fold")
    for row in profile.table.frame.iter_rows(named=True):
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
