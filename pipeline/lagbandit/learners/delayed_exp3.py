"""Delayed Exp3 (Thune, Cesa-Bianchi and Seldin 2019). It knows T, D, and the stability span N or d_max.

It is Exp3 with a rate that is capped, so that no probability grows by more than a factor e while a round
waits for its feedback. One huge delay therefore makes it play almost uniformly.
"""

from math import e, inf, log, sqrt

from lagbandit.compiled import Game, Terms, validate
from lagbandit.learners.exp3 import ConstantRate
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.parameters import given_or_tuned


class DelayedExp3(ConstantRate):
    """Exp3 that uses each loss when it arrives. Its rate is tuned to T and D, and is at most 1/(2eN)."""

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        max_delay: int,
        stability_span: int,
        eta: float | None = None,
        cap: str = "span",
        scale: float = 1.0,
    ) -> None:
        spans = {"span": stability_span, "max_delay": 2 * max_delay, "none": 0}
        span = spans[validate.choice("learner.cap", cap, spans)]
        self.uncapped = given_or_tuned("eta", eta, sqrt(log(arms) / (e * arms * horizon / 2 + total_delay)))
        super().__init__(arms, min(self.uncapped, 1 / (2 * e * span) if span else inf), scale)

    def published(self, game: Game) -> Terms:
        assume_unscaled(self.scale)
        return delayed_exp3_terms(game, self.uncapped, self.eta, game.total_delay)


def delayed_exp3_terms(game: Game, eta: float, capped: float, total_delay: float) -> Terms:
    """Returns ln K / capped + eta (eKT/2 + D), where `capped` is the smaller of eta and its cap."""
    variance = eta * e * game.arms * game.horizon / 2
    return Terms(penalty=log(game.arms) / capped, variance=variance, delay=eta * total_delay)
