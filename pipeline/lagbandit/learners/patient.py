"""PatientBandits (Gael Manegueu, Vernade, Carpentier and Valko 2020), for heavily delayed conversions.

Each arm may have its own unknown law, so long as P(delay > x) <= x^-alpha. It treats a pull that has not
converted as a failure, and widens the interval by the most that this can cost. The bound here is ours, and
docs/methods/more-proofs.md says why it is not the paper's.
"""

import numpy as np

from lagbandit.compiled import (
    Conversion,
    Game,
    Guarantee,
    Learner,
    Play,
    Table,
    Terms,
    Vector,
    exp,
    log,
    sqrt,
    validate,
)
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.one_arm_plays import IndexPolicy
from lagbandit.learners.parts.stochastic_bounds import assume_iid_delays, positive_gaps


class Patient(Learner):
    """PatientBandits: UCB for conversions, which knows only how fast the tails of the delays fall."""

    feedback = "conversions"
    cost = 2.0
    assumes_fixed_means = True

    def __init__(self, arms: int, horizon: int, alpha: float = 0.5) -> None:
        self.alpha = validate.positive("learner.alpha", alpha)
        self.power, self.level = min(self.alpha, 0.5), float(np.log(2.0 * arms * horizon**3))
        self.rewards, self.indices = Table(arms), IndexPolicy(arms)

    def act(self, t: int) -> Play:
        play = self.indices.play()
        self.update(self.indices.arm)
        return play

    def learn(self, t: int, feedback: Conversion) -> None:
        self.rewards[feedback.arm] += feedback.reward
        self.update(feedback.arm)

    def update(self, arm: Vector) -> None:
        """Recomputes an arm's index."""
        pulls = self.indices.pulls[arm]
        unreported = 2 * exp(-self.power * log(pulls))
        self.indices.index[arm] = self.rewards[arm] / pulls + sqrt(2 * self.level / pulls) + unreported

    def theorem(self, game: Game) -> Guarantee:
        """Returns sum_i gap_i (max(18 z / gap_i^2, (4 / gap_i)^(1/a)) + 1) + 1/2.

        Here z is `self.level` and a is `self.power`.
        """
        gaps, ages = positive_gaps(game), np.arange(1, game.horizon + 1)
        assume_iid_delays(game)
        assume(game.horizon > game.arms, "The theorem assumes T > K.")
        for law in set(game.delay_laws):
            unreported = 1 - law.cdf(np.minimum(ages, game.conversion_window))
            assume(
                (unreported <= ages**-self.alpha).all(),
                "The theorem assumes that a conversion is unreported after x rounds with probability at most "
                "x^-alpha.",
            )
        with np.errstate(over="ignore"):
            pulls = np.maximum(18 * self.level / gaps**2, (4 / gaps) ** (1 / self.power))
        assume(np.isfinite(pulls).all(), "alpha is too small for the bound to be a number.")
        terms = Terms(variance=gaps @ pulls, other=gaps.sum() + 0.5)
        return Guarantee(terms, "pseudo", covers=("delays_by_arm",), orders=("ln(T)",))
