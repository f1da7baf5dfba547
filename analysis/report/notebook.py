"""The HTML that a notebook shows for a sweep's results."""

from lagbandit.analysis.report import answer, glossary, templating
from lagbandit.analysis.report.tables import overview, study
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import FRAMES, Results

ROWS = 24


def html(results: Results) -> str:
    """Returns the answer, the ledger if there is one, and the learners with their regret and verdicts."""
    view = View(results)
    tables = [study.ledger_in_brief(view, len(view.ledger)), overview.table(view, ROWS)]
    shown = " ".join(entry.text for table in tables for row in table.rows for entry in row[1:])
    return templating.render(
        "notebook.html",
        answer=answer.of(view),
        tables=[table for table in tables if table.rows],
        verdicts=glossary.verdicts_in(shown),
        frames=FRAMES,
    ).decode()
