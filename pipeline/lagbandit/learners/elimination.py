"""Successive elimination (Lancewicki, Segal, Koren and Mansour 2021).

It plays the surviving arms in turn. After each sweep it eliminates every arm whose confidence interval lies
wholly above another's. The intervals rest on the losses received, so a delay that depends on the loss can
make it eliminate the best arm.
"""

from math import inf, log

import numpy as np

from lagbandit.compiled import Game, Guarantee, Learner, Play, Stamped, Terms, sqrt
from lagbandit.learners.parts.choosing import Choice, Survivors
from lagbandit.learners.parts.gaps import SHARES, delay_quantiles
from lagbandit.learners.parts.guarantees import assume


class Elimination(Learner):
    """Plays the arms in turn, and drops those that the losses received show to be worse."""

    one_seed = True

    def __init__(self, arms: int, horizon: int) -> None:
        self.width, self.survivors, self.choice = 2 * log(horizon), Survivors(arms), Choice(arms)
        self.losses, self.received, self.low, self.high = (np.zeros(arms) for _ in range(4))
        self.sweeps, self.place = 0, 0

    def act(self, t: int) -> Play:
        survivors = self.survivors
        if self.place == survivors.count:
            self.sweeps, self.place = self.sweeps + 1, 0
            for arm in survivors.arms[: survivors.count]:
                self.low[arm], self.high[arm] = self.interval(self.losses[arm], self.received[arm])
            survivors.eliminate_above(self.low, self.high[survivors.least(self.high)])
        self.place += 1
        return self.choice.play(survivors.arms[self.place - 1])

    def interval(self, losses: float, received: float) -> tuple[float, float]:
        if received == 0:
            return -inf, inf
        radius = sqrt(self.width / received)
        return losses / received - radius, losses / received + radius

    def learn(self, t: int, feedback: Stamped) -> None:
        self.losses[int(feedback.arm)] += feedback.loss
        self.received[int(feedback.arm)] += 1

    def theorem(self, game: Game) -> Guarantee:
        """sum_i (48 ln T / (q gap_i) + (2 + 1.5 / q) gap_i) + ln K max_i gap_i D_i(q) + 4K / T."""
        sampling, waiting = np.zeros_like(SHARES), np.zeros_like(SHARES)
        for gap, own, best in delay_quantiles(game):
            sampling += 48 * log(game.horizon) / (SHARES * gap) + (2 + 1.5 / SHARES) * gap
            waiting = np.maximum(waiting, log(game.arms) * gap * np.maximum(own, best))
        q = (sampling + waiting).argmin()
        assume(waiting[q] < inf, "Nearly all of some arm's feedback is lost.")
        terms = Terms(variance=sampling[q], delay=waiting[q], other=4 * game.arms / game.horizon)
        return Guarantee(terms, "pseudo", covers=("delays_by_arm",), orders=("ln(T)",))
