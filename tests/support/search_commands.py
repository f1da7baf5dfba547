"""Runs the real command in this process."""

import shlex
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace
from unittest.mock import patch

import polars as pl

from lagbandit.cli import main
from lagbandit.commands import worst_case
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


def replay(game, cluster="inline"):
    return command(f"{game['command'].removeprefix('lagbandit')} cluster={cluster} out=again")
