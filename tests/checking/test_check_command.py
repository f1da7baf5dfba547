"""`lagbandit check`, through the command."""

import re
from pathlib import Path

import pytest

import lagbandit
from lagbandit.checking import bound_search, suite
from lagbandit.cli import main

ZOO = """
class Late(LastArrival, DelayedExp3): ...
class Overtaken(InOrderOnly, Exp3): ...
class FourOfFive(LastOfFiveIgnored, Exp3): ...
class ShortRing(Ring64, Epochs): ...
class LongRing(Ring1024, Exp3): ...
class ClippedShare(Clipped, FixedShare): ...


class OldArrivalsCounted(Epochs):
    def learn(self, t, feedback):
        self.outstanding -= feedback.round < self.start
        super().learn(t, feedback)


class Even:
    def __init__(self, arms):
        self.arms = arms

    def act(self, t):
        return [1 / self.arms] * self.arms

    def learn(self, t, feedback): ...


class AlsoEven(Even): ...


class River:
    def __init__(self, arms, rng):
        from river import bandit

        self.arms, self.policy = range(arms), bandit.Exp3(0.03, seed=int(rng.integers(2**32)))

    def act(self, t):
        return self.policy.pull(self.arms)

    def learn(self, t, feedback):
        self.policy.update(feedback.arm, 1 - feedback.loss)
"""


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds the plain learners as `zoo`.

    To save time, `only` names the checks to run beside `like` and a shorter `search`.
    """
    source = "".join(
        Path(__file__).with_name(f"{name}_learners.py").read_text() for name in ("plain", "published")
    )
    (tmp_path / "zoo.py").write_text(re.sub(r"from \w+_learners import .*", "", source + ZOO))
    monkeypatch.chdir(tmp_path)
    every = suite.CHECKS

    def run(*arguments, only=every):
        if only is not every:
            monkeypatch.setattr(suite, "CHECKS", {name: every[name] for name in only})
            monkeypatch.setattr(bound_search, "SEARCH_SECONDS", 0.2)
        status = main(["check", *arguments])
        return status, " ".join("".join(reversed(capsys.readouterr())).split())

    return run


def test_fixed_share_passes(check):
    status, said = check("learner=zoo.FixedShare", only=["weights", "long_delays"])
    assert status == 0 and "weights passed" in said and "long_delays passed" in said
    assert "inconclusive" not in said and "Its regret went unexamined" in said


@pytest.mark.slow
def test_fixed_share_that_clips_fails(check):
    status, said = check("learner=zoo.ClippedShare", only=["weights"])
    assert status == 1 and "weights failed It clips" in said


@pytest.mark.parametrize(
    ("learner", "name", "words"),
    [
        ("Overtaken", "order", "overtaken by a later round's"),
        ("FourOfFive", "arms", "With K = 5, arm 4 "),
        ("ShortRing", "long_delays", "With a delay of 96, it divides a loss by a later round's probability"),
    ],
)
def test_a_bug_that_needs_a_harder_game_fails_with_no_other_learner(check, learner, name, words):
    status, said = check(f"learner=zoo.{learner}", only=[name])
    assert status == 1 and f"{name} failed" in said and words in said


@pytest.mark.parametrize(
    ("learner", "like"),
    [
        ("OldArrivalsCounted", "Epochs"),
        ("FourOfFive", "Exp3"),
        pytest.param("LongRing", "Exp3", marks=pytest.mark.slow),
    ],
)
def test_such_a_bug_differs_from_the_right_learner(check, learner, like):
    status, said = check(f"learner=zoo.{learner}", "--like", f"zoo.{like}", only=[])
    assert status == 1 and "like failed" in said


def test_the_last_line_says_what_went_unexamined(check):
    status, said = check("learner=zoo.River", only=["weights", "long_delays", "estimates"])
    advice = "To search against a bound, give --bound FORMULA."
    assert status == 0 and said.endswith(f"4 skipped. Its estimates and its regret went unexamined. {advice}")


def test_a_learner_with_no_theorem_is_searched_against_a_formula(check):
    status, said = check(
        "learner=zoo.River", "horizon=128", "--bound", "sqrt(K*T)", only=["weights", "estimates"]
    )
    assert status == 1 and "search failed" in said and "against 16 for sqrt(K*T)" in said
    assert said.endswith("Its estimates went unexamined.")


def test_python_takes_a_bound_too(check, monkeypatch):
    monkeypatch.setattr(suite, "CHECKS", {})
    monkeypatch.setattr(bound_search, "SEARCH_SECONDS", 0.2)
    checked = lagbandit.check("zoo.Even", bound="T/4", horizon=32)
    assert checked.found and "against 8 for T/4" in checked.failures["detail"].item()
    assert checked.unexamined == {"zoo.Even": []}


def test_the_search_keeps_to_the_games_on_which_the_bound_can_fail(check):
    """The ratio is largest on the games whose worst regret is small, and this bound is vacuous there."""
    status, said = check("learner=delayed_ucb", "horizon=64", "--bound", "min(worst_regret, 60)", only=[])
    assert status == 0 and "search passed" in said and "its regret is exactly" in said
    status, said = check("learner=zoo.Even", "horizon=32", "--bound", "T", only=[])
    assert status == 0 and "search vacuous" in said and "regret went unexamined" in said


def test_a_pass_says_that_the_bound_holds_only_if_the_upper_limit_shows_it(check, monkeypatch):
    monkeypatch.setattr(bound_search, "CONFIRMING_SECONDS", 0)
    arguments = "learner=zoo.Even", "horizon=32", "--bound", "0.7*T"
    status, said = check(*arguments, "seeds=2", only=[])
    assert status == 0 and "search passed" in said and "too few seeds" in said and "holds" not in said
    assert "The bound holds on that game" in check(*arguments, only=[])[1]
    status, said = check(*arguments[:-1], "0.4*T", "seeds=2", only=[])
    assert status == 0 and "search inconclusive" in said


def test_the_learners_share_the_risk(check, monkeypatch):
    monkeypatch.setattr(bound_search, "CONFIRMING_SECONDS", 0)
    arguments = "horizon=32", "seeds=8", "--bound", "0.4*T"
    said = (
        check(learners, *arguments, only=[])[1]
        for learners in ("learner=zoo.Even", "learner=zoo.Even,zoo.AlsoEven")
    )
    alone, shared = (float(re.search(r"limits (\S+)", each)[1]) for each in said)
    assert shared < alone < 16


def test_a_crash_in_the_search_is_a_failure(check):
    status, said = check("learner=zoo.NanInTheSearch", "horizon=200", "--bound", "T/2", only=[])
    assert status == 1 and "search failed It crashed" in said and "nan" in said


def test_an_order_has_no_constant_to_break(check):
    status, said = check("learner=zoo.Even", "horizon=64", "--bound", "rate", only=[])
    assert status == 0 and "search vacuous" in said and "3*rate" in said


@pytest.mark.slow
def test_the_command_passes_a_learner_that_plays_like_another(check, tmp_path):
    status, said = check(
        "learner=exp3", "learner.eta=0.1", "horizon=256", "--like", "delayed_exp3 learner.cap=none"
    )
    assert status == 0 and "like passed" in said and "search passed" in said and "estimates skipped" in said
    assert {path.suffix for path in tmp_path.iterdir()} == {".py"}


@pytest.mark.slow
def test_the_command_shows_the_smallest_game_on_which_plays_differ(check):
    status, said = check("learner=zoo.Late", "--like", "delayed_exp3")
    assert status == 1 and "arrivals failed" in said and "search failed On one game" in said
    assert "like failed In round 3 " in said and "K = 2 and T = 3" in said and "Delays: 1, 0 x2" in said


def test_the_command_passes_a_sound_learner(check):
    status, said = check("learner=zoo.Ucb")
    assert (
        status == 0 and "arrivals passed" in said and "search skipped The learner states no theorem" in said
    )


def test_nothing_passes_once_the_seeds_do_not(check):
    status, said = check("learner=zoo.SharedSums")
    assert status == 1 and "seeds failed" in said and "passed" not in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name the learner"),
        (["learner=exp3", "delays=pareto"], "takes no delays"),
        (["learner=exp3", "learner.eta=-1"], "above 0"),
        (["learner=exp3", "--bound", "sqrt(KT)"], "Did you mean 'K*T'"),
        (["learner=exp3", "--like", "exp33"], "Did you mean"),
        (["learner=exp3", "--like", "exp3,skipper"], "one learner"),
    ],
)
def test_bad_input_is_no_finding(check, arguments, words):
    status, said = check(*arguments)
    assert status == 2 and words in said


@pytest.mark.slow
def test_every_built_in_learner_passes(check):
    status, said = check("learner=glob(*)", "horizon=256")
    assert status == 0, said
