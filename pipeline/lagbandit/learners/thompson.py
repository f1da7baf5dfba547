"""Thompson sampling on the feedback received so far (Chapelle and Li 2011; Wu and Wager 2022).

It draws from each arm's Beta posterior afresh in every round, and ignores the pulls that are outstanding. A
loss strictly between 0 and 1 is replaced, on arrival, by a coin with that mean.
"""

from lagbandit.compiled import (
    Coins,
    Game,
    Learner,
    NotApplicable,
    Play,
    Stamped,
    Table,
    Terms,
    Vector,
    add_at,
    any_seed,
    compiled,
    exp,
    log,
    minimum,
    splat,
    sqrt,
    where,
)
from lagbandit.learners.parts.one_arm_plays import IndexPolicy

COINS_PER_DRAW = 1024  # two for each attempt, of which at most 1 - e/4 fail
LN4 = 1.3862943611198906


@compiled
def beta(rng: Coins, counter: int, a: Vector, b: Vector) -> Vector:
    """Returns each seed's draw number `counter` from Beta(a, b), for a, b >= 1 (Cheng 1978, algorithm BA)."""
    total, coin, drawn = a + b, COINS_PER_DRAW * counter, splat(-1)
    spread = where(minimum(a, b) > 1, sqrt((total - 2) / (2 * a * b - total)), 1)
    while any_seed(drawn < 0):
        first, second = rng.uniform(coin), rng.uniform(coin + 1)
        v = spread * log(first / (1 - first))
        w = a * exp(v)
        fits = total * log(total / (b + w)) + (a + 1 / spread) * v - LN4 >= log(first * first * second)
        drawn = where((drawn < 0) & fits, w / (b + w), drawn)
        coin += 2
    return drawn


class Thompson(Learner):
    """Plays the arm that is best in a draw from the posterior, which starts uniform."""

    cost = 25.0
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
