"""Exp4 (Auer, Cesa-Bianchi, Freund and Schapire 2002) on the feedback received so far.

It keeps exponential weights over M policies, and plays the mixture of their advice. A late loss is charged to
each policy by the advice, and the probability, of the round in which it was played. The bound is ours.
"""

from math import log, sqrt

import numpy as np

from lagbandit.compiled import Advised, Game, Guarantee, Learner, Play, Table, Terms, softmax, validate
from lagbandit.learners.parts.parameters import given_or_tuned


class Exp4(Learner):
    """Exp4: exponential weights over policies, each of which maps a context to an arm. Tuned to T and D."""

    feedback = "advice"
    cost = 4.0
    rate_parameter = "scale"

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        policy_count: int,
        eta: float | None = None,
        scale: float = 1.0,
    ) -> None:
        tuned = sqrt(log(policy_count) / (horizon * min(arms, policy_count) / 2 + total_delay))
        self.eta = validate.positive("learner.scale", scale) * given_or_tuned("eta", eta, tuned)
        self.summed, self.policy_weights, self.weights = Table(policy_count), Table(policy_count), Table(arms)

    def act(self, t: int, advice: np.ndarray) -> Play:
        softmax(self.summed, self.eta, self.policy_weights)
        arms, total = len(self.weights), 0.0
        for i in range(arms):
            weight = 0.0
            for j in range(len(self.policy_weights)):
                weight += self.policy_weights[j] * advice[j * arms + i]
            self.weights[i] = weight
            total += weight
        return self.weights, total

    def learn(self, t: int, feedback: Advised) -> None:
        estimate = feedback.loss / feedback.probability
        for j in range(len(self.summed)):
            self.summed[j] += estimate * feedback.advice[j * len(self.weights) + int(feedback.arm)]

    def theorem(self, game: Game) -> Guarantee:
        """Returns ln M / eta + eta (T min(K, M) / 2 + D). In a world with no policies, each arm is one."""
        eta, policies = self.eta, game.policy_count
        variance = eta * game.horizon * min(game.arms, policies) / 2
        terms = Terms(penalty=log(policies) / eta, variance=variance, delay=eta * game.total_delay)
        return Guarantee(terms, "best_policy" if game.measure == "best_policy" else "best_arm")

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}
