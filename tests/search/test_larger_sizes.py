"""A search follows its games to larger T and K, and confirms them with seeds on demand."""

import json
from pathlib import Path

import polars as pl
import pytest
import yaml

import lagbandit
from support.internals import size_variables
from support.search_commands import replay, search, unreported_search
from support.unreported_runs import run_line

EXP3 = "learner=exp3 delays=none arms=2 horizon=256 --trials 40"
EXP3_S = """
from math import e, log, sqrt
from lagbandit.compiled import Learner, Table, exp

class Exp3S(Learner):
    def __init__(self, arms, horizon):
        self.gamma, self.share = min(1.0, sqrt(arms * log(arms * horizon) / horizon)), e / horizon
        self.weights, self.mixed = Table(arms, 1 / arms), Table(arms)

    def act(self, t):
        for i in range(len(self.weights)):
            self.mixed[i] = (1 - self.gamma) * self.weights[i] + self.gamma / len(self.weights)
        return self.mixed, 1.0

    def learn(self, t, feedback):
        arms, gain = len(self.weights), (1 - feedback.loss) / feedback.probability
        self.weights[feedback.arm] = self.weights[feedback.arm] * exp(self.gamma / arms * gain)
        total = self.weights[0]
        for i in range(1, arms):
            total = total + self.weights[i]
        for i in range(arms):
            self.weights[i] = (self.weights[i] / total + self.share / arms) / (1 + self.share)
"""
ONE_GAME = "learner=exp3 losses=phases \"losses.recipe='1*[0,1]'\" delays=none arms=2 horizon=256 --trials 1"


def sizes(found):
    return {(game["arms"], game["horizon"]) for game in found.games}


@pytest.mark.slow
def test_a_missing_logarithm_of_k_is_found_and_k_is_blamed():
    found = search(f"{EXP3} --bound sqrt(K*T)")
    assert found.status == 1 and not found.findings.hardest.broken
    assert found.growth["K"].shows_wrong_order(False) and not found.growth["T"].shows_wrong_order(False)
    counterexample = found.games[0]
    assert (counterexample["arms"], counterexample["horizon"]) == (8, 256)
    assert counterexample["command"] in found.out and replay(counterexample).status == 1
    assert pl.read_parquet("out/hardest/losses.parquet").shape == (256, 8)

    # Each game has a share of the risk, and the folder's own verdict keeps to that share.
    confirming = lagbandit.load("out").verdicts.filter(bound="conjecture")
    alone = lagbandit.load("again").verdicts.filter(bound="conjecture")
    assert 1 < confirming["ratio_low"].item() == counterexample["ratio_low"] == alone["ratio_low"].item()
    confidence = yaml.safe_load(Path("out/study/worst_case.yaml").read_text())["confidence"]
    assert (1 - confidence) * (len(found.games) - 1) <= 0.05 / 3


@pytest.mark.exhaustive
def test_a_missing_logarithm_of_t_is_found():
    Path("exp3s.py").write_text(EXP3_S)
    found = lagbandit.worst_case(
        learner="exp3s.Exp3S",
        arms=5,
        horizon=4096,
        bound="3*rate",
        where="K == 5",
        trials=60,
        cluster="inline",
        out="out",
    )
    assert found.found and not found.hardest.broken
    assert (found.main.arms, found.main.horizon) == (5, 65536)
    assert [each.letter for each in found.growths if each.shows_wrong_order(False)] == ["T"]


@pytest.mark.slow
def test_a_surviving_bound_says_how_far_it_was_followed_within_its_condition():
    found = unreported_search(f"{EXP3} --where 'T <= 1024 and K == 2'")
    assert found.status == 0 and sizes(found) == {(2, 256), (2, 1024)}
    assert [game.horizon for game in found.growth["T"].games] == [256, 1024]
    assert len(found.growth["K"].games) == 1 and "condition" in found.growth["K"].obstacle


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("2*sqrt(T)", ["horizon"]),
        ("arms + D", ["arms"]),
        ("sum(ln(horizon)/Delta)", ["horizon", "arms"]),
        ("theorem - theorem.delay", ["horizon", "arms"]),
        ("2.3*rate", ["horizon", "arms"]),
        ("1e3 + learner.rate + d_max", []),
    ],
)
def test_only_the_sizes_that_a_formula_names_are_followed(formula, named):
    assert size_variables(formula) == named


@pytest.mark.slow
def test_a_file_fixes_t_and_a_list_fixes_k():
    Path("delays.csv").write_text("delay\n" + "1\n" * 64)
    game = "losses=iid losses.means=[0.2,0.8] delays=file delays.path=delays.csv"
    found = unreported_search(f"learner=exp3 {game} --bound 9*rate --trials 1")
    assert found.status == 0 and sizes(found) == {(2, 64)}
    assert found.growth["T"].obstacle and "losses.means" in found.growth["K"].obstacle


