"""`lagbandit check`, through the command."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import lagbandit
from support.internals import bound_search, main, suite
from support.internals import checking_driver as driver
from support.internals import commands_check as check_command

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

    To save time, `only` names the checks to run beside `like` and a shorter `search`. Beside the output,
    it returns the first learner's `results` and `details` by check, and its `unexamined` parts.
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
            monkeypatch.setattr(bound_search, "SHORT_SEARCH_SECONDS", 0.2)
        shown = SimpleNamespace()

        def recorded(*arguments, **flags):
            checked = driver.check(*arguments, **flags)
            first = checked.table.filter(learner=checked.table["learner"][0])
            shown.results = dict(first.select("check", "status").rows())
            shown.details = dict(first.select("check", "detail").rows())
            shown.unexamined = checked.unexamined[first["learner"][0]]
            return checked

        monkeypatch.setattr(check_command, "check", recorded)
        shown.status = main(["check", *arguments])
        out, shown.err = capsys.readouterr()
        shown.out = " ".join(out.split())
        if shown.status != 2:
            assert all(f"{name} {result}" in shown.out for name, result in shown.results.items())
            assert all(part in shown.out.lower() for part in shown.unexamined)
        return shown

    return run


def numbers(text):
    return [float(each) for each in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))]


@pytest.mark.slow
def test_fixed_share_passes(check):
    shown = check("learner=zoo.FixedShare", only=["weights", "long_delays"])
    assert shown.status == 0 and shown.unexamined == ["its regret"]
    assert shown.results == {"weights": "passed", "long_delays": "passed", "search": "skipped"}


@pytest.mark.slow
def test_fixed_share_that_clips_fails(check):
    shown = check("learner=zoo.ClippedShare", only=["weights"])
    assert (shown.status, shown.results["weights"]) == (1, "failed") and "clips" in shown.details["weights"]


@pytest.mark.parametrize(
    ("learner", "name", "evidence"),
    [("Overtaken", "order", []), ("FourOfFive", "arms", [5, 4]), ("ShortRing", "long_delays", [96])],
)
def test_a_bug_that_needs_a_harder_game_fails_with_no_other_learner(check, learner, name, evidence):
    """The evidence is K and the arm that is ignored, or the shortest delay that goes wrong."""
    shown = check(f"learner=zoo.{learner}", only=[name])
    assert (shown.status, shown.results[name]) == (1, "failed")
    assert set(evidence) <= set(numbers(shown.details[name])) and "raised" not in shown.details[name]


@pytest.mark.parametrize(
    ("learner", "like"),
    [
        ("OldArrivalsCounted", "Epochs"),
        ("FourOfFive", "Exp3"),
        pytest.param("LongRing", "Exp3", marks=pytest.mark.exhaustive),
    ],
)
def test_such_a_bug_differs_from_the_right_learner(check, learner, like):
    shown = check(f"learner=zoo.{learner}", "--like", f"zoo.{like}", only=[])
    assert (shown.status, shown.results["like"]) == (1, "failed")


def test_the_parts_that_went_unexamined_are_named(check):
    shown = check("learner=zoo.River", only=["weights", "long_delays", "estimates"])
    assert shown.status == 0 and list(shown.results.values()) == ["skipped"] * 4 and "4 skipped" in shown.out
    assert shown.unexamined == ["its estimates", "its regret"] and "--bound" in shown.out


def test_a_learner_with_no_theorem_is_searched_against_a_formula(check):
    shown = check("learner=zoo.River", "horizon=128", "--bound", "sqrt(K*T)", only=["weights", "estimates"])
    assert (shown.status, shown.results["search"]) == (1, "failed") and 16 in numbers(shown.details["search"])
    assert shown.unexamined == ["its estimates"] and "--bound" not in shown.out


def test_python_takes_a_bound_too(check, monkeypatch):
    monkeypatch.setattr(suite, "CHECKS", {})
    monkeypatch.setattr(bound_search, "SHORT_SEARCH_SECONDS", 0.2)
    checked = lagbandit.check("zoo.Even", bound="T/4", horizon=32)
    assert checked.found and 8 in numbers(checked.failures["detail"].item())
    assert checked.unexamined == {"zoo.Even": []}


def test_the_search_keeps_to_the_games_on_which_the_bound_can_fail(check):
    """The ratio is largest on the games whose worst regret is small, and this bound is vacuous there."""
    shown = check("learner=delayed_ucb", "horizon=64", "--bound", "min(worst_regret, 60)", only=[])
    assert (shown.status, shown.results["search"]) == (0, "passed") and "exactly" in shown.details["search"]
    shown = check("learner=zoo.Even", "horizon=32", "--bound", "T", only=[])
    assert (shown.status, shown.results["search"], shown.unexamined) == (0, "vacuous", ["its regret"])


def test_a_pass_says_that_the_bound_holds_only_if_the_upper_limit_shows_it(check, monkeypatch):
    monkeypatch.setattr(bound_search, "CONFIRMING_SECONDS", 0)
    arguments = "learner=zoo.Even", "horizon=32", "--bound", "0.7*T"
    for seeds, holds in ((2, False), (64, True)):
        shown = check(*arguments, f"seeds={seeds}", only=[])
        assert (shown.status, shown.results["search"], "holds" in shown.out) == (0, "passed", holds)
    shown = check(*arguments[:-1], "0.4*T", "seeds=2", only=[])
    assert (shown.status, shown.results["search"]) == (0, "inconclusive")


def test_the_learners_share_the_risk(check, monkeypatch):
    monkeypatch.setattr(bound_search, "CONFIRMING_SECONDS", 0)
    arguments = "horizon=32", "seeds=8", "--bound", "0.4*T"
    details = (
        check(learners, *arguments, only=[]).details["search"]
        for learners in ("learner=zoo.Even", "learner=zoo.Even,zoo.AlsoEven")
    )
    alone, shared = (numbers(each.partition("limits")[2])[0] for each in details)
    assert shared < alone < 16


def test_a_crash_in_the_search_is_a_failure(check):
    shown = check("learner=zoo.NanInTheSearch", "horizon=200", "--bound", "T/2", only=[])
    assert (shown.status, shown.results["search"]) == (1, "failed") and "nan" in shown.details["search"]


def test_an_order_has_no_constant_to_break(check):
    shown = check("learner=zoo.Even", "horizon=64", "--bound", "rate", only=[])
    assert (shown.status, shown.results["search"]) == (0, "vacuous") and "3*rate" in shown.details["search"]


@pytest.mark.slow
def test_the_command_passes_a_learner_that_plays_like_another(check, short_search, tmp_path):
    shown = check("learner=exp3", "learner.eta=0.1", "horizon=256", "--like", "delayed_exp3 learner.cap=none")
    assert shown.status == 0
    assert [shown.results[name] for name in ("like", "search", "estimates")] == [
        "passed",
        "passed",
        "skipped",
    ]
    assert {path.suffix for path in tmp_path.iterdir()} == {".py"}


@pytest.mark.slow
def test_the_command_shows_the_smallest_game_on_which_plays_differ(check):
    shown = check("learner=zoo.Late", "--like", "delayed_exp3", only=["arrivals"])
    assert shown.status == 1 and {shown.results[name] for name in ("arrivals", "search", "like")} == {
        "failed"
    }
    assert "losses.recipe" in shown.details["search"]  # a counterexample, and no crash
    assert all(part in shown.details["like"] for part in ("round 3", "K = 2", "T = 3", "1, 0 x2"))


def test_the_command_passes_a_sound_learner(check):
    shown = check("learner=zoo.Ucb")
    assert (shown.status, shown.results["arrivals"], shown.results["search"]) == (0, "passed", "skipped")
    assert "theorem" in shown.details["search"]


def test_nothing_passes_once_the_seeds_do_not(check):
    shown = check("learner=zoo.SharedSums")
    assert (shown.status, shown.results.pop("seeds")) == (1, "failed")
    assert set(shown.results.values()) == {"skipped"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "learner="),
        (["learner=exp3", "delays=pareto"], "delays"),
        (["learner=exp3", "learner.eta=-1"], "eta"),
        (["learner=exp3", "--bound", "sqrt(KT)"], "'K*T'"),
        (["learner=exp3", "--like", "exp33"], "'exp3'"),
        (["learner=exp3", "--like", "exp3,skipper"], "--like"),
    ],
)
def test_bad_input_is_no_finding(check, arguments, words):
    refused = check(*arguments)
    assert refused.status == 2 and words in refused.err


@pytest.mark.slow
def test_built_in_learners_pass(check, short_search):
    shown = check("learner=skipper_doubling,dexp3,anonymous,delayed_hedge,patient,exp4", "horizon=256")
    assert shown.status == 0, shown.out


@pytest.mark.exhaustive
def test_every_built_in_learner_passes_with_the_whole_search(check):
    shown = check("learner=glob(*)", "horizon=256")
    assert shown.status == 0, shown.out
