"""Skipper (Thune, Cesa-Bianchi and Seldin 2019), which hides from its base all feedback later than beta.

It knows T and D, from which it tunes beta. The default base is Delayed Exp3, with its rate capped at
1 / (4e beta). A delay equal to beta is kept, by the learner and by its bounds alike. A skipped round is still
played, and its loss still counts.
"""

from math import e, log, sqrt

import numpy as np

from lagbandit.compiled import (
    Base,
    FeedbackModel,
    Game,
    Guarantee,
    InputError,
    NotApplicable,
    Play,
    Stamped,
    Terms,
    Wrapper,
)
from lagbandit.learners.delayed_exp3 import delayed_exp3_terms
from lagbandit.learners.exp3 import ConstantRate, constant_rate_terms
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.master_theorems import exp3_master_bound
from lagbandit.learners.parts.parameters import given_or_tuned


class Skipper(Wrapper):
    """Delayed Exp3 that ignores (skips) the feedback of rounds whose delay is above a threshold, beta."""

    rate_parameter = "scale"
    threshold_parameter = "beta"

    def __init__(
        self,
        arms: int,
        horizon: int,
        total_delay: int,
        beta: float | None = None,
        eta: float | None = None,
        scale: float = 1.0,
        base: Base | None = None,
    ) -> None:
        if base and (eta is not None or scale != 1):
            raise InputError(
                "learner.eta and learner.scale are for skipper's default base. Set learner.base.eta."
            )
        numerator = (e * arms * horizon / 2 + total_delay) / (4 * e) + total_delay
        self.beta = given_or_tuned("beta", beta, sqrt(numerator / (4 * e * log(arms))))
        self.tuned_by_theory = beta is None and eta is None
        self.patience = self.beta  # so the loop counts the skipped rounds, and does not store their feedback
        cap = 1 / (4 * e * self.beta)
        self.uncapped = given_or_tuned("eta", eta, cap)
        self.chosen_base = base and base.within(int(self.beta))
        if self.chosen_base:
            self.base = self.chosen_base.make()
        else:
            self.base = ConstantRate(arms, min(self.uncapped, cap), scale)
        self.one_seed = self.base.one_seed

    @classmethod
    def feedback_for(cls, base_model: FeedbackModel) -> str:
        if not base_model.names_round:
            raise InputError(
                f"skipper must see how late feedback is, and its base's {base_model.name} model hides that."
            )
        return base_model.name

    def reserve(self, t: int, rounds: int) -> None:
        self.base.reserve(t, rounds)

    def act(self, t: int) -> Play:
        return self.base.act(t)

    def act_on(self, t: int, shown: np.ndarray | int) -> Play:
        return self.base.act(t, shown)

    def learn(self, t: int, feedback: Stamped) -> None:
        if t - feedback.round <= self.beta:
            self.base.learn(t, feedback)

    def theorem(self, game: Game) -> Terms | Guarantee:
        """Returns the number of skipped rounds plus the base's bound on the delays that are kept."""
        if self.chosen_base and self.keeps_all(game):
            return self.chosen_base.guarantee("theorem", game)
        base, (skipped, kept_delay) = self.constant_rate(), game.thresholds.at(self.beta)
        if self.chosen_base:
            return constant_rate_terms(game, base.eta, kept_delay)._replace(skipped=skipped)
        assume_unscaled(base.scale)
        terms = delayed_exp3_terms(game, self.uncapped, base.eta, kept_delay)._replace(skipped=skipped)
        return Guarantee(terms, orders=("rate",) if self.tuned_by_theory else ())

    def sharp(self, game: Game) -> Terms | Guarantee:
        if self.chosen_base and self.keeps_all(game):
            return self.chosen_base.guarantee("sharp", game)
        return exp3_master_bound(game, self.constant_rate().eta, kept=game.delays <= self.beta)

    def keeps_all(self, game: Game) -> bool:
        """Returns whether no delay of the game can exceed beta."""
        longest = (
            max(law.longest for law in game.delay_laws) if game.iid_delays else game.longest_possible_delay
        )
        return min(longest, game.horizon - 1) <= self.beta

    def constant_rate(self) -> ConstantRate:
        """Returns the base if it is a built-in Exp3 with a constant rate, or raises `NotApplicable`.

        To such a base, feedback that never comes is the same as a loss of 0, so a skip costs at most 1.
        """
        if not isinstance(self.base, ConstantRate) or (self.chosen_base and not self.chosen_base.built_in):
            raise NotApplicable("Rounds are skipped, and its base's bound does not allow for that.")
        return self.base

    def tuning(self) -> dict[str, float]:
        return (self.chosen_base or self.constant_rate()).tuning() | {"beta": self.beta}
