"""Exp3 on losses, with no explicit exploration (Auer, Cesa-Bianchi, Freund and Schapire 2002).

Late feedback is divided by the probability at play time. The learners that differ from it only in their
rate and their guarantee share `ConstantRate`.
"""

from math import log, sqrt

from lagbandit import validate
from lagbandit.compiled.exponential_weights import ExponentialWeights
from lagbandit.engine.contract import Guarantee, Learner, Play, Terms
from lagbandit.engine.feedback import Stamped
from lagbandit.learners.parts.guarantees import assume, exp3_master_bound
from lagbandit.worlds.game import Game

ANY_DELAYS = ("delays_by_arm", "delays_by_loss")


def constant_rate_terms(game: Game, eta: float, total_delay: float) -> Terms:
    """M1, for any losses: ln K / eta + eta (KT / 2 + D)."""
    return Terms(
        penalty=log(game.arms) / eta, variance=eta * game.arms * game.horizon / 2, delay=eta * total_delay
    )


def given_or(name: str, given: float | None, tuned: float) -> float:
    return tuned if given is None else validate.positive(f"learner.{name}", given)


class ConstantRate(Learner):
    def __init__(self, arms: int, eta: float, scale: float) -> None:
        self.scale = validate.positive("learner.scale", scale)
        self.eta = self.scale * eta
        self.weights = ExponentialWeights(arms, self.eta)

    def act(self, t: int) -> Play:
        return self.weights.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)

    def theorem(self, game: Game) -> Terms | Guarantee:
        """The paper's or, where the delay depends on the play, ln K / eta + eta (KT / 2 + D+)."""
        if "delays_by_arm" in game.traits:
            return Guarantee(constant_rate_terms(game, self.eta, game.total_delay), covers=ANY_DELAYS)
        return self.published(game)

    def published(self, game: Game) -> Terms:
        return constant_rate_terms(game, self.eta, game.total_delay)

    def sharp(self, game: Game) -> Guarantee:
        return Guarantee(exp3_master_bound(game, self.eta), covers=ANY_DELAYS)

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}


class Exp3(ConstantRate):
    """Exp3, tuned as if there were no delay."""

    def __init__(self, arms: int, horizon: int, eta: float | None = None, scale: float = 1.0) -> None:
        super().__init__(arms, given_or("eta", eta, sqrt(2 * log(arms) / (arms * horizon))), scale)

    def published(self, game: Game) -> Terms:
        assume(game.total_delay == 0, "Exp3's theorem assumes no delay, and D > 0.")
        return super().published(game)


class SecondOrderExp3(ConstantRate):
    """Exp3, tuned by an oracle that knows the sum of the squared losses."""

    def __init__(self, arms: int, squared_loss: float, scale: float = 1.0) -> None:
        super().__init__(arms, sqrt(2 * log(arms) / max(squared_loss, 1)), scale)

    def published(self, game: Game) -> Terms:
        assume(game.total_delay == 0, "Exp3's theorem assumes no delay, and D > 0.")
        return Terms(penalty=log(game.arms) / self.eta, variance=self.eta * game.squared_loss / 2)
