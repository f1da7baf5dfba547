"""Each check fails on the bugs of its kind, whatever the base learner, and on no sound learner."""

import compiled_learners
import numpy as np
import plain_learners as plain
import published_learners
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagbandit
from lagbandit.checking import compare, exact, suite
from lagbandit.checking.probe import Subject, game_of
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
    for check in ("arrivals", "order", "weights", "estimates", "restarts", "exact"):
        status, detail = finding(cls, check)
        assert status != "failed", detail


@pytest.mark.parametrize(("cls", "checks"), cases(published_learners.PUBLISHED))
def test_a_published_learner_raises_no_alarm(cls, checks):
    for check in checks:
        status, detail = finding(cls, check)
        assert status != "failed", detail


@pytest.mark.slow
def test_what_is_only_odd_is_inconclusive():
    class FirstArm(plain.Means):
        def act(self, t):
            return 0

    assert finding(FirstArm, "arms").status == "inconclusive"
    assert finding(published_learners.SelfConfident, "weights").status == "inconclusive"
    assert finding(published_learners.Retuned, "restarts").status == "inconclusive"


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
    assert compare.check(Subject("a", cls, {"eta": 0.2}), Subject("b", Exp3, {"eta": 0.2})).status == "passed"
    assert (
        compare.check(Subject("a", cls, {"eta": 0.2}), Subject("b", Exp3, {"eta": 0.2002})).status == "failed"
    )


def test_learners_with_different_coins_are_not_compared():
    assert compare.check(Subject("a", plain.Thompson), Subject("b", AnonymousWrapper)).status == "skipped"
