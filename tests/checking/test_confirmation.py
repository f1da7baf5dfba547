"""The limits by which the search confirms a game, on learners whose expected regret is known."""

import numpy as np
import plain_learners as plain
import pytest

from support.internals import LearnerUnderTest, confirm, game_of

GAME = game_of(np.tile([0.0, 1.0], (20, 1)), 0)


class OneToss:
    """Plays the bad arm throughout with this chance, so its expected regret is 20 times that."""

    def __init__(self, rng, chance):
        self.arm = int(rng.random() < chance)

    def act(self, t):
        return self.arm

    def learn(self, t, feedback):
        pass


def confirmed(chance, bound, most=4096):
    return confirm(LearnerUnderTest("toss", OneToss, {"chance": chance}), GAME, bound, 4, most, 0.05)


def test_seeds_that_agree_are_not_taken_for_an_exact_run():
    few = confirmed(0.02, bound=0.1, most=4)
    assert few.mean == 0 and few.seeds == 4 and few.upper > 0.4


@pytest.mark.parametrize(("bound", "violated"), [(0.1, True), (1.0, False)])
def test_seeds_are_added_until_the_bound_is_settled(bound, violated):
    regret = confirmed(0.02, bound)
    assert regret.lower < 0.4 < regret.upper and 4 < regret.seeds < 4096
    assert (regret.lower > bound, regret.upper <= bound) == (violated, not violated)


def test_a_bound_that_is_met_with_equality_stays_unsettled():
    regret = confirmed(0.5, bound=10, most=256)
    assert regret.seeds == 256 and regret.lower < 10 < regret.upper


def test_one_run_is_exact_if_nothing_in_it_is_random():
    regret = confirm(LearnerUnderTest("hedge", plain.Hedge, {"eta": 1.0}), GAME, 1.0, 4, 4096, 0.05)
    assert regret.seeds is None
    assert regret.lower == regret.upper == pytest.approx((1 / (1 + np.exp(np.arange(20)))).sum())
