"""Skipper (Thune, Cesa-Bianchi and Seldin 2019): Delayed Exp3 that ignores feedback later than beta.

A delay equal to beta is kept, by the learner and by its bounds alike. A skipped round is still played, and
its loss still counts.
"""

from math import e, log, sqrt

from lagbandit.engine.learner import Terms
from lagbandit.learners.delayed_exp3 import delayed_exp3_terms
from lagbandit.learners.exp3 import ConstantRate, given_or
from lagbandit.learners.parts.guarantees import assume_unscaled, m1
from lagbandit.problems.game import Game


class Skipper(ConstantRate):
    """Delayed Exp3 that skips every round whose delay is above beta, tuned to T and D."""

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        beta: float | None = None,
        eta: float | None = None,
        scale: float = 1.0,
    ) -> None:
        numerator = (e * arms * horizon / 2 + total_delay) / (4 * e) + total_delay
        self.patience = given_or("beta", beta, sqrt(numerator / (4 * e * log(arms))))
        cap = 1 / (4 * e * self.patience)
        self.uncapped = given_or("eta", eta, cap)
        super().__init__(arms, min(self.uncapped, cap), scale)

    def theorem(self, game: Game) -> Terms:
        assume_unscaled(self.scale)
        skipped, kept_delay = game.thresholds.at(self.patience)
        return delayed_exp3_terms(game, self.uncapped, self.eta, kept_delay)._replace(skipped=skipped)

    def sharp(self, game: Game) -> Terms:
        return m1(game, self.eta, kept=game.delays <= self.patience)

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta, "beta": self.patience}
