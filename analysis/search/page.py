"""The page of a search for the worst case."""

from collections.abc import Iterator, Sequence

from lagbandit.analysis.report import glossary, templating
from lagbandit.analysis.report.view import View
from lagbandit.analysis.search import figures
from lagbandit.analysis.search.findings import Findings
from lagbandit.invocation import command_line


def files(findings: Findings, command: Sequence[str], report: str) -> Iterator[tuple[str, bytes]]:
    """Yields the path and the content of the page, and of each of its figures. It links to `report`."""
    pictures = {
        game.role: figures.game_over_time(game, findings.summaries[game.role])
        for game in findings.examples
        if game.role in findings.summaries
    }
    if findings.main.role not in pictures and (picture := figures.regret_over_time(findings)):
        pictures[findings.main.role] = picture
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
        terms=_terms(findings),
        report=report,
        command=command_line(command),
    )
    yield "search.html", page
    for picture in (*pictures.values(), *sides.values(), *growth):
        yield from picture.files()


def _terms(findings: Findings) -> dict[str, str]:
    """Explains the learner, any named losses and delays, and the symbols of the answer."""
    text = f"{findings.conclusion} {findings.formula} {findings.main.description}"
    terms = glossary.names_in(View(findings.results), text) | glossary.terms_in(text)
    return {term: meaning for term, meaning in terms.items() if term != "phases losses"}
