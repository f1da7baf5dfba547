"""The profile command, from its arguments to its table and page."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.internals import CellPlayer, plan
from support.requests import request_of


def test_a_profile_of_a_log(command, write):
    write("log.csv", "sent;back\n3;4\n1;3,5\n2;\n4;4\n")  # delays 2, never, 0, 0
    log = "delays=log delays.path=log.csv delays.action=sent delays.feedback=back cluster=inline out=out"
    shown = command(f"profile {log} learner=skipper,dada_exp3")
    assert shown.status == 0
    assert "dada_exp3" in shown.out
    page = re.sub(r"<[^>]*>", " ", Path("out/profile.html").read_text())
    for pattern in (r"\bD\s+4\b", r"\bd_max\s+2\b", r"\bN\s+2\b"):
        assert re.search(pattern, page)
    table = pl.read_csv("out/tables/profile_learners.csv").filter(learner="dada_exp3")
    losses = np.tile([0.25] + [0.75] * 9, (4, 1))
    assert table["guarantee"][0] == pytest.approx(
        lagbandit.bounds("dada_exp3", losses, [2, 2, 0, 0])["theorem"]
    )
    assert table["regret"][0] == pytest.approx(
        lagbandit.simulate("dada_exp3", losses, [2, 2, 0, 0])["regret"].mean()
    )
    assert Path("out/profile.html").read_text().count("<figure") == 5


def test_a_profile_gives_the_threshold_with_the_least_guarantee(command):
    command("profile delays=pareto delays.d=5 horizon=3000 out=out --no-simulation")
    assert not Path("out/traces").exists()
    best = pl.read_csv("out/tables/profile_learners.csv").filter(
        pl.col("must_know").str.contains("threshold")
    )["guarantee"][0]
    request = request_of(["delays=pareto", "delays.d=5", "horizon=3000", "learner.beta=range(1,80)"])
    others = [
        CellPlayer().play(each.cell, range(1), request.payload).facts["theorem"] for each in plan(request)
    ]
    assert best == pytest.approx(min(others), rel=0.01)
    assert best <= min(others) + 0.1
    assert command("profile delays.d=1,2").status == 2


def test_a_threshold_hides_nothing_else_that_a_learner_must_know(command, write):
    write(
        "mine.py",
        """
class Mine:
    threshold_parameter = "beta"
    def __init__(self, arms, horizon, total_delay, beta=5.0): pass
    def act(self, t): return 0
    def learn(self, t, feedback): pass
""",
    )
    assert (
        command("profile learner=mine.Mine,skipper horizon=300 delays.d=3 out=out --no-simulation").status
        == 0
    )
    known = pl.read_csv("out/tables/profile_learners.csv").select("name", "must_know").rows()
    assert set(known) == {
        *(("mine.Mine", "T, D"), ("mine.Mine", "its threshold, T, D")),
        *(("skipper", "T, D"), ("skipper", "its threshold")),
    }
