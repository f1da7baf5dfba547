"""Adapters for a wrapper's base that plays with no delay: it gets each feedback before its next play.

Such a base plays only some of the game's rounds, so its adapter numbers them from 1. There is an adapter for
each feedback model, which turns the wrapper's messages into those of the base's model.
"""

import numpy as np

from lagbandit.engine.contract import TOLERANCE, Learner, Play
from lagbandit.engine.feedback import Advised, Anonymous, Contextual, Full, Stamped, Unstamped
from lagbandit.errors import InputError
from lagbandit.jit.coins import Coins
from lagbandit.jit.packing import Compiled


class UndelayedAdapter(Compiled):
    """The adapter for timestamped feedback, and the base class of the others. `t` is the base's round."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.t = learner, 0

    def reserve(self, rounds: int) -> None:
        self.learner.reserve(self.t, rounds)

    def act(self, shown: np.ndarray | int) -> Play:
        """Returns the base's play in its next round. `shown` is the context or the advice, if it uses one."""
        self.t += 1
        return self.call_act(shown)

    def call_act(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t)

    def draw(self, arms: int, coins: Coins) -> tuple[int, float]:
        """Draws an arm from the base's next play, for one seed. Returns the arm and its probability."""
        weights, stated_total = self.act(0)
        total = least = 0.0
        for i in range(len(weights)):
            total, least = total + weights[i], min(least, weights[i])
        if len(weights) != arms or least < 0 or not abs(total / stated_total - 1) <= TOLERANCE:
            raise InputError("A wrapper's base must give K probabilities that are at least 0 and sum to 1.")
        target, arm, below = coins.uniform(self.t) * total, 0, weights[0]
        while below <= target:
            arm += 1
            below += weights[arm]
        return arm, weights[arm] / total

    def learn(self, feedback: Stamped) -> None:
        """Gives the base the feedback for its last play."""
        self.learner.learn(self.t, Stamped(self.t, feedback.arm, feedback.loss, feedback.probability))


class UndelayedAnnounced(UndelayedAdapter):
    def call_act(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t, 0)


class UndelayedUnstamped(UndelayedAdapter):
    def learn(self, feedback: Stamped) -> None:
        self.learner.learn(self.t, Unstamped(feedback.arm, feedback.loss))


class UndelayedAnonymous(UndelayedAdapter):
    def learn(self, feedback: Stamped) -> None:
        self.learner.learn(self.t, Anonymous(feedback.arm, feedback.loss))


class UndelayedFull(UndelayedAdapter):
    def learn(self, feedback: Full) -> None:  # type: ignore[override]
        self.learner.learn(self.t, Full(self.t, feedback.losses))


class UndelayedContextual(UndelayedAdapter):
    def call_act(self, shown: np.ndarray | int) -> Play:
        return self.learner.act(self.t, shown)

    def learn(self, feedback: Contextual) -> None:  # type: ignore[override]
        _, arm, loss, probability, context = feedback
        self.learner.learn(self.t, Contextual(self.t, arm, loss, probability, context))


class UndelayedAdvice(UndelayedContextual):
    def learn(self, feedback: Advised) -> None:  # type: ignore[override]
        _, arm, loss, probability, advice = feedback
        self.learner.learn(self.t, Advised(self.t, arm, loss, probability, advice))
