"""UCB1 on the feedback received so far (Joulani, Gyorgy and Szepesvari 2013). It needs nothing in advance.

It plays the arm with the highest index: the mean of its n rewards received, plus sqrt(2 ln t / n). An arm
with no feedback has an infinite index. It is built for independent losses, and it is deterministic, so an
adversary can give it linear regret.
"""

from math import inf

import numpy as np

from lagbandit.compiled import Game, Guarantee, Learner, Play, Stamped, Table, Terms, log, sqrt
from lagbandit.learners.parts.one_arm_plays import IndexPolicy
from lagbandit.learners.parts.stochastic_bounds import cost_of_waiting, logarithmic_orders, positive_gaps


class DelayedUcb(Learner):
    """UCB1 on the feedback received so far. It is deterministic, and made for stochastic losses."""

    cost = 2.0
    results_revision = 2
    assumes_fixed_means = True

    def __init__(self, arms: int) -> None:
        self.rewards, self.received, self.indices = Table(arms), Table(arms), IndexPolicy(arms)
        self.means, self.errors = Table(arms, inf), Table(arms)  # rewards / n, and 1 / sqrt(n)

    def act(self, t: int) -> Play:
        width = sqrt(2 * log(t))
        for i in range(len(self.means)):
            self.indices.index[i] = self.means[i] + width * self.errors[i]
        return self.indices.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        arm = feedback.arm
        rewards, n = self.rewards[arm] + (1 - feedback.loss), self.received[arm] + 1
        self.rewards[arm], self.received[arm] = rewards, n
        self.means[arm], self.errors[arm] = rewards / n, 1 / sqrt(n)

    def theorem(self, game: Game) -> Guarantee:
        """Returns the paper's Theorem 7: UCB1's own bound, plus the cost of the outstanding pulls."""
        terms = Terms(variance=ucb1_bound(game, game.horizon), delay=cost_of_waiting(game))
        return Guarantee(terms, "pseudo", covers=("delays_by_arm",), orders=logarithmic_orders(game))

    def bound_after(self, game: Game, rounds: float) -> Guarantee:
        return Guarantee(Terms(variance=ucb1_bound(game, rounds)), "pseudo", orders=("ln(T)",))


def ucb1_bound(game: Game, rounds: float) -> float:
    """Returns sum_i (8 ln(rounds) / gap_i + 3.5 gap_i)."""
    gaps = positive_gaps(game)
    return float(np.sum(8 * np.log(rounds) / gaps + 3.5 * gaps))
