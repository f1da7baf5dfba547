"""Runs the real command in this process."""

import shlex
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from types import SimpleNamespace

import polars as pl

from lagbandit.cli import main
from lagbandit.plugins import loader


def command(line):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err, loader.borrowed():
        status = main(shlex.split(line))
    return SimpleNamespace(status=status, out=" ".join(out.getvalue().split()), err=err.getvalue())


def search(line):
    """`games` are the rows of search.parquet, of which the first is the one that the answer rests on."""
    found = command(f"worst-case {line} cluster=inline out=out")
    assert found.status in (0, 1, 3), found.err
    found.games = pl.read_parquet("out/search.parquet").to_dicts()
    return found


def replay(game, cluster="inline"):
    return command(f"{game['command'].removeprefix('lagbandit')} cluster={cluster} out=again")
