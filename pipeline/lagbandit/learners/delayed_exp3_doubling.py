"""Delayed Exp3 with a doubling trick on the total delay, the first that Thune et al.'s talk considers.

It knows T, and tunes its rate to a guess of D. It learns each delay only when the feedback arrives. Once the
delays that have arrived total more than the guess, it doubles the guess until that covers them, starts afresh
and drops the feedback of earlier rounds. Rounds that are still waiting are not counted, so D can pass the
guess long before it knows. `skipper_doubling` is told each delay before it acts, and has no such lag.

The details are ours. The rate is Delayed Exp3's with no cap, since N is unknown too. The first guess is KT,
since restarts for a smaller total delay would hardly change the rate.
"""

from math import e, log, sqrt

from lagbandit.compiled import Learner, Play, Stamped
from lagbandit.learners.exp3 import ConstantRate


class DelayedExp3Doubling(Learner):
    """Delayed Exp3 that guesses D, and restarts with twice the guess when the delays seen pass it."""

    rate_parameter = "scale"

    def __init__(self, arms: int, horizon: int, scale: float = 1.0) -> None:
        self.log_arms, self.variance = log(arms), e * arms * horizon / 2
        self.guess, self.arrived_delay, self.start = float(arms * horizon), 0, 1
        self.base = ConstantRate(arms, self.rate(), scale)

    def rate(self) -> float:
        return sqrt(self.log_arms / (self.variance + self.guess))

    def act(self, t: int) -> Play:
        if self.arrived_delay > self.guess:
            while self.arrived_delay > self.guess:
                self.guess *= 2
            self.base.weights.restart(self.base.scale * self.rate())
            self.start = t
            self.restarts += 1
        return self.base.act(t)

    def learn(self, t: int, feedback: Stamped) -> None:
        self.arrived_delay += t - feedback.round
        if feedback.round >= self.start:
            self.base.learn(t, feedback)

    def record(self) -> dict[str, float]:
        return {"guess": self.guess}
