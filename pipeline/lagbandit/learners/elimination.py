"""Successive elimination (Lancewicki, Segal, Koren and Mansour 2021). It knows T.

It plays the surviving arms in turn. After each pass it eliminates every arm whose confidence interval lies
wholly above another's. The intervals use only the losses received, so a delay that depends on the loss can
make it eliminate the best arm.
"""

from math import inf, log

import numpy as np

from lagbandit.compiled import Game, Guarantee, Learner, Play, Stamped, Terms, sqrt
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.one_arm_plays import OneArm, Survivors
from lagbandit.learners.parts.stochastic_bounds import QUANTILE_LEVELS, delay_quantiles


class Elimination(Learner):
    """Plays the arms in turn, and drops those that the losses received show to be worse."""

    one_seed = True
    assumes_fixed_means = True

    def __init__(self, arms: int, horizon: int) -> None:
        self.width, self.survivors, self.choice = 2 * log(horizon), Survivors(arms), OneArm(arms)
        self.losses, self.received, self.low, self.high = (np.zeros(arms) for _ in range(4))
        self.passes, self.place = 0, 0  # the passes over the survivors, and the position in this one

    def act(self, t: int) -> Play:
        survivors = self.survivors
        if self.place == survivors.count:
            self.passes, self.place = self.passes + 1, 0
            for arm in survivors.arms[: survivors.count]:
                self.low[arm], self.high[arm] = self.interval(self.losses[arm], self.received[arm])
            survivors.eliminate_above(self.low, self.high[survivors.least(self.high)])
        self.place += 1
        return self.choice.play(survivors.arms[self.place - 1])

    def interval(self, losses: float, received: float) -> tuple[float, float]:
        """Returns the confidence interval for an arm's mean, from the sum and count of its losses."""
        if received == 0:
            return -inf, inf
        radius = sqrt(self.width / received)
        return losses / received - radius, losses / received + radius

    def learn(self, t: int, feedback: Stamped) -> None:
        self.losses[int(feedback.arm)] += feedback.loss
        self.received[int(feedback.arm)] += 1

    def theorem(self, game: Game) -> Guarantee:
        """Returns the bound, at the best quantile level q of the delays D_i(q).

        It is sum_i (48 ln T / (q gap_i) + (2 + 1.5 / q) gap_i) + ln K max_i gap_i D_i(q) + 4K / T.
        """
        sampling, waiting = np.zeros_like(QUANTILE_LEVELS), np.zeros_like(QUANTILE_LEVELS)
        for gap, own, best in delay_quantiles(game):
            sampling += 48 * log(game.horizon) / (QUANTILE_LEVELS * gap) + (2 + 1.5 / QUANTILE_LEVELS) * gap
            waiting = np.maximum(waiting, log(game.arms) * gap * np.maximum(own, best))
        q = (sampling + waiting).argmin()
        assume(waiting[q] < inf, "Nearly all of some arm's feedback is lost.")
        terms = Terms(variance=sampling[q], delay=waiting[q], other=4 * game.arms / game.horizon)
        return Guarantee(terms, "pseudo", covers=("delays_by_arm",), orders=("ln(T)",))
