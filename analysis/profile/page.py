"""Writes a profile as a page, with its figures and tables."""

from collections.abc import Iterator
from itertools import chain

from lagbandit.analysis.profile import figures, log_figures
from lagbandit.analysis.profile.result import Profile
from lagbandit.analysis.report import glossary
from lagbandit.analysis.report.templating import render
from lagbandit.invocation import command_line


def files(profile: Profile) -> Iterator[tuple[str, bytes]]:
    """Yields the name and the contents of each file."""
    log, advice, untuned = profile.source.log, profile.recommendation, profile.untuned
    pictures = {
        "log": log_figures.of_log(log) if log else [],
        "learners": figures.of_learners(profile),
        "delays": figures.of_delays(profile.delays) if profile.delays else [],
    }
    tables = [
        *(log.tables if log else []),
        *(advice.tables if advice else []),
        *([untuned.table] if untuned else []),
    ]
    for table in tables:
        yield from table.files()
    for picture in chain(*pictures.values()):
        yield from picture.files()
    rankings = [advice.ranking, *advice.other_rankings] if advice else []
    described = {score.learner.name: score.learner.summary for each in rankings for score in each.scores}
    described |= untuned.descriptions if untuned else {}
    lead = pictures["learners" if advice else "log"] or pictures["delays"]
    page = render(
        "profile.html",
        __package__,
        profile=profile,
        lead_figure=lead.pop(0) if lead else None,
        pictures=pictures,
        learners={name: text.replace("`", "") for name, text in described.items() if text},
        explained=glossary.terms_in,
        command=command_line(profile.command),
    )
    yield "profile.html", page
