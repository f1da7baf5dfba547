"""A profile in the terminal, and as a page with its figures and table."""

from collections.abc import Iterator
from shlex import join

from rich import box
from rich.console import Console
from rich.table import Table

from lagbandit.analysis.profile.facts import Profile
from lagbandit.analysis.profile.figures import pictures
from lagbandit.analysis.report.markup import render
from lagbandit.analysis.words import estimate, line, number


def show(profile: Profile, console: Console) -> None:
    for name, value in profile.statistics.items():
        console.out(f"{name:<21}{value}")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in ("learner", "must know", "guarantee", "regret" if profile.simulated else ""):
        table.add_column(heading, overflow="fold")
    for row in profile.table.frame.iter_rows(named=True):
        guarantee = number(row["guarantee"]) + " (vacuous)" * (row["note"] == "vacuous")
        regret = estimate(*(row.get(name) for name in ("regret", "regret_low", "regret_high")))
        table.add_row(line(row["learner"]), row["must_know"], guarantee or "none", regret)
    console.print("", table, "")
    console.print(line(profile.table.note), end="\n\n")
    for sentence in profile.advice:
        console.out(line(sentence))


def files(profile: Profile) -> Iterator[tuple[str, bytes]]:
    drawn = pictures(profile)
    for picture in drawn:
        yield from picture.files()
    yield from profile.table.files()
    command = join(["lagbandit", *profile.command])
    yield (
        "profile.html",
        render("profile.html", __package__, profile=profile, pictures=drawn, command=command),
    )
