"""The command line. A command's module is imported only when it runs, so that `--help` is quick."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from rich.console import Console

from lagbandit.errors import InputError

COMMANDS = {
    "run": ("run", "simulate a sweep, check its bounds and write its report"),
    "report": ("report", "analyse stored traces again, with your own conjectures if you like"),
    "status": ("status", "show how far a sweep has come"),
    "list": ("listing", "list the studies, learners, losses and delays, with their parameters"),
    "profile": ("profile", "describe your delays, and compare the learners on them"),
    "worst-case": ("worst_case", "search for the losses and delays on which a bound is tightest or breaks"),
}
STATUSES = (
    "Exit status: 0 done; 1 a bound is violated, or a negative control is not; 2 bad input; 3 cells failed."
)


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    top = argparse.ArgumentParser(
        prog="lagbandit", description="Test regret bounds for bandits with delayed feedback.", epilog=STATUSES
    )
    top.add_argument("--version", action="version", version=version("lagbandit"))
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, purpose) in COMMANDS.items():
        choices.add_parser(name, help=purpose)
    name = top.parse_args(argv[:1]).command

    command = import_module(f"lagbandit.commands.{COMMANDS[name][0]}")
    parser = argparse.ArgumentParser(
        f"lagbandit {name}", description=command.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.arguments(parser)
    args = parser.parse_intermixed_args(argv[1:], argparse.Namespace(command=argv))
    return _guarded(command, args)


def _guarded(command: ModuleType, args: argparse.Namespace) -> int:
    from lagbandit.store.folder import StoreError

    log, handler = logging.getLogger("lagbandit"), _Messages()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        return command.main(args, Console(markup=False, highlight=False, emoji=False))
    except (InputError, StoreError, OSError) as error:
        log.error("lagbandit: %s", error)
        return 2
    except KeyboardInterrupt:
        log.error("Stopped. What had finished is kept, and the same command resumes.")
        return 130
    except Exception:  # Python's own status, 1, would say that a bound is violated
        log.exception("lagbandit: this is a bug in lagbandit.")
        return 70
    finally:
        log.removeHandler(handler)


class _Messages(logging.Handler):
    """Prints to the current sys.stderr, which the progress bar takes over while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
