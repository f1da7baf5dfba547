"""UCB1 on the feedback received so far (Joulani, Gyorgy and Szepesvari 2013).

It is built for independent losses, and it is deterministic, so an adversary can break it. An arm with no
feedback has an infinite index. Ties go to the arm played least, or one arm would fill the first delay.
"""

from math import inf

from lagbandit.engine.feedback import Stamped
from lagbandit.engine.indexing import add_at
from lagbandit.engine.lanes import splat, sqrt, where
from lagbandit.engine.learner import Learner, NotApplicable, Play, Terms
from lagbandit.engine.maths import log
from lagbandit.engine.table import Table
from lagbandit.problems.game import Game


class DelayedUcb(Learner):
    """The stochastic baseline: plays the arm with the highest upper confidence bound."""

    cost = 3.0

    def __init__(self, arms: int) -> None:
        self.rewards, self.received, self.pulls, self.choice = (Table(arms) for _ in range(4))

    def act(self, t: int) -> Play:
        width, best, best_index, best_pulls = 2 * log(t), splat(0), splat(-inf), splat(inf)
        for i in range(len(self.choice)):
            n, pulls = self.received[i], self.pulls[i]
            index = where(n > 0, self.rewards[i] / n + sqrt(width / n), inf)
            better = (index > best_index) | ((index == best_index) & (pulls < best_pulls))
            best, best_index = where(better, i, best), where(better, index, best_index)
            best_pulls = where(better, pulls, best_pulls)
        for i in range(len(self.choice)):
            self.choice[i] = where(best == i, 1, 0)
            self.pulls[i] += self.choice[i]
        return self.choice, 1.0

    def learn(self, t: int, feedback: Stamped) -> None:
        add_at(self.rewards, feedback.arm, 1 - feedback.loss)
        add_at(self.received, feedback.arm, splat(1))

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("Its guarantee is about regret to the best mean, for independent losses.")

    sharp = theorem
