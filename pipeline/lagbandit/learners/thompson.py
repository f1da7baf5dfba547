"""Thompson sampling on the feedback received so far (Chapelle and Li 2011; Wu and Wager 2022).

It draws from each arm's Beta posterior afresh in every round, and ignores the pulls that are outstanding. A
loss strictly between 0 and 1 is replaced, on arrival, by a coin with that mean.
"""

from lagbandit.compiled import Coins, Game, Learner, NotApplicable, Play, Stamped, Table, Terms, add_at, where
from lagbandit.learners.parts.beta import beta
from lagbandit.learners.parts.one_arm_plays import IndexPolicy


class Thompson(Learner):
    """Thompson sampling: plays the arm that is best in a draw from its posterior. For stochastic losses."""

    cost = 10.0
    results_revision = 2
    assumes_fixed_means = True

    def __init__(self, arms: int, rng: Coins) -> None:
        self.rng, self.losses, self.received, self.indices = rng, Table(arms), Table(arms), IndexPolicy(arms)

    def act(self, t: int) -> Play:
        arms = len(self.losses)
        for i in range(arms):
            losses = self.losses[i]
            self.indices.index[i] = -beta(self.rng, t * arms + i, 1 + losses, 1 + self.received[i] - losses)
        return self.indices.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        add_at(self.losses, feedback.arm, where(self.rng.uniform(-feedback.round) < feedback.loss, 1, 0))
        add_at(self.received, feedback.arm, 1.0)

    def theorem(self, game: Game) -> Terms:
        raise NotApplicable("Only its order, logarithmic in T for independent losses, is known.")
