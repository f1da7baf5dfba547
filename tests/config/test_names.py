"""Names of plug-ins and of grids."""

import shlex

import pytest

import lagbandit

SMALL = "arms=2 horizon=100 seeds=2 cluster=inline"
MINE = """
import numpy as np
class Mine:
    def __init__(self, arm=0): self.arm = arm
    def act(self, t): return self.arm
    def learn(self, t, feedback): pass
def losses(horizon, level=1.0): return np.tile([0, level], (horizon, 1))
def delays(horizon): return np.full(horizon, 3)
"""


def test_parts_need_no_yaml_and_share_their_ids_with_those_that_have_one(command, unreported, write):
    write("my_file.py", MINE)
    rest = f"learner.arm=1 losses=my_file.losses losses.level=0.5 delays=my_file.delays out=out {SMALL}"
    assert unreported(f"run learner=my_file.Mine {rest}").status == 0
    assert lagbandit.load("out").summary.select("learner", "regret_mean", "max_delay").row(0) == (
        *("my_file.Mine", 50, 3),
    )
    write("conf/learner/mine.yaml", "_target_: my_file.Mine")
    assert "1 reused" in command(f"run learner=mine --config-dir conf {rest}").err


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("learner=my_file.Mien", "'Mien'"),
        ("learner=my_fiel.Mine", "'my_fiel'"),
        ("learner=my_file.py", "learner=my_file.MyName"),
        ("losses=table.csv", "losses=file losses.path=table.csv"),
        ("learner=queue.Mine", "queue.py"),
        ("learner=numpy.Mine", "numpy.py"),
        ("learner=importer.Mine", "queue.py"),
    ],
)
def test_a_part_that_cannot_be_found_says_why(command, write, given, message):
    for name in ("my_file.py", "queue.py", "numpy.py", "table.csv"):
        write(name, MINE)
    write("importer.py", "from queue import Mine")
    refused = command(f"run {given} {SMALL}")
    assert refused.status == 2
    assert message in refused.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "a, b's",
        *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("Pareto (0.8)", "1.10", "null")),
    ],
)
def test_the_rerun_command_reproduces_its_claim(command, write, name):
    grids = f'grids: [{{name: "{name}", learner: exp3}}, {{name: other}}]'
    write(
        "mine.yaml", f'{grids}\nledger: [{{claim: C, grids: "{name}", checks: [{{check: bound, of: rate}}]}}]'
    )
    command(f"run study=mine.yaml out=out {SMALL}")
    ledger = lagbandit.load("out").ledger
    assert "1 simulated" in command("", *shlex.split(ledger["command"][0])[1:]).err
    assert lagbandit.load("results/claims/claim_1").ledger["evidence"][0] == ledger["evidence"][0]
