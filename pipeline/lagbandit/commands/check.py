"""Look for bugs in a learner, plain or compiled. The exit status is 1 if a check fails.

lagbandit check --config-dir conf learner=mine
lagbandit check --config-dir conf learner=mine learner.eta=0.01 --like delayed_exp3
lagbandit check --config-dir conf learner=mine --like "delayed_exp3 learner.cap=none"
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lagbandit import exits
from lagbandit.commands import shared
from lagbandit.config.request import Request
from lagbandit.core.checking import Checked, check

STYLES = {"passed": "green", "failed": "bold red", "inconclusive": "yellow"}


def arguments(parser: ArgumentParser) -> None:
    shared.add_overrides(parser)
    purpose = "a learner that should make the same plays, with any overrides of its own"
    parser.add_argument("--like", metavar="LEARNER", help=purpose)


def main(args: Namespace, console: Console) -> int:
    request = Request(args.overrides, args.config_dir)
    like = Request(f"learner={args.like}".split(), args.config_dir) if args.like else None
    checked = check(request, like)
    _show(checked, console)
    return exits.of_outcome(found=checked.found)


def _show(checked: Checked, console: Console) -> None:
    for (learner,), findings in checked.table.group_by("learner", maintain_order=True):
        table = Table("check", "result", "detail", box=None, pad_edge=False)
        table.columns[2].overflow = "fold"
        for _, name, status, detail in findings.iter_rows():
            table.add_row(name, Text(status, STYLES.get(status, "dim")), Text(detail))
        counts = findings.group_by("status").len().sort("status").iter_rows()
        console.print(table)
        console.out(f"\n{learner}: {', '.join(f'{count} {status}' for status, count in counts)}.\n")
