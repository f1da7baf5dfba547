"""A forced run that makes the first arm ever rarer, so that its importance weight grows large."""

from math import exp

import numpy as np

from lagbandit.checking.forced_run import WARM_UP, ForcedRun
from lagbandit.checking.harness import LearnerUnderTest
from lagbandit.engine.feedback import Unstamped

HORIZON = 2048
RAREST = 1e-4  # a guard against division by zero lies below this, and is no bias
FALL = 0.3  # in the log of the probability, each round
SAMPLING_RATIO = 1.8  # the ratio between the probabilities of the rounds that are replayed


def delays_to_try(learner: LearnerUnderTest) -> tuple[int, ...]:
    """Returns the delays to try, longest first, until the learner uses the feedback.

    With unstamped feedback, a learner can know the probability at play time only if there is no delay.
    """
    return (0,) if learner.feedback.message is Unstamped else (4, 1, 0)


class RareArmRun(ForcedRun):
    """Lowers the first arm's probability steadily to `RAREST`, with the same delay in every round."""

    def __init__(self, learner: LearnerUnderTest, neutral: float, delay: int) -> None:
        super().__init__(learner, neutral, np.full(HORIZON, delay))
        self.delay, estimate = delay, 2.0
        self.warm_up()
        while len(self.plays) < HORIZON:
            now, earlier = self.plays[-1][0], self.plays[-2 - delay][0]
            if earlier < RAREST or now < RAREST**3:
                break
            # The loss aims at an estimate that keeps the fall steady. A loss of 1 would end it at once.
            too_steep = now < earlier * exp(-FALL * (delay + 1))
            estimate = min(estimate * (0.7 if too_steep else 1.2), 1 / now)
            if neutral == 1:  # only a gain on the other arm moves it
                self.play(1, 0.0)
            else:
                self.play(0, neutral + estimate * now * (1 - neutral))

    def sampled_rounds(self) -> list[int]:
        """Returns a round for each fall of the probability by `SAMPLING_RATIO`, if its feedback has come."""
        rounds, ceiling = [], 1.0
        for s in range(WARM_UP, min(len(self.plays) - self.delay, HORIZON - 3 * (self.delay + 1))):
            if self.plays[s].min() > 0 and RAREST / SAMPLING_RATIO < self.plays[s][0] < ceiling:
                rounds.append(s)
                ceiling = self.plays[s][0] / SAMPLING_RATIO
        return rounds
