"""The end of `run` and `report`: prints the verdicts, writes the report, and gives the exit status."""

import logging

from rich.console import Console

from lagbandit.analysis.report import slide, terminal
from lagbandit.analysis.report.publishing import PAGE, published_files
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import Results
from lagbandit.commands import exit_status
from lagbandit.errors import ReadOnlyError

log = logging.getLogger("lagbandit")


def conclude(results: Results, out: str, console: Console) -> int:
    """Show the verdicts, write the report, and return the exit status."""
    view = View(results, out)
    terminal.show(view, console)
    try:
        places = published_files(view, out)
        for what, name in {"Report": PAGE, "Figure": slide.FIGURE}.items():
            if name in places:
                console.out(f"{what}: {out.rstrip('/')}/{places[name]}")
    except ReadOnlyError as error:
        log.warning("The report is not written, so any in the folder is an earlier one. %s", error)
    return exit_status.of_results(results)
