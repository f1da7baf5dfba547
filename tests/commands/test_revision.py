"""Stored cells are reused by id. If a test here fails, raise a revision and add its digests.

That is the learner's `results_revision` if only its results have changed, and otherwise REVISION in cell.py.
"""

import hashlib
import json

import numpy as np
import polars as pl
import pytest

from lagbandit.cell import REVISION
from lagbandit.config.request import Request
from lagbandit.core.planning import plan
from lagbandit.learners.catalogue import built_in
from lagbandit.sweep import work

LEARNERS = (
    "anonymous,bold,dada_exp3,dada_exp3_skipping,delayed_exp3,delayed_hedge,delayed_ucb,dexp3,exp3,"
    "exp3_second_order,fixed_delay_exp3,skipper,skipper_doubling,uniform"
)
FACTS = (
    *("squared_loss", "rate", "oracle_rate", "best_loss", "uniform_regret", "worst_regret"),
    *("oracle_threshold", "theorem", "sharp"),
)
TRACES = ("t", "regret", "realised_regret", "best_arm_probability", "skipped", "outstanding", "restarts")


def digest(lines, columns):
    summed = hashlib.sha256()
    for line in lines:
        request = Request([*line.split(), "arms=5", "horizon=3000"])
        for each in plan(request):
            traces, facts, _ = work.play(each.cell, range(2), request.planner.assets)
            rounded = {name: f"{facts[name]:.9g}" for name in FACTS if facts[name] is not None}
            summed.update(b"".join(traces[name].tobytes() for name in columns) + json.dumps(rounded).encode())
    return summed.hexdigest()[:16]


def test_the_revision_rises_when_a_learner_or_a_generator_changes():
    lines = (
        f"learner={LEARNERS} losses=bernoulli delays=geometric delays.d=3",
        "learner=exp3 losses=bernoulli,coin_blocks,gap,hidden_arm,switching "
        "delays=at_end,fixed,geometric,none,pareto,separation,spikes,uniform delays.d=3",
    )
    assert digest(lines, ["regret"]) == {1: "f34a0dd76035909a"}[REVISION]


@pytest.mark.parametrize(
    ("learner", "digests"),
    [
        ("zimmert_seldin", {(1, 2): "31bf8bbc205c3821"}),
        pytest.param("zimmert_seldin_skipping", {(1, 2): "7c1d414bc825a9cc"}, marks=pytest.mark.slow),
        pytest.param("anonymous learner.base=tsallis", {(1, 2): "35289ae5ff8cd984"}, marks=pytest.mark.slow),
    ],
)
def test_the_revision_of_a_learner_rises_when_it_changes_again(learner, digests):
    line = f"learner={learner} losses=bernoulli delays=geometric delays.d=3"
    assert digest([line], ["regret"]) == digests[REVISION, built_in(learner.split()[0]).results_revision]


def test_a_revised_learner_alone_is_played_again(command, monkeypatch):
    line = "run learner=exp3,skipper arms=2 horizon=100 delays.d=2 seeds=2 cluster=inline out=out"

    def ids():
        assert command(line).status == 0
        return dict(pl.read_parquet("out/summary.parquet").select("learner", "cell").iter_rows())

    before = ids()
    monkeypatch.setattr(built_in("exp3"), "results_revision", 2)
    after = ids()
    assert after["exp3"] != before["exp3"]
    assert after["skipper"] == before["skipper"]


def test_the_revision_rises_when_any_trace_or_the_replay_of_a_file_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("losses.npy", np.arange(3500).reshape(700, 5) * 37 % 101 / 100)
    np.save("delays.npy", np.arange(900) ** 2 % 23)
    files = "losses=file losses.path=losses.npy delays=file delays.path=delays.npy"
    line = f"learner=exp3,skipper_doubling {files} losses.extend=cycle,resample delays.extend=cycle,resample"
    assert digest([line], TRACES) == {1: "0ff13c57718e7484"}[REVISION]
