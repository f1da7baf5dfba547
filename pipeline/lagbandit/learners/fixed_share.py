"""Delayed fixed share: Exp3 with Herbster and Warmuth's (1998) mixing. It knows T, D and the switches S.

After each round it applies the feedback that has arrived, as Exp3 does, and then spreads the share alpha of
its probability evenly over the arms. So no arm is ever forgotten, and it can follow a best arm that changes.
With no switches, alpha is 0 and it is Exp3. docs/methods/proofs.md proves its theorem.
"""

from math import log as ln
from math import log1p, sqrt

from lagbandit.compiled import (
    Game,
    Guarantee,
    InputError,
    Learner,
    Play,
    Stamped,
    Table,
    Terms,
    add_at,
    log,
    softmax,
    validate,
)
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.parameters import given_or_tuned


class FixedShare(Learner):
    """Exp3 that mixes in a little uniform play after each round, and so follows a best arm that changes."""

    cost = 5.0
    rate_parameter = "scale"

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        comparator_switches: int,
        eta: float | None = None,
        alpha: float | None = None,
        scale: float = 1.0,
    ) -> None:
        tuned_alpha = comparator_switches / (comparator_switches + horizon)
        self.alpha = validate.number("learner.alpha", tuned_alpha if alpha is None else alpha, 0, 1)
        if self.alpha == 1:
            raise InputError("learner.alpha must be below 1, or the learner would forget every loss at once.")
        complexity = _complexity(arms, horizon, comparator_switches if self.alpha else 0, self.alpha)
        tuned_eta = sqrt(complexity / (arms * horizon / 2 + total_delay))
        self.eta = validate.positive("learner.scale", scale) * given_or_tuned("eta", eta, tuned_eta)
        self.summed, self.weights = Table(arms), Table(arms)  # weights are exp(-eta * summed)

    def act(self, t: int) -> Play:
        total, arms = softmax(self.summed, self.eta, self.weights), len(self.weights)
        if self.alpha == 0:
            return self.weights, total
        kept, mixed_total = (1 - self.alpha) / total, 0 * total
        for i in range(arms):
            self.weights[i] = kept * self.weights[i] + self.alpha / arms
            self.summed[i] = log(self.weights[i]) * (-1 / self.eta)
            mixed_total += self.weights[i]
        return self.weights, mixed_total

    def learn(self, t: int, feedback: Stamped) -> None:
        add_at(self.summed, feedback.arm, feedback.loss / feedback.probability)

    def theorem(self, game: Game) -> Guarantee:
        """Returns C / eta + eta (KT / 2 + D) + alpha D + S sigma_max, where C is `_complexity`."""
        switches = game.comparator_switches
        assume(self.alpha > 0 or switches == 0, "With alpha = 0 it cannot follow a switch.")
        terms = Terms(
            penalty=_complexity(game.arms, game.horizon, switches, self.alpha) / self.eta,
            variance=self.eta * game.arms * game.horizon / 2,
            delay=(self.eta + self.alpha) * game.total_delay + switches * game.max_outstanding,
        )
        return Guarantee(terms, switches=switches)

    def tuning(self) -> dict[str, float]:
        return {"eta": self.eta, "alpha": self.alpha}


def _complexity(arms: int, horizon: int, switches: int, alpha: float) -> float:
    """Returns ln K + S ln(K / alpha) - T ln(1 - alpha), which plays the part of ln K in Exp3's bound."""
    return ln(arms) + (switches * ln(arms / alpha) if switches else 0) - horizon * log1p(-alpha)
