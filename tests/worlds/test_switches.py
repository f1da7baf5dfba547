"""Regret against the best sequence of arms, and the guarantees that are about it."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from support import reference
from support.games import random_game
from support.internals import loss_generators
from support.search_commands import unreported_search


def least_loss(losses, switches):
    sequences = product(range(losses.shape[1]), repeat=len(losses))
    allowed = (arms for arms in sequences if sum(a != b for a, b in pairwise(arms)) <= switches)
    return min(losses[range(len(losses)), arms].sum() for arms in allowed)


@given(st.integers(0, 10**6), st.integers(2, 3), st.integers(1, 6), st.integers(0, 7))
def test_switching_regret_equals_brute_force(seed, arms, horizon, switches):
    losses = np.random.default_rng(seed).integers(0, 5, (horizon, arms)) / 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loss_generators, "BLOCK_ENTRIES", 6)
        regret = lagbandit.simulate("uniform", losses, 0, seeds=1, curves=horizon, switches=switches)[
            "regret"
        ]
    best = [least_loss(losses[:t], switches) for t in range(1, horizon + 1)]
    assert regret.to_list() == pytest.approx(losses.mean(axis=1).cumsum() - best, abs=1e-12)


def test_a_learner_s_own_parameter_keeps_the_name():
    class Own:
        def __init__(self, switches=0):
            self.arm = switches

        def act(self, t):
            return self.arm

        def learn(self, t, feedback):
            pass

    assert lagbandit.simulate(Own, [[0, 1], [0, 1], [1, 0]], 0, seeds=1, switches=1)["regret"][0] == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_fixed_share_s_exact_regret_meets_its_theorem(seed):
    losses, delays = random_game(seed, 2, 9, 2)
    losses, params, mean = losses.round(), {"alpha": 0.2, "eta": 0.6}, 0.0
    for arms in product(range(2), repeat=9):
        history = reference.run(
            "fixed_share", losses, delays, choose=lambda t, arms=arms: arms[t - 1], **params
        )
        mean += np.array(history.probabilities)[range(9), arms].prod() * losses[range(9), arms].sum()
    regret = lagbandit.simulate("fixed_share", losses, delays, seeds=4096, switches=1, **params)["regret"]
    assert regret.mean() == pytest.approx(mean - least_loss(losses, 1), abs=4 * regret.std() / 64)
    assert regret.mean() <= lagbandit.bounds("fixed_share", losses, delays, switches=1, **params)["theorem"]


@pytest.mark.slow
def test_fixed_share_follows_a_best_arm_that_changes(command):
    line = "run learner=exp3,fixed_share losses=switching losses.phase=4000 arms=3 horizon=20000 delays=none"
    ran = command(line, "switches=0,4", "seeds=256", "cluster=inline", "--bound", "(switches + 1)*T/10")
    results = lagbandit.load("results/run")
    regret = {key[:2]: key[2] for key in results.summary.select("learner", "switches", "regret_mean").rows()}
    assert regret["exp3", 0] < 0 < 3 * regret["fixed_share", 4] < regret["exp3", 4]
    assert regret["exp3", 4] - regret["exp3", 0] == pytest.approx(12_000)
    assert results.verdicts.filter(bound="conjecture")["value"].to_list() == [2000, 2000, 10_000, 10_000]
    theorems = results.verdicts.filter(bound="theorem", switches=4)
    assert dict(theorems.select("learner", "verdict").rows()) == {
        "exp3": "not_applicable",
        "fixed_share": "holds",
    }
    assert ran.status == 0 and "switches=4" in ran.out


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [("losses=iid switches=2", "table"), ("switches=-1", "switches"), ("switches=1e7 horizon=1e8", "limit")],
)
def test_a_comparator_that_cannot_be_computed_is_refused(command, overrides, cause):
    refused = command(f"run learner=uniform {overrides}")
    assert refused.status == 2 and cause in refused.err


BOASTING = """
from lagbandit.compiled import Guarantee
from lagbandit.learners.exp3 import Exp3

class Boasting(Exp3):
    def theorem(self, game):
        return Guarantee(super().published(game), switches=2)
"""


@pytest.mark.slow
def test_check_and_worst_case_use_the_guarantee_s_comparator(command, write, short_search):
    write("boasting.py", BOASTING)
    checked = command("check learner=boasting.Boasting")
    assert checked.status == 1 and "switches=2" in checked.out
    line = "learner=boasting.Boasting delays=none arms=2 horizon=512 trials=48 --where 'T <= 512 and K == 2'"
    found = unreported_search(line)
    assert found.status == 1 and "switches=2" in found.findings.main.command
    assert unreported_search(f"{line} switches=0").status == 0


@pytest.mark.slow
@pytest.mark.parametrize(("learner", "bound"), [("fixed_share", "T"), ("exp3", "T+switches")])
def test_a_conjecture_is_searched_with_the_switches_that_it_is_about(command, short_search, learner, bound):
    line = f"learner={learner} delays=none arms=2 horizon=64 trials=8 --where 'T <= 64 and K == 2'"
    assert "switches=4" in unreported_search(f"{line} --bound {bound}").findings.main.command
