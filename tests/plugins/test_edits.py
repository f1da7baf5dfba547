"""A stored result is that of the source and the data that its id was made from."""

import sys

import pytest

import lagbandit

SMALL = "arms=2 horizon=50 seeds=2 delays=none out=out"
METHODS = "    def learn(self, t, feedback): pass\n    def act(self, t):\n"

# Drawn before the learner plays, it edits a file as a user might during a long run.
EDITOR = """
from pathlib import Path
import numpy as np
def losses(horizon, victim, text):
    Path(victim.replace("_DOT_", ".")).write_text(text)
    return np.tile([0.25, 0.75], (horizon, 1))
"""


def regrets():
    return lagbandit.load("out").summary["regret_mean"].to_list()


@pytest.mark.parametrize(
    ("fetch", "cluster"),
    [
        ("from choice import ARM", "inline"),
        ("ARM = importlib.import_module('choice').ARM", "inline"),
        ("ARM = importlib.import_module('CHOICE'.lower()).ARM", "inline"),
        pytest.param("from choice import ARM", "local cluster.cpus=1", marks=pytest.mark.slow),
    ],
)
def test_an_edit_during_a_run_waits_for_the_next(unreported, write, fetch, cluster):
    write("editor.py", EDITOR)
    write("late.py", f"import importlib\nclass Late:\n{METHODS}        {fetch}\n        return ARM\n")
    choice = write("choice.py", "ARM=0")
    line = (
        f"run learner=late.Late losses=editor.losses losses.victim=choice_DOT_py losses.text='ARM=1' {SMALL}"
    )
    assert unreported(f"{line} cluster={cluster}").status == 0
    assert (choice.read_text(), regrets()) == ("ARM=1", [0])
    assert "1 simulated" in unreported(f"{line} cluster=inline").err
    assert regrets() == [25]


def test_a_module_that_the_program_imported_earlier_is_not_used(unreported, write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write("stale.py", f"class Mine:\n{METHODS}        return 0\n")
    import stale

    write("stale.py", f"class Mine:\n{METHODS}        return 1\n")
    unreported(f"run learner=stale.Mine cluster=inline {SMALL}")
    assert regrets() == [25]
    assert sys.modules.pop("stale") is stale


def test_a_helper_found_through_sys_path_is_part_of_the_id(unreported, write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    header = "import os, sys\nsys.path.insert(0, os.path.abspath('lib'))\nfrom far import ARM\n"
    write("near.py", f"{header}class Mine:\n{METHODS}        return ARM\n")
    for arm in (0, 1):
        write("lib/far.py", f"ARM = {arm}")
        unreported(f"run learner=near.Mine cluster=inline {SMALL}")
        assert regrets() == [25 * arm]
