"""A search gives no verdict from the games that a learner gets through."""

from pathlib import Path

import pytest

import lagbandit
from support.internals import Objective
from support.search_commands import command, replay, search

SMALL = "learner=mine.Mine arms=2 horizon=32 delays=none --bound 9*rate --trials 30"


def learner(init="pass", learn="pass"):
    """Uniform play, with one more statement in either method."""
    Path("mine.py").write_text(
        "import math, os\n"
        "from lagbandit import InputError\n"
        "class Mine:\n"
        "    def __init__(self, arms, horizon, rng):\n"
        "        self.play, self.lost, self.rng = [1 / arms] * arms, 0, rng\n"
        f"        {init}\n"
        "    def act(self, t): return self.play\n"
        "    def learn(self, t, feedback):\n"
        "        self.lost += feedback.loss\n"
        f"        {learn}\n"
    )


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"learn": "if self.lost > 26: self.play = [math.nan] * 2"}, "nan"),
        pytest.param(
            {"learn": "if self.lost > 26: raise GeneratorExit"}, "GeneratorExit", marks=pytest.mark.slow
        ),
        pytest.param({"init": "assert horizon < 100"}, "AssertionError", marks=pytest.mark.slow),
    ],
)
def test_a_game_that_fails_is_the_answer(fault, said):
    learner(**fault)
    found = search(SMALL)
    assert found.status == 3 and said in found.out and found.findings.main is found.findings.failure
    assert found.games[0]["verdict"] == "failed" and found.games[0]["command"] in found.out
    assert replay(found.games[0]).status == 3


def test_a_confirming_run_that_fails_shows_in_python():
    """The search's two seeds get through the one game, and some of the confirming run's do not."""
    learner(init="if rng.random() < 0.02: raise KeyError('rare')")
    keys = {"losses": "gap", "params": {"losses.gap": 0.5}, "delays": "none", "arms": 2, "horizon": 8}
    found = lagbandit.worst_case(
        learner="mine.Mine", bound="99", trials=1, cluster="inline", out="out", **keys
    )
    assert found.failed and not found.found and found.games == 1
    assert "KeyError" in repr(found) and found.results.summary["status"].item() == "failed"


@pytest.mark.slow
def test_a_crash_is_traced_to_its_game():
    learner(learn="if self.lost > 30: os.abort()")
    found = command(f"worst-case {SMALL} --trials 4 cluster.cpus=2 out=out")
    assert found.status == 3 and "Abort" in found.out
    assert "lagbandit run learner=mine.Mine" in found.out
    assert lagbandit.load("out").summary["status"].item() == "failed"


def test_a_refused_game_and_one_outside_the_condition_are_no_failures():
    learner(init="assert arms == 2\n        if horizon > 32: raise InputError('Too long for me.')")
    found = search(f"{SMALL} --where K==2")
    assert found.status == 0 and found.growth["T"].obstacle == "Too long for me." and len(found.games) == 1
    assert "Too long for me." in found.out


def test_a_study_shows_the_game_that_fails():
    learner(learn="if self.lost > 26: raise LookupError('hard')")
    Path("mine.yaml").write_text("grids: [{name: mine, learner: mine.Mine, search: rate}]")
    assert command("run study=mine.yaml arms=2 horizon=32 trials=30 cluster=inline out=out").status == 3
    assert "LookupError: hard" in lagbandit.load("out").summary["error"].item()


@pytest.mark.parametrize("method", ["_bound", "_row"])
def test_an_error_of_our_own_is_a_bug(monkeypatch, method):
    monkeypatch.setattr(Objective, method, lambda *_: [][0])
    broken = command("worst-case learner=exp3 arms=2 horizon=32 --trials 8 cluster=inline out=out")
    assert broken.status == 70 and "IndexError" in broken.err
