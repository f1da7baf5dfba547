"""Exp3 on losses, with no explicit exploration (Auer, Cesa-Bianchi, Freund and Schapire 2002).

It plays each arm with probability proportional to exp(-eta * the sum of the arm's loss estimates). An
estimate is a loss divided by the arm's probability when it was played, however late the loss arrives. The
learners that differ from Exp3 only in their rate and their guarantee share the class `ConstantRate`.
"""

from math import log, sqrt

from lagbandit.compiled import ExponentialWeights, Game, Guarantee, Learner, Play, Stamped, Terms, validate
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.master_theorems import exp3_master_bound
from lagbandit.learners.parts.parameters import given_or_tuned

ANY_DELAYS = ("delays_by_arm", "delays_by_loss")


def constant_rate_terms(game: Game, eta: float, total_delay: float) -> Terms:
    """Returns ln K / eta + eta (KT / 2 + D), which is the master theorem for the worst losses."""
    return Terms(
        penalty=log(game.arms) / eta, variance=eta * game.arms * game.horizon / 2, delay=eta * total_delay
    )


class ConstantRate(Learner):
    """Exp3 with the learning rate `scale * eta`. A subclass chooses eta, and may replace `published`."""

    rate_parameter = "scale"

    def __init__(self, arms: int, eta: float, scale: float) -> None:
        self.scale = validate.positive("learner.scale", scale)
        self.eta = self.scale * eta
        self.weights = ExponentialWeights(arms, self.eta)

    def act(self, t: int) -> Play:
        return self.weights.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        self.weights.charge(feedback.arm, feedback.loss / feedback.probability)

    def theorem(self, game: Game) -> Terms | Guarantee:
        """Returns the paper's bound or, if the delay depends on the arm, ln K / eta + eta (KT / 2 + D+).

        D+ is the sum of each round's longest delay over the arms.
        """
        if "delays_by_arm" in game.traits:
            return Guarantee(constant_rate_terms(game, self.eta, game.total_delay), covers=ANY_DELAYS)
        return self.published(game)

    def published(self, game: Game) -> Terms:
        """Returns the bound of the learner's own paper."""
        return constant_rate_terms(game, self.eta, game.total_delay)

    def sharp(self, game: Game) -> Guarantee:
        return Guarantee(exp3_master_bound(game, self.eta), covers=ANY_DELAYS)

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta}


class Exp3(ConstantRate):
    """Exp3, with its learning rate tuned as if there were no delay."""

    def __init__(self, arms: int, horizon: int, eta: float | None = None, scale: float = 1.0) -> None:
        super().__init__(arms, given_or_tuned("eta", eta, sqrt(2 * log(arms) / (arms * horizon))), scale)

    def published(self, game: Game) -> Terms:
        assume(game.total_delay == 0, "Exp3's theorem assumes no delay, but this game has delays.")
        return super().published(game)


class SecondOrderExp3(ConstantRate):
    """Exp3, tuned by an oracle that knows the sum of the squared losses."""

    def __init__(self, arms: int, squared_loss: float, scale: float = 1.0) -> None:
        super().__init__(arms, sqrt(2 * log(arms) / max(squared_loss, 1)), scale)

    def published(self, game: Game) -> Terms:
        assume(game.total_delay == 0, "Exp3's theorem assumes no delay, but this game has delays.")
        return Terms(penalty=log(game.arms) / self.eta, variance=self.eta * game.squared_loss / 2)
