"""Skipper (Thune, Cesa-Bianchi and Seldin 2019): a base that never hears of feedback later than beta.

The default base is Delayed Exp3, with its rate capped at 1 / (4e beta). A delay equal to beta is kept, by the
learner and by its bounds alike. A skipped round is still played, and its loss still counts.
"""

from math import e, log, sqrt

import numpy as np

from lagbandit.compiled import Game, Guarantee, NotApplicable, Play, Stamped, Terms
from lagbandit.engine.wrappers import Base, Wrapper
from lagbandit.errors import InputError
from lagbandit.jit.guards import is_built_in
from lagbandit.learners.delayed_exp3 import delayed_exp3_terms
from lagbandit.learners.exp3 import ConstantRate, constant_rate_terms, given_or
from lagbandit.learners.parts.guarantees import assume_unscaled, exp3_master_bound


class Skipper(Wrapper):
    """Skips every round whose delay is above beta, which is tuned to T and D."""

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
        self.beta = given_or("beta", beta, sqrt(numerator / (4 * e * log(arms))))
        self.tuned_by_theory = beta is None and eta is None
        self.patience = self.beta  # so that the loop counts the skipped rounds, and need not carry them
        cap = 1 / (4 * e * self.beta)
        self.uncapped, self.source = given_or("eta", eta, cap), base and base.within(int(self.beta))
        self.base = self.source.make() if self.source else ConstantRate(arms, min(self.uncapped, cap), scale)
        self.one_seed = self.base.one_seed

    @classmethod
    def feedback_for(cls, base_feedback: str) -> str:
        if base_feedback in ("unstamped", "anonymous"):
            raise InputError(
                f"skipper must see how late feedback is, and its base's {base_feedback} model hides that."
            )
        return base_feedback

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
        if self.source and self.keeps_all(game):
            return self.source.guarantee("theorem", game)
        base, (skipped, kept_delay) = self.constant_rate(), game.thresholds.at(self.beta)
        if self.source:
            return constant_rate_terms(game, base.eta, kept_delay)._replace(skipped=skipped)
        assume_unscaled(base.scale)
        terms = delayed_exp3_terms(game, self.uncapped, base.eta, kept_delay)._replace(skipped=skipped)
        return Guarantee(terms, orders=("rate",) if self.tuned_by_theory else ())

    def sharp(self, game: Game) -> Terms | Guarantee:
        if self.source and self.keeps_all(game):
            return self.source.guarantee("sharp", game)
        return exp3_master_bound(game, self.constant_rate().eta, kept=game.delays <= self.beta)

    def keeps_all(self, game: Game) -> bool:
        longest = (
            max(law.longest for law in game.delay_laws) if game.iid_delays else game.longest_possible_delay
        )
        return min(longest, game.horizon - 1) <= self.beta

    def constant_rate(self) -> ConstantRate:
        """The base, if feedback that never comes is to it the same as a loss of 0, which costs at most 1."""
        if not (isinstance(self.base, ConstantRate) and is_built_in(type(self.base))):
            raise NotApplicable("Rounds are skipped, and its base's bound does not allow for that.")
        return self.base

    def tuning(self) -> dict[str, float]:
        return (self.source or self.constant_rate()).tuning() | {"beta": self.beta}
