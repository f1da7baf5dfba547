"""The verdicts, for the terminal."""

from rich.console import Console

from lagbandit.analysis.results import Results


def show(results: Results, console: Console) -> None:
    counts = results.verdicts.group_by("bound", "verdict").len().sort("bound", "verdict")
    for bound, verdict, cells in counts.iter_rows():
        console.print(f"{bound}: {verdict} on {cells:,} cells", markup=False)
