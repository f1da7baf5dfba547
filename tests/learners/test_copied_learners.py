"""A user can copy a built-in learner's file into their own folder, and run it as a plug-in."""

import ast
import re
import sys
from importlib.resources import files

import polars as pl
import pytest

import lagbandit

SOURCES = [file for file in files("lagbandit.learners").iterdir() if file.name.endswith(".py")]
ALLOWED = {*sys.stdlib_module_names, "numpy", "scipy"}


def imported_modules(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


@pytest.mark.parametrize("file", SOURCES, ids=lambda file: file.name)
def test_a_learner_imports_only_public_names_and_other_learners(file):
    others = [name for name in imported_modules(file.read_text()) if name.partition(".")[0] not in ALLOWED]
    assert [name for name in others if not re.fullmatch(r"lagbandit\.(compiled|learners\..+)", name)] == []


# A copy is compiled afresh, which takes seconds. Between them, these use most of the public names.
@pytest.mark.parametrize(
    "name",
    [
        "skipper_doubling",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("qpm_d", "thompson")),
        pytest.param("skipper", marks=pytest.mark.exhaustive),
    ],
)
def test_a_copy_has_the_traces_and_bounds_of_its_original(unreported, write, name):
    config = files("lagbandit.conf").joinpath("learner", f"{name}.yaml").read_text()
    module = re.search(r"lagbandit\.learners\.(\w+)", config)
    write("mine.py", files("lagbandit.learners").joinpath(f"{module[1]}.py").read_text())
    write("conf/learner/mine.yaml", config.replace(module[0], "mine"))

    game = "arms=3 horizon=500 delays=geometric delays.d=4 seeds=3"
    done = unreported(f"run --config-dir conf learner={name},mine {game} cluster=inline out=out")
    assert done.status == 0, done.err

    results = lagbandit.load("out")
    original, copy = (
        results.summary.row(by_predicate=pl.col("learner") == n, named=True) for n in (name, "mine")
    )
    assert (copy["theorem"], copy["sharp"]) == (original["theorem"], original["sharp"])
    expected, found = (
        results.traces.filter(cell=row["cell"]).drop("cell").sort("seed", "t").collect()
        for row in (original, copy)
    )
    assert found.height and found.equals(expected)
