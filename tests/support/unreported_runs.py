"""Sweeps through the driver of `run`, up to the report. Drawing that is most of the time of a small sweep.

They are for tests that read only the status, the log and what `lagbandit.load` gives. A test of
the report, of a refusal or of the command itself takes the `command` fixture, or `lagbandit.run`.
"""

from argparse import ArgumentParser
from contextlib import redirect_stderr
from io import StringIO
from types import SimpleNamespace

from lagbandit import api, messages
from lagbandit.commands import exit_status, run
from lagbandit.config.description import results_folder
from lagbandit.config.request import Arguments
from lagbandit.plugins.scope import one_command
from lagbandit.running import driver


def run_line(line, *more):
    """Takes a command line that starts with `run`, and returns its `status`, and its log as `err`."""
    name, *words = *line.split(), *map(str, more)
    assert name == "run"
    run.arguments(parser := ArgumentParser())
    args = parser.parse_intermixed_args(words)
    assert not (args.cfg or args.dry_run)
    with redirect_stderr(StringIO()) as err, messages.shown(), one_command():
        arguments = Arguments(args.overrides, args.config_dir)
        request = driver.read(arguments, args.bound, args.probability, args.average, args.claim)
        results = driver.run(request, results_folder(request))
    return SimpleNamespace(status=exit_status.of_results(results), err=err.getvalue())


def run_keys(params=None, bound=(), claim=(), **keys):
    """Takes keywords as `lagbandit.run` does, and returns the results."""
    with api._call(keys, params, ()) as arguments:
        request = driver.read(arguments, bound, claim=claim)
        return driver.run(request, results_folder(request))
