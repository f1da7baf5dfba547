"""How a command that has results ends."""

from rich.console import Console

from lagbandit import exits
from lagbandit.analysis.report import terminal
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import Results
from lagbandit.core.publishing import publish


def conclude(results: Results, out: str, console: Console) -> int:
    """Write the report, show the verdicts, and return the exit status."""
    view = View(results)
    page = publish(view, out)
    terminal.show(view, console)
    console.out(f"Report: {out.rstrip('/')}/{page}")
    return exits.of_results(results)
