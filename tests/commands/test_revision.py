"""Stored cells are reused by id. If a test here fails, raise REVISION in cell.py and add its digests."""

import hashlib
import json

import numpy as np

from lagbandit.cell import REVISION
from lagbandit.config.request import Request
from lagbandit.core.planning import plan
from lagbandit.sweep import work

LEARNERS = (
    "anonymous,bold,dada_exp3,dada_exp3_skipping,delayed_exp3,delayed_hedge,delayed_ucb,dexp3,exp3,"
    "exp3_second_order,fixed_delay_exp3,skipper,skipper_doubling,uniform,zimmert_seldin,zimmert_seldin_skipping"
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
            traces, facts = work.play(each.cell, range(2), request.planner.assets)
            rounded = {name: f"{facts[name]:.9g}" for name in FACTS if facts[name] is not None}
            summed.update(b"".join(traces[name].tobytes() for name in columns) + json.dumps(rounded).encode())
    return summed.hexdigest()[:16]


def test_the_revision_rises_when_a_learner_or_a_generator_changes():
    lines = (
        f"learner={LEARNERS} losses=bernoulli delays=geometric delays.d=3",
        "learner=exp3 losses=bernoulli,coin_blocks,gap,hidden_arm,switching "
        "delays=at_end,fixed,geometric,none,pareto,separation,spikes,uniform delays.d=3",
    )
    assert digest(lines, ["regret"]) == {1: "224e481615109a00"}[REVISION]


def test_the_revision_rises_when_any_trace_or_the_replay_of_a_file_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("losses.npy", np.arange(3500).reshape(700, 5) * 37 % 101 / 100)
    np.save("delays.npy", np.arange(900) ** 2 % 23)
    files = "losses=file losses.path=losses.npy delays=file delays.path=delays.npy"
    line = f"learner=exp3,skipper_doubling {files} losses.extend=cycle,resample delays.extend=cycle,resample"
    assert digest([line], TRACES) == {1: "0ff13c57718e7484"}[REVISION]
