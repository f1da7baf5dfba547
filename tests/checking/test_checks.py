"""Each check fails on the bugs of its kind, whatever the base learner, and on no sound learner."""

from pathlib import Path

import compiled_learners
import numpy as np
import plain_learners as plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagbandit
from lagbandit.checking import exact, likeness, suite
from lagbandit.checking.probe import Subject, game_of
from lagbandit.cli import main
from lagbandit.learners.anonymous import AnonymousWrapper
from lagbandit.learners.exp3 import Exp3

QUICK = {
    *("AtArrivalImplicit", "ClippedWeightExp3", "LastArrivalUcb", "AveragedExp3", "KeptFeedbackDoubling"),
    *("SharedSums", "SharedAndCleared", "OwnDice", "Underflow", "Boastful"),
}


def finding(cls, check):
    return suite.findings(Subject("mine", cls), {check: suite.CHECKS[check]})[check]


def cases(rows):
    return [
        pytest.param(*row, id=row[0].__name__, marks=() if row[0].__name__ in QUICK else pytest.mark.slow)
        for row in rows
    ]


@pytest.mark.parametrize(("cls", "check", "words"), cases(plain.FAULTY + compiled_learners.FAULTY))
def test_a_planted_bug_is_caught_and_named(cls, check, words):
    status, detail = finding(cls, check)
    assert status == "failed" and words in detail, detail


@pytest.mark.slow
@pytest.mark.parametrize("cls", plain.SOUND, ids=lambda cls: cls.__name__)
def test_a_sound_learner_raises_no_alarm(cls):
    for check in ("arrivals", "weights", "estimates", "restarts", "exact"):
        status, detail = finding(cls, check)
        assert status != "failed", detail


def test_a_check_that_could_not_fail_does_not_pass():
    class Deaf(plain.Exp3):
        def learn(self, t, feedback):
            pass

        def theorem(self, game):
            return game.horizon

    assert finding(Deaf, "arrivals").status == finding(Deaf, "exact").status == "vacuous"
    assert finding(plain.Ucb, "weights").status == finding(plain.Thompson, "exact").status == "skipped"


def test_a_declared_bias_is_skipped_with_its_reason():
    class Declared(plain.Clipped, plain.DelayedExp3):
        biased = "it clips at 10."

    for check in ("weights", "estimates"):
        assert finding(Declared, check) == ("skipped", "It is biased on purpose: it clips at 10.")


@settings(max_examples=5)
@given(st.integers(0, 2**32), st.integers(0, 2))
def test_the_exact_regret_is_what_simulation_tends_to(seed, delay):
    losses = np.random.default_rng(seed).random((6, 2))
    regret = exact.expected_regret(Subject("exp3", Exp3, {"eta": 2.0}), game_of(losses, delay), losses)
    runs = lagbandit.simulate(Exp3, losses, np.full(6, delay), seeds=4096, eta=2.0)["regret"]
    assert abs(regret - runs.mean()) < 4 * runs.std() / 64 + 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("cls", [plain.Exp3, plain.SinglePrecision])
def test_rounding_errors_that_blow_up_are_no_difference(cls):
    assert (
        likeness.check(Subject("a", cls, {"eta": 0.2}), Subject("b", Exp3, {"eta": 0.2})).status == "passed"
    )
    assert (
        likeness.check(Subject("a", cls, {"eta": 0.2}), Subject("b", Exp3, {"eta": 0.2002})).status
        == "failed"
    )


def test_learners_with_different_coins_are_not_compared():
    assert likeness.check(Subject("a", plain.Thompson), Subject("b", AnonymousWrapper)).status == "skipped"


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds the plain learners as `zoo`."""
    source = Path(plain.__file__).read_text()
    (tmp_path / "zoo.py").write_text(source + "\nclass Late(LastArrival, DelayedExp3): ...\n")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["check", *arguments])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.mark.slow
def test_the_command_passes_a_learner_that_plays_like_another(check, tmp_path):
    status, said = check(
        "learner=exp3", "learner.eta=0.1", "horizon=256", "--like", "delayed_exp3 learner.cap=none"
    )
    assert status == 0 and "like passed" in said and "search passed" in said and "estimates skipped" in said
    assert [path.name for path in tmp_path.iterdir()] == ["zoo.py"]


@pytest.mark.slow
def test_the_command_shows_the_smallest_game_on_which_plays_differ(check):
    status, said = check("learner=zoo.Late", "--like", "delayed_exp3")
    assert status == 1 and "arrivals failed" in said and "search failed On 64 fresh seeds" in said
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
