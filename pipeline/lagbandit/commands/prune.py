"""Remove the cells of no current sweep, or those of chosen learners. It first shows what would go.

  lagbandit prune results/mine                          only shows, or asks on a terminal
  lagbandit prune results/mine --yes
  lagbandit prune results/mine --learners exp3,skipper  from every sweep, the latest too

The latest sweep is current. So is an unfinished one that began or stored a seed in the last day,
since it may be running.
"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from rich.console import Console
from rich.filesize import decimal
from tabulate import tabulate

from lagbandit.analysis.formatting import counted
from lagbandit.commands.exit_status import Exit
from lagbandit.invocation import Invocation, command_line, with_variables
from lagbandit.pruning import removal
from lagbandit.pruning.selection import Selection, select
from lagbandit.pruning.sweep_records import Published

LISTED = 10  # sweeps
OTHER_PAGES = ("profile.html", "search.html")  # `report` cannot draw them again, so they are never removed


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", help="a results folder, or s3://bucket/prefix")
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--learners",
        action="extend",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="NAME,...",
        help="remove the cells of these learners, and no others",
    )
    which.add_argument(
        "--unfinished",
        action="store_true",
        help="also remove the cells of earlier sweeps that may be running",
    )
    parser.add_argument("--yes", "-y", action="store_true", help="remove without asking")


def main(args: Namespace, console: Console) -> int:
    selection = select(args.out, args.learners, args.unfinished)
    has_report = bool(selection.cells) and removal.shows_in_report(selection)
    if selection.cells:
        console.out(f"Pruning removes {counted(len(selection.cells), 'cell')}:\n{_table(selection)}")
    else:
        console.out("There is nothing to remove.")
    for line in _sweep_lines(selection):
        console.out(line)
    if has_report:
        console.out("The report shows some of these cells, so it goes too.")
    if selection.cells and (args.yes or _is_confirmed(console)):
        stayed = removal.remove(selection)
        console.out(f"Removed {counted(len(selection.cells - stayed), 'cell')}.")
        if stayed:
            console.out(f"Kept {counted(len(stayed), 'cell')} that another command is using.")
        _tell_of_pages(selection, has_report, args.out, console)
    elif selection.cells:
        console.out("Nothing was removed. To remove these cells, add --yes.")
    for name in sorted(selection.inventory.damaged):
        console.out(f"Damaged, and left as it is: {name}")
    return Exit.DONE


def _table(selection: Selection) -> str:
    totals = selection.totals()
    rows = [*totals.fill_null("(in no sweep)").rows(), ("In all", *totals.drop("learner").sum().row(0))]
    return tabulate(
        [(name, f"{cells:,}", f"{seeds:,}", decimal(int(size))) for name, cells, seeds, size in rows],
        ["Learner", "Cells", "Seeds", "Size, about"],
        colalign=["left", "right", "right", "right"],
        disable_numparse=True,
    )


def _sweep_lines(selection: Selection) -> list[str]:
    """Says which sweeps would lose cells, and which may be running."""
    latest, cells = selection.sweeps[-1], dict[str, set[str]]()
    for sweep in reversed(selection.sweeps):  # one command may have several records
        cells.setdefault(_name(sweep), set()).update(sweep.plan["cell"])
    lines = []
    if count := selection.cells_of(latest):
        lines.append(f"The latest sweep loses {count:,} of its {counted(latest.plan.height, 'cell')}.")
    for name, its_cells in cells.items():
        if count := len(its_cells & selection.cells):
            lines.append(f"Loses {count:,} of {counted(len(its_cells), 'cell')}: {name}")
    if len(lines) > LISTED:
        lines[LISTED:] = [f"Cells also go from {counted(len(lines) - LISTED, 'other sweep')}."]
    for sweep in selection.running:
        if selection.cells_of(sweep):
            lines.append(f"Unfinished. If it is running, it will play its cells again: {_name(sweep)}")
        elif not selection.by_learner and not set(sweep.plan["cell"]) <= set(latest.plan["cell"]):
            lines.append(f"Kept, since it may be running (--unfinished removes it): {_name(sweep)}")
    return lines


def _name(sweep: Published) -> str:
    return command_line(sweep.about.command) or f"started from Python at {sweep.about.started}"


def _is_confirmed(console: Console) -> bool:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():  # or nobody has seen what would go
        with suppress(EOFError):
            return console.input("Remove them? [y/N] ", markup=False).strip().lower() in ("y", "yes")
    return False


def _tell_of_pages(selection: Selection, had_report: bool, out: str, console: Console) -> None:
    folder = selection.inventory.folder
    if had_report:
        console.out(f"To draw the report again: {Invocation('report').on_folder(with_variables(out, ''))}")
    for page in filter(folder.exists, OTHER_PAGES):
        console.out(f"{page} stays as its command wrote it, and may show cells that are gone.")
