"""A profile in the terminal, and as a page with its figures and tables."""

from collections.abc import Iterator
from textwrap import fill

from rich import box
from rich.console import Console
from rich.table import Table

from lagbandit.analysis.formatting import estimate, line, number
from lagbandit.analysis.profile.facts import Profile
from lagbandit.analysis.profile.figures import pictures
from lagbandit.analysis.report.templating import render
from lagbandit.invocation import command_line

TOPIC = 14  # the width of the column that names each reason


def show(profile: Profile, console: Console, page: str) -> None:
    """It ends with the recommendation, which is then what stays on the screen."""
    if profile.simulated and profile.origin.warning:
        _paragraph(console, profile.origin.warning)
        console.out()
    for name, value in profile.statistics.items():
        console.out(f"{name:<21}{value}")
    console.print("", _learners(profile), "")
    _paragraph(console, profile.table.note)
    console.out(f"Page: {page}\n")
    console.out(line(profile.headline), style="bold")
    for topic, text in profile.reasons.items():
        _paragraph(console, text, f"{topic:<{TOPIC}}")


def files(profile: Profile) -> Iterator[tuple[str, bytes]]:
    drawn = pictures(profile)
    for picture in drawn:
        yield from picture.files()
    yield from profile.table.files()
    if profile.recommendation:
        yield from profile.recommendation.table.files()
    command = command_line(profile.command)
    page = render("profile.html", __package__, profile=profile, pictures=drawn, command=command)
    yield "profile.html", page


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
    """Lines break only for a reader, so that a program can search for a whole sentence."""
    text = lead + line(text)
    if console.is_terminal:
        width = min(console.width, 110)
        text = fill(text, width, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    console.out(text)
