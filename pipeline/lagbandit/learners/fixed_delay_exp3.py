"""Exp3 under a known fixed delay d (Cesa-Bianchi, Gentile, Mansour and Minora 2016, with a single agent).

It knows T and d. The paper's bound has the form 2d + A / gamma + C gamma. The paper leaves gamma open, and
our default minimises that bound.
"""

from math import e, log, sqrt

from lagbandit.compiled import Game, Terms, validate
from lagbandit.learners.exp3 import ConstantRate
from lagbandit.learners.parts.assumptions import assume, assume_unscaled
from lagbandit.learners.parts.parameters import given_or_tuned


class FixedDelayExp3(ConstantRate):
    """Exp3 with its learning rate tuned to a fixed delay, which it is told in advance."""

    def __init__(
        self, arms: int, horizon: int, max_delay: int, gamma: float | None = None, scale: float = 1.0
    ) -> None:
        self.penalty = arms * e * (max_delay + 1) * log(arms)
        self.variance = horizon / (2 * (1 - 1 / e) * (max_delay + 1))
        self.drift = 3 * horizon / (arms * e)
        tuned = min(1.0, sqrt(self.penalty / (self.variance + self.drift)))
        self.gamma = validate.number("learner.gamma", given_or_tuned("gamma", gamma, tuned), 0, 1)
        super().__init__(arms, self.gamma / (arms * e * (max_delay + 1)), scale)

    def published(self, game: Game) -> Terms:
        assume_unscaled(self.scale)
        d, gamma = game.max_delay, self.gamma
        assume(game.total_delay == d * game.horizon - d * (d + 1) // 2, "The delays are not all equal.")
        return Terms(
            penalty=self.penalty / gamma,
            variance=self.variance * gamma,
            delay=self.drift * gamma,
            other=2.0 * d,
        )

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta, "gamma": self.gamma}
