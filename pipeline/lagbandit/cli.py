"""The command line. Whatever is slow to import waits until Ctrl-C and SIGTERM are handled."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from lagbandit import messages
from lagbandit.commands import exit_status
from lagbandit.sweep.signals import Signals

COMMANDS = {
    "run": ("run", "simulate a sweep, check its bounds and write its report"),
    "report": ("report", "judge stored runs again, against your own bounds if you like"),
    "plot": ("plot", "draw a figure of a sweep, for a paper"),
    "table": ("table", "tabulate learners by problems, as text, LaTeX, Markdown or CSV"),
    "status": ("status", "show how far a sweep has come"),
    "prune": ("prune", "remove chosen learners, or the cells of no current sweep, from a results folder"),
    "bundle": ("bundle", "write what a referee needs to reproduce a sweep, as a zip file"),
    "list": ("listing", "list the studies, learners, losses and delays, with their parameters"),
    "profile": ("profile", "find the best arm in a log, and recommend a learner for it"),
    "worst-case": ("worst_case", "search for the losses and delays on which a bound is tightest or breaks"),
    "template": ("template", "print a SLURM batch script or a RayJob that runs lagbandit on a cluster"),
    "check": ("check", "look for bugs in a learner"),
}


def main(argv: Sequence[str] | None = None) -> int:
    signals = Signals()
    if argv is None:  # the process is ours
        _collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character shows its code
        sys.stdout.reconfigure(errors="backslashreplace")
    with signals.installed(), messages.shown():
        try:
            status = _dispatch(list(sys.argv[1:] if argv is None else argv), signals)
            signals.check()
        except BaseException as error:  # a library may report an interrupt as some other error
            status = exit_status.of_error(KeyboardInterrupt() if signals.caught else error)
        _drop_unwritable_output()
    return int(status)


def _collect_garbage_rarely() -> None:
    """Imports and plans make many objects and no garbage, and Python would search them again as it ends."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _dispatch(argv: list[str], signals: Signals) -> int:
    try:
        name = _top_parser().parse_args(argv[:1]).command
        command = import_module(f"lagbandit.commands.{COMMANDS[name][0]}")
        parser = argparse.ArgumentParser(
            f"lagbandit {name}",
            description=command.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.arguments(parser)
        args = parser.parse_intermixed_args(argv[1:])
    except SystemExit as answered:  # argparse has printed the help, or what is wrong
        return exit_status.Exit.REFUSED if answered.code else exit_status.Exit.DONE
    from lagbandit.commands.console import Terminal
    from lagbandit.plugins.scope import one_command

    signals.check()  # an import may have swallowed the interrupt
    with one_command():
        return command.main(args, Terminal())


def _top_parser() -> argparse.ArgumentParser:
    from importlib.metadata import version

    top = argparse.ArgumentParser(
        "lagbandit",
        description="Test regret bounds for bandits with delayed feedback.",
        epilog=exit_status.HELP,
    )
    top.add_argument("--version", action="version", version=version("lagbandit"))
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, purpose) in COMMANDS.items():
        choices.add_parser(name, help=purpose)
    return top


def _drop_unwritable_output() -> None:
    """Python flushes both streams as it ends, and would replace our status if that failed."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
