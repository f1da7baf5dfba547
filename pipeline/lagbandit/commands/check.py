"""Look for bugs in a learner, plain or compiled. The exit status is 1 if a check fails.

lagbandit check --config-dir conf learner=mine
lagbandit check --config-dir conf learner=mine learner.eta=0.01 --like delayed_exp3
lagbandit check --config-dir conf learner=mine --like "delayed_exp3 learner.cap=none"
lagbandit check --config-dir conf learner=mine --bound "3*sqrt((K*T + D)*ln(K))"
"""

from argparse import ArgumentParser, Namespace

import polars as pl
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lagbandit.analysis.formatting import in_words
from lagbandit.checking.checks.bound_search import REPLAY
from lagbandit.checking.driver import Checked, check
from lagbandit.commands import exit_status, flags
from lagbandit.config.request import Arguments

STYLES = {"passed": "green", "failed": "bold red", "inconclusive": "yellow"}


def arguments(parser: ArgumentParser) -> None:
    flags.add_overrides(parser)
    purpose = "a learner that should make the same plays, with any overrides of its own"
    parser.add_argument("--like", action=flags.Once, metavar="LEARNER", help=purpose)
    purpose = "what to search against: theorem (the default), sharp or a formula"
    parser.add_argument("--bound", action=flags.Once, default="theorem", metavar="BOUND", help=purpose)


def main(args: Namespace, console: Console) -> int:
    checked = check(Arguments(args.overrides, args.config_dir), like=args.like, bound=args.bound)
    _show(checked, console)
    return exit_status.of_outcome(found=checked.found)


def _show(checked: Checked, console: Console) -> None:
    for (learner,), results in checked.table.group_by("learner", maintain_order=True):
        table = Table("check", "result", "detail", box=None, pad_edge=False)
        table.columns[2].overflow = "fold"
        replays = []  # they are printed apart, since a table would break their lines
        for _, name, status, detail in results.iter_rows():
            detail, marker, overrides = detail.partition(f"\n{REPLAY}")
            replays += [marker + overrides] if marker else []
            table.add_row(name, Text(status, STYLES.get(status, "dim")), Text(detail))
        console.out(_answer(str(learner), results) + _caveat(checked.unexamined[learner]), style="bold")
        console.print("", table, "")
        for replay in replays:
            console.out(replay)


def _answer(learner: str, results: pl.DataFrame) -> str:
    """Returns a sentence on whether a bug was found, with the count of each result."""
    failed = results.filter(status="failed")["check"].to_list()
    counts = results.group_by("status").len().sort("status").iter_rows()
    tally = ", ".join(f"{count} {status}" for status, count in counts)
    if not failed:
        return f"Found no bug in {learner}: {tally}."
    return f"Found a bug in {learner}, by the check{'s' * (len(failed) > 1)} {in_words(failed)}: {tally}."


def _caveat(parts: list[str]) -> str:
    """Returns a sentence that names the parts of a learner that no check examined, if there are any."""
    if not parts:
        return ""
    listed = in_words(parts)
    advice = " To search against a bound, give --bound FORMULA." if "its regret" in parts else ""
    return f" {listed.capitalize()} went unexamined.{advice}"
