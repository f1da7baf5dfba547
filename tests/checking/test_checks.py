"""Each check fails on the bugs of its kind, whatever the base learner, and on no sound learner."""

from itertools import cycle

import compiled_learners
import numpy as np
import plain_learners as plain
import published_learners
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagbandit
from support.internals import (
    AnonymousWrapper,
    Exp3,
    LearnerUnderTest,
    exact_regret,
    game_of,
    same_plays,
    suite,
)

QUICK = {
    *("AtArrivalImplicit", "ClippedWeightExp3", "LastArrivalUcb", "AveragedExp3", "KeptFeedbackDoubling"),
    *("SharedSums", "SharedAndCleared", "OwnDice", "Underflow", "Boastful"),
}
# These take seconds, and CI has another of the same kind.
COSTLY = {
    *("AtArrivalDoubling", "ClippedTsallis", "FirstArrivalElimination", "FourArmsExp3"),
    *("Centred", "SelfConfidentTsallis", "Exp31", "DelayAdapted"),
}


def result_of(cls, check):
    return suite.run_checks(LearnerUnderTest("mine", cls), {check: suite.CHECKS[check]})[check]


def cases(rows):
    """CI runs the quick ones, and every third of the others unless it is costly."""
    tiers = cycle([pytest.mark.slow, pytest.mark.exhaustive, pytest.mark.exhaustive])

    def marks(name):
        tier = () if name in QUICK else next(tiers)
        return pytest.mark.exhaustive if name in COSTLY else tier

    return [pytest.param(*row, id=row[0].__name__, marks=marks(row[0].__name__)) for row in rows]


@pytest.mark.parametrize(("cls", "check", "words"), cases(plain.FAULTY + compiled_learners.FAULTY))
def test_a_planted_bug_is_caught_and_named(cls, check, words):
    status, detail = result_of(cls, check)
    assert status == "failed" and words in detail, detail


@pytest.mark.parametrize("cls", cases([cls] for cls in plain.SOUND))
def test_a_sound_learner_raises_no_alarm(cls):
    for check in ("arrivals", "order", "weights", "estimates", "restarts", "exact"):
        status, detail = result_of(cls, check)
        assert status != "failed", detail


@pytest.mark.parametrize(("cls", "checks"), cases(published_learners.PUBLISHED))
def test_a_published_learner_raises_no_alarm(cls, checks):
    for check in checks:
        status, detail = result_of(cls, check)
        assert status != "failed", detail


@pytest.mark.slow
def test_what_is_only_odd_is_inconclusive():
    class FirstArm(plain.Means):
        def act(self, t):
            return 0

    assert result_of(FirstArm, "arms").status == "inconclusive"
    assert result_of(published_learners.SelfConfident, "weights").status == "inconclusive"
    assert result_of(published_learners.Retuned, "restarts").status == "inconclusive"


@pytest.mark.slow
def test_a_check_that_could_not_fail_does_not_pass():
    class Deaf(plain.Exp3):
        def learn(self, t, feedback):
            pass

        def theorem(self, game):
            return game.horizon

    assert result_of(Deaf, "arrivals").status == result_of(Deaf, "exact").status == "vacuous"
    assert result_of(plain.Ucb, "weights").status == result_of(plain.Thompson, "exact").status == "skipped"


def test_a_declared_bias_is_skipped_with_its_reason():
    class Declared(plain.Clipped, plain.DelayedExp3):
        biased = "it clips at 10."

    for check in ("weights", "estimates"):
        status, detail = result_of(Declared, check)
        assert status == "skipped" and Declared.biased in detail


@settings(max_examples=5)
@given(st.integers(0, 2**32), st.integers(0, 2))
def test_the_exact_regret_is_what_simulation_tends_to(seed, delay):
    losses = np.random.default_rng(seed).random((6, 2))
    regret = exact_regret.expected_regret(
        LearnerUnderTest("exp3", Exp3, {"eta": 2.0}), game_of(losses, delay), losses
    )
    runs = lagbandit.simulate(Exp3, losses, np.full(6, delay), seeds=4096, eta=2.0)["regret"]
    assert abs(regret - runs.mean()) < 4 * runs.std() / 64 + 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("cls", [plain.Exp3, plain.SinglePrecision])
def test_rounding_errors_that_blow_up_are_no_difference(cls):
    assert (
        same_plays.check(
            LearnerUnderTest("a", cls, {"eta": 0.2}), LearnerUnderTest("b", Exp3, {"eta": 0.2})
        ).status
        == "passed"
    )
    assert (
        same_plays.check(
            LearnerUnderTest("a", cls, {"eta": 0.2}), LearnerUnderTest("b", Exp3, {"eta": 0.2002})
        ).status
        == "failed"
    )


def test_learners_with_different_coins_are_not_compared():
    assert (
        same_plays.check(
            LearnerUnderTest("a", plain.Thompson), LearnerUnderTest("b", AnonymousWrapper)
        ).status
        == "skipped"
    )