@pytest.mark.slow
def test_searched_means_are_carried_to_more_arms():
    found = unreported_search(
        "learner=delayed_ucb losses=iid delays=none arms=2 horizon=512 --bound 60*K --trials 20"
    )
    assert found.status == 0 and {(8, 512), (32, 512)} <= sizes(found)


@pytest.mark.exhaustive
def test_a_learner_whose_rounds_cost_k_squared_is_not_followed_to_a_costly_k():
    """A game of Exp4 at K = 512 takes seconds, where this whole search is worth a few."""
    found = search("learner=exp4 delays=none arms=32 horizon=2048 --where T==2048 --trials 16")
    assert found.status == 0 and sizes(found) == {(32, 2048), (128, 2048)}


@pytest.mark.slow
def test_an_order_gets_the_least_constant_that_it_needs():
    found = search("learner=uniform delays=none arms=2 horizon=256 --bound rate --where K==2 --trials 20")
    assert found.status == 0 and found.findings.is_order
    # Uniform play has a regret of T/2, which is 6.79 sqrt(2 T ln 2) at T = 256, and 27.2 times it at 4,096.
    least = found.findings.hardest.least_ratio, found.findings.constant
    assert least == pytest.approx((6.79, 27.2), rel=0.01) and found.findings.main.horizon == 4096
    assert found.growth["T"].shows_wrong_order(True) and found.growth["T"].law == "T^0.50"


@pytest.mark.slow
def test_no_order_is_blamed_that_the_learners_theorem_proves():
    """At this rate Exp3 learns slowly, so the ratio grows with T until it reaches 100."""
    found = unreported_search(f"{ONE_GAME} learner.scale=0.07 --bound theorem/100 --where K==2")
    ratios = [game["ratio"] for game in sorted(found.games, key=lambda game: game["horizon"])]
    assert found.status == 1 and ratios[-1] > 1.2 * ratios[-2]
    assert not found.growth["T"].shows_wrong_order(False) and not found.growth["T"].warming_up


@pytest.mark.slow
def test_no_order_is_blamed_on_a_learner_that_is_warming_up():
    """Under delay Exp3 has no theorem, and at this rate it has hardly left uniform play by T = 4,096."""
    delayed = ONE_GAME.replace("delays=none", "delays=fixed delays.d=1")
    found = unreported_search(f"{delayed} learner.scale=0.01 --bound rate --where K==2")
    ratios = [game["ratio"] for game in sorted(found.games, key=lambda game: game["horizon"])]
    assert ratios[-1] > 1.5 * ratios[-2]
    assert found.growth["T"].warming_up and not found.growth["T"].shows_wrong_order(True)


@pytest.mark.slow
def test_seeds_are_added_until_a_narrow_break_is_confirmed():
    bound = 0.95 * lagbandit.simulate("exp3", [[0, 1]] * 256, 0, seeds=4096)["regret"].mean()
    found = search(f"{ONE_GAME} seeds=16 --bound {bound}")
    assert found.status == 1 and found.games[0]["seeds"] > 64
    assert f"seeds={found.games[0]['seeds']} " in found.out and replay(found.games[0]).status == 1

    # The seeds that the folder now holds do not change the answer.
    doubted = unreported_search(f"{ONE_GAME} seeds=16 budget=0 --bound {bound}")
    assert doubted.status == 0 and doubted.games[0]["seeds"] == 64
    assert doubted.findings.main.looks_broken


@pytest.mark.slow
def test_each_seed_of_a_search_meets_the_bound_of_its_own_delays():
    """One run in six has no delay, and so a bound of 1. The others have a bound of 200."""
    game = "losses=iid losses.means=[0,1] delays=spikes delays.d=0 delays.probability=0.007 delays.size=100"
    found = unreported_search(
        f"learner=uniform {game} horizon=256 seeds=256 --bound 1+min(D,1)*199 --trials 1"
    )
    (answer, *_) = (json.loads(file.read_bytes()) for file in Path("out/search").iterdir())
    assert answer[0][0][-2] == pytest.approx(128 / (200 - 199 * 0.993**256), rel=0.06)
    assert found.games[0]["ratio"] == pytest.approx(answer[0][0][-2], rel=0.06)


@pytest.mark.slow
def test_a_study_follows_its_searches():
    Path("mine.yaml").write_text("grids: [{name: mine, claims: {guess: sqrt(K*T)}, search: guess}]")
    line = "run study=mine.yaml learner=exp3 delays=none arms=2 horizon=256 trials=40 cluster=inline out=out"
    assert run_line(line).status == 1
    violated = lagbandit.load("out").verdicts.filter(bound="guess", verdict="violated")
    assert violated["arms"].min() > 2
