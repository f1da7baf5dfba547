"""Skipper with the doubling trick (Thune, Cesa-Bianchi and Seldin 2019).

It needs each delay at action time, and neither T nor D. Epoch m has the budget omega = 2^m, the threshold
beta = sqrt(omega) / (4e ln K) and the rate 1 / (4e beta). The round that would break the budget is the first
of the next epoch, which starts afresh and drops the feedback of earlier ones.
"""

from math import e, log, sqrt

import numpy as np

from lagbandit.compiled import Compiled, Game, Guarantee, Learner, Play, Stamped, Terms, run_compiled
from lagbandit.learners.exp3 import ConstantRate
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.master_theorems import exp3_master_bound


class Epochs(Compiled):
    """The current epoch: its budget, its threshold `beta`, its first round and its counts so far."""

    def __init__(self, arms: int) -> None:
        self.arms, self.log_arms = arms, log(arms)
        self.budget, self.beta = 0.0, 0.0
        self.start, self.skipped, self.kept_delay = 1, 0, 0

    def admit(self, t: int, delay: int) -> bool:
        """Counts round t, and returns whether it starts a new epoch."""
        while True:
            skip = delay > self.beta
            skipped, kept_delay = self.skipped + skip, self.kept_delay + (0 if skip else delay)
            rounds = t - self.start + 1
            if max(skipped**2, (e * self.arms * rounds / 2 + kept_delay) * self.log_arms) <= self.budget:
                self.skipped, self.kept_delay = skipped, kept_delay
                return t == self.start
            self.budget = max(2.0, 2 * self.budget)
            self.beta = sqrt(self.budget) / (4 * e * self.log_arms)
            self.start, self.skipped, self.kept_delay = t, 0, 0


class SkipperDoubling(Learner):
    """Skipper that restarts with a larger threshold as needed. It is told each delay before it acts."""

    feedback = "announced"
    rate_parameter = "scale"

    def __init__(self, arms: int, scale: float = 1.0) -> None:
        self.epochs, self.base = Epochs(arms), ConstantRate(arms, 0.0, scale)

    def act(self, t: int, delay: int) -> Play:
        if self.epochs.admit(t, delay):
            self.patience = self.epochs.beta
            self.base.weights.restart(self.base.scale / (4 * e * self.patience))
            self.restarts += t > 1
        return self.base.act(t)

    def learn(self, t: int, feedback: Stamped) -> None:
        if feedback.round >= self.epochs.start and t - feedback.round <= self.epochs.beta:
            self.base.learn(t, feedback)

    def theorem(self, game: Game) -> Guarantee:
        """Returns 15 min_beta [S + 4e beta ln K + (KT + D_beta) / (4e beta)] + 10 e^2 K ln K + 5."""
        assume_unscaled(self.base.scale)
        best, log_arms = game.thresholds.best(4 * e), log(game.arms)
        b = 4 * e * best.threshold
        terms = best.skipped, b * log_arms, game.arms * game.horizon / b, best.kept_delay / b
        bound = Terms(*(15 * term for term in terms))._replace(other=10 * e**2 * game.arms * log_arms + 5)
        return Guarantee(bound, orders=("rate", "oracle_rate"))

    def sharp(self, game: Game) -> Terms:
        """Returns the master theorem summed over the epochs. No round is outstanding past its epoch's end."""
        replay = _EpochReplay(self.epochs, game)
        starts = np.flatnonzero(replay.betas)
        rates = self.base.scale / (4 * e * replay.betas[starts])
        lengths, delays = np.diff(starts, append=game.horizon), game.delays.copy()
        for start, length in zip(starts, lengths, strict=True):
            tail = delays[start : start + length][::-1][: game.max_delay]
            np.minimum(tail, np.arange(len(tail), dtype=np.int32), out=tail)
        penalty = np.cumsum(log(game.arms) / rates)[np.searchsorted(starts, game.checkpoints) - 1]
        return exp3_master_bound(game, np.repeat(rates, lengths), replay.kept, delays)._replace(
            penalty=penalty
        )


class _EpochReplay(Compiled):
    """Finds the epochs from the delays alone. `betas` is above 0 in the first round of each."""

    def __init__(self, epochs: Epochs, game: Game) -> None:
        self.epochs, self.delays = epochs, game.delays
        self.betas, self.kept = np.zeros(game.horizon), np.empty(game.horizon, bool)
        run_compiled(self)

    def run(self) -> None:
        for index, delay in enumerate(self.delays):
            if self.epochs.admit(index + 1, delay):
                self.betas[index] = self.epochs.beta
            self.kept[index] = delay <= self.epochs.beta
