"""Prints a table in the terminal, with Rich."""

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from lagbandit.analysis.report.tables.table import ReportTable, StyledText

# Rich's style for each tone of an outcome, and for the other styles of a span.
_STYLES = {"bad": "bold red", "warn": "yellow", "open": "blue", "control": "cyan", "good": "green"}
_STYLES |= {"quiet": "", "": "", "dim": "dim", "bold": "bold"}


def styled(*spans: StyledText) -> Text:
    """Returns the spans as text in which Rich reads no markup."""
    return Text.assemble(*((text, _STYLES[style]) for text, style in spans))


def print_table(table: ReportTable, console: Console) -> None:
    """Prints the table between its title and its note, unless it has no rows."""
    if not table.rows:
        return
    grid = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, column in enumerate(table.shown):
        widest = max(len(row[place].text) for row in table.rows)
        fits = column.kind == "number" and len(table.shown) <= 5  # names then wrap, and numbers do not
        grid.add_column(
            Text(column.heading),
            justify=column.alignment,
            overflow="fold",
            width=max(widest, 8) if fits else None,
        )
    for row in table.rows:
        grid.add_row(*(styled(*entry.spans) for entry in row))
    console.print(Text(f"\n{table.title}" if table.title else "", "bold"), grid)
    left_out = table.frame.height - len(table.rows)
    if note := (f"{left_out:,} more in the report. " if left_out else "") + table.note:
        console.print(Text(note, "dim"))
