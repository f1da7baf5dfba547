"""The page of a search for the worst case."""

from collections.abc import Iterator, Sequence

from lagbandit.analysis.report import templating
from lagbandit.analysis.search import figures
from lagbandit.analysis.search.findings import Findings
from lagbandit.invocation import command_line


def files(findings: Findings, command: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yields the path and the content of the page, and of each of its figures."""
    pictures = {
        game.role: figures.game_over_time(game, findings.summaries[game.role])
        for game in findings.examples
        if game.role in findings.summaries
    }
    sides = {
        game.role: picture
        for number, game in enumerate(findings.examples, 1)
        if (picture := figures.lemma_over_time(findings, game, number))
    }
    growth = [
        figures.ratio_against_size(each, findings.is_order)
        for each in findings.growths
        if len(each.points) > 1 and not findings.claim
    ]
    page = templating.render(
        "search.html",
        __package__,
        findings=findings,
        pictures=pictures,
        sides=sides,
        growth=growth,
        command=command_line(command),
    )
    yield "search.html", page
    for picture in (*pictures.values(), *sides.values(), *growth):
        yield from picture.files()
