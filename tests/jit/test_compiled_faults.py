"""A plug-in's mistake gives the right number or a clear failure, through the real command."""

import os
import signal
import subprocess
import sys
import time

import pytest

import lagbandit

SMALL = "cluster=inline out=out arms=3 horizon=200 delays.d=2 seeds=5"
COMPILED = """
import math
import numpy as np
from lagbandit.compiled import *

class Mine(Learner):
    def __init__(self, arms):
        self.summed, self.weights, self.array, self.z = Table(arms), Table(arms), np.zeros(3), 0
        self.counts = np.zeros(3, int)
    def act(self, t):
        softmax(self.summed, 0.1 / (1 + self.z), self.weights)
        return self.weights

    def learn(self, t, feedback):
        {}
"""
LINE = "mine.py, line 15"
PLAIN = """
import random
import numpy as np

class Shared:
    summed = np.zeros(3)

    def act(self, t):
        weights = np.exp(0.1 * (self.summed.min() - self.summed))
        return weights / weights.sum()

    def learn(self, t, feedback):
        self.summed[feedback.arm] += feedback.loss / feedback.probability

class Dice(Shared):
    def act(self, t):
        return random.randrange(3)
"""


def errors():
    return lagbandit.load("out").summary["error"].to_list()


def test_a_learner_may_index_by_arm_and_return_its_weights_alone(unreported, write):
    update = "self.summed[feedback.arm] += max(feedback.loss, 0) / feedback.probability * math.sqrt(splat(1))"
    write("mine.py", COMPILED.format(update))
    assert unreported(f"run learner=mine.Mine {SMALL}").status == 0
    losses = [[0.25, 0.75, 0.75]] * 200
    expected = lagbandit.simulate("exp3", losses, [2] * 200, seeds=5, eta=0.1)["regret"].to_list()
    assert lagbandit.load("out").traces.filter(t=200).collect()["regret"].to_list() == pytest.approx(expected)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("self.z += 0.5", f"{LINE}: self.z "),
        slow("if feedback.loss > 0.5: self.z += 1", f"{LINE}: `if`"),
        slow("self.array[t] = 1", LINE),
        slow("self.counts[0] += 0.004", LINE),
        slow("add_at(self.summed, feedback.arm + 1, feedback.loss)", "IndexError"),
        (
            "self.z += any_seed(feedback.loss < 0.5); add_at(self.summed, feedback.arm, feedback.loss)",
            "`any_seed`",
        ),
        slow("self.summed[0] += np.random.random()", "`rng`"),
    ],
)
def test_a_compiled_mistake_fails_its_cell(command, write, line, words):
    write("mine.py", COMPILED.format(line))
    assert command(f"run learner=mine.Mine {SMALL}").status == 3
    assert words in errors()[0]


def test_a_plain_learner_that_its_seed_does_not_reproduce_fails_its_cell(command, write):
    write("mine.py", PLAIN)
    assert command(f"run learner=mine.Shared,mine.Dice {SMALL}").status == 3
    assert ["`rng`" in error for error in errors()] == [True, True]


def start(folder, learner, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "lagbandit", "run", f"learner={learner}", *SMALL.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.mark.slow
def test_ctrl_c_ends_a_compiled_endless_loop(write, tmp_path):
    write("mine.py", COMPILED.format("print('looping')\n        while self.z < 1: self.array[0] += 1"))
    with start(tmp_path, "mine.Mine", PYTHONUNBUFFERED="1") as process:
        try:
            assert "looping\n" in iter(process.stdout.readline, "")
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.exhaustive
def test_compiled_code_is_kept_until_what_it_could_read_changes_and_survives_damage(write, tmp_path):
    cache, runs = tmp_path / "cache", iter(range(9))
    write("rates.py", "import os\nRATE = float(os.environ['RATE'])")
    write(
        "mine.py", "import rates" + COMPILED.format("self.summed[feedback.arm] += rates.RATE * feedback.loss")
    )

    def run(rate):
        """The regret, and whether anything was compiled."""
        with start(
            tmp_path, "mine.Mine", RATE=rate, NUMBA_CACHE_DIR=str(cache), NUMBA_DEBUG_CACHE="1"
        ) as process:
            said = process.stdout.read()
        assert process.returncode == 0, said
        out = (tmp_path / "out").rename(tmp_path / f"out{next(runs)}")
        return lagbandit.load(out).summary["regret_mean"].item(), "data saved" in said

    regret, _ = run("1")
    assert run("1") == (regret, False)
    assert run("2")[0] != regret
    for file in cache.rglob("*.nbc"):
        data = bytearray(file.read_bytes())
        data[len(data) // 5] ^= 1
        file.write_bytes(data)
    assert run("1") == (regret, True)
