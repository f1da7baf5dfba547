"""DelayedUCB for conversions (Vernade, Cappe and Perchet 2017). It knows the delays' law F and the window m.

A pull that has not converted may still do so. So each pull counts not as 1, but as the probability that its
conversion would have been reported by now. An arm's *exposure* is the sum of these, and its rate is estimated
as its conversions divided by its exposure. The paper's bounds are asymptotic; the one here is ours.
"""

from math import e, inf

import numpy as np

from lagbandit.compiled import (
    Conversion,
    Game,
    Guarantee,
    Law,
    Learner,
    Play,
    Table,
    Terms,
    Vector,
    add_at,
    log,
    sqrt,
    validate,
    where,
)
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.exposure import exposure_under
from lagbandit.learners.parts.one_arm_plays import IndexPolicy
from lagbandit.learners.parts.stochastic_bounds import assume_iid_delays, logarithmic_orders, positive_gaps


class ConversionUcb(Learner):
    """UCB for conversions. It allows for the conversions that are still to be reported."""

    feedback = "conversions"
    cost = 3.0
    results_revision = 2
    assumes_fixed_means = True

    def __init__(self, arms: int, delay_law: Law, conversion_window: int, epsilon: float = 0.1) -> None:
        self.confidence = 1 + validate.number("learner.epsilon", epsilon)
        cdf = delay_law.cdf_below(conversion_window + 1)
        self.reported, self.shortfall = float(cdf[-1]), float((cdf[-1] - cdf).sum())  # tau and W
        self.exposure = exposure_under(delay_law, cdf, arms)
        self.rewards, self.indices = Table(arms), IndexPolicy(arms)

    def reserve(self, t: int, rounds: int) -> None:
        self.exposure.reserve(rounds)

    def act(self, t: int) -> Play:
        level, indices = self.confidence * log(t), self.indices
        for i in range(len(self.rewards)):
            n = self.exposure.of(i)
            indices.index[i] = where(n > 0, self.index(self.rewards[i] / n, n, indices.pulls[i], level), inf)
        play = indices.play()
        self.exposure.pull(t, indices.arm)
        return play

    def index(self, rate: Vector, exposure: Vector, pulls: Vector, level: Vector) -> Vector:
        """Returns the upper confidence bound on an arm's conversion rate."""
        return rate + sqrt(level * pulls / 2) / exposure

    def learn(self, t: int, feedback: Conversion) -> None:
        add_at(self.rewards, feedback.arm, feedback.reward)

    def theorem(self, game: Game) -> Guarantee:
        """Returns sum_i gap_i (u_i + 1 + 2P), where P bounds the rounds in which an interval's end fails."""
        gaps, rates = positive_gaps(game), 1 - np.asarray(game.means)
        assume_iid_delays(game)
        assume(game.horizon >= 3 and rates.min() > 0, "The theorem assumes T >= 3 and rates above 0.")
        assume(self.reported > 0, "No conversion is ever reported: every delay is above the window.")
        logs = np.log(np.arange(2, game.horizon + 1))
        levels = self.confidence * logs
        failures = 1 + np.minimum(1, e * np.ceil(levels * logs) * np.exp(-levels)).sum()
        sampling, waiting = self.pulls_needed(gaps, rates.max(), levels[-1])
        terms = Terms(
            variance=gaps @ sampling, delay=gaps.sum() * waiting, other=gaps.sum() * (1 + 2 * failures)
        )
        return Guarantee(terms, "pseudo", orders=logarithmic_orders(game))

    def pulls_needed(self, gaps: np.ndarray, best_rate: float, level: float) -> tuple[np.ndarray, float]:
        """Returns u_i in two parts: the pulls that tell each arm from the best, and those that delay adds."""
        return 2 * level / (self.reported * gaps) ** 2, 2 * self.shortfall / self.reported
