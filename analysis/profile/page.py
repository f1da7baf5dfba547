"""Writes a profile as a page, with its figures and tables."""

from collections.abc import Iterator

from lagbandit.analysis.profile.figures import pictures
from lagbandit.analysis.profile.result import Profile
from lagbandit.analysis.report.templating import render
from lagbandit.invocation import command_line


def files(profile: Profile) -> Iterator[tuple[str, bytes]]:
    """Yields the name and the contents of each file."""
    drawn = pictures(profile)
    for picture in drawn:
        yield from picture.files()
    yield from profile.table.files()
    if profile.recommendation:
        yield from profile.recommendation.table.files()
    command = command_line(profile.command)
    page = render("profile.html", __package__, profile=profile, pictures=drawn, command=command)
    yield "profile.html", page
