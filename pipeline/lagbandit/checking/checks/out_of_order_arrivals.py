"""The check `order`: feedback must count even when that of a later round has arrived before it.

The game alternates two stretches. In one, every other round is overtaken by the next. In the other, feedback
comes in order and waits longer, so a learner that skips late feedback drops those rounds first. The check
fails only if the ignored rounds are used in a second game, where the stretches change places.
"""

import numpy as np

from lagbandit.checking.checks.simultaneous_arrivals import HORIZONS, first_reaction
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.checking.result import CheckResult, Status

STRETCH = 8
DELAYS = np.array([2, 0] * (STRETCH // 2) + [3] * STRETCH)
OVERTAKEN, IN_ORDER = range(0, STRETCH, 2), range(STRETCH, 2 * STRETCH, 2)  # places in DELAYS


def check(learner: LearnerUnderTest) -> CheckResult:
    if not learner.feedback.names_round:
        return CheckResult(
            Status.SKIPPED, f"With {learner.feedback.name} feedback it cannot know the order of play."
        )
    for horizon in HORIZONS:
        if _first_reaction(learner, horizon, OVERTAKEN, 0):
            return CheckResult(Status.PASSED, "Feedback that arrives after a later round's changes its play.")
        in_order = (_first_reaction(learner, horizon, IN_ORDER, shift) for shift in (0, STRETCH))
        if all(t and t < horizon / 2 for t in in_order):
            return CheckResult(
                Status.FAILED,
                "Feedback that was overtaken by a later round's never changes a play, though feedback that "
                "arrives in order, with a longer delay, does. Arrivals out of order must be used too.",
            )
    return CheckResult(Status.VACUOUS, f"No delayed loss changed its play in {max(HORIZONS):,} rounds.")


def _first_reaction(learner: LearnerUnderTest, horizon: int, places: range, shift: int) -> int | None:
    """Returns the first reaction when the arms differ only in the rounds at these places of `DELAYS`."""
    place, draws = (np.arange(horizon) + shift) % len(DELAYS), np.random.default_rng(0).random(horizon)
    return first_reaction(learner, DELAYS[place], np.isin(place, places), draws)
