"""Runs the real command in this process, or only its search."""

import shlex
from argparse import ArgumentParser
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace
from unittest.mock import patch

import polars as pl

from lagbandit.analysis.claims import ChosenBound
from lagbandit.cli import main
from lagbandit.commands import exit_status, worst_case
from lagbandit.config.request import Arguments, read_request
from lagbandit.planning.completing import runner_for
from lagbandit.plugins.scope import one_command
from lagbandit.search import driver


def command(line):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        status = main(shlex.split(line))
    return SimpleNamespace(status=status, out=" ".join(out.getvalue().split()), err=err.getvalue())


def search(line):
    """Runs `worst-case`, and adds the `findings` that it printed and the rows of search.parquet as `games`.

    The first of those rows is the game that the answer rests on.
    """
    returned = []

    def recorded(*arguments, **flags):
        returned.append(driver.worst_case(*arguments, **flags))
        return returned[-1]

    with patch.object(worst_case, "worst_case", recorded):
        found = command(f"worst-case {line} cluster=inline out=out")
    assert found.status in (0, 1, 3), found.err
    (found.findings,) = returned
    assert all(" ".join(text.split()) in found.out for text in repr(found.findings).splitlines())
    found.games = pl.read_parquet("out/search.parquet").to_dicts()
    found.growth = {each.letter: each for each in found.findings.growths}
    return found


def unreported_search(line):
    """Like `search`, but stops before the pages and files, whose drawing takes longer than a small search."""
    worst_case.arguments(parser := ArgumentParser())
    args = parser.parse_intermixed_args(shlex.split(f"{line} cluster=inline out=out"))
    trials, bound = (
        [f"trials={args.trials}"] if args.trials else [],
        ChosenBound.parse(args.bound or "theorem"),
    )
    with one_command():
        arguments = Arguments([*args.overrides, *trials], args.config_dir)
        request = read_request("worst-case", arguments, claims=bound.claims, searching=True)
        with runner_for(request, "out") as runner:
            searching = driver._WorstCase(request, runner, "out", bound, args.where)
            searching.search(args.terms)
            findings = searching.findings()
    assert findings.conclusion and all(findings.remarks)
    return SimpleNamespace(
        status=exit_status.of_outcome(found=findings.found, failed=findings.failed),
        findings=findings,
        games=findings.table.to_dicts(),
        growth={each.letter: each for each in findings.growths},
    )


def replay(game, cluster="inline"):
    return command(f"{game['command'].removeprefix('lagbandit')} cluster={cluster} out=again")
