"""The learners of compiled_twins.py, in plain Python."""

import numpy as np

from lagbandit.plain import (
    Advised,
    Anonymous,
    Contextual,
    Conversion,
    Full,
    Game,
    Guarantee,
    Law,
    NotApplicable,
    Stamped,
    Terms,
    Unstamped,
)


class Everything:
    patience = 4

    def __init__(self, arms, delay_law: Law, rng, scale=1.0):
        self.rng, self.mean_delay, self.scale, self.eta, self.high = rng, delay_law.mean, scale, 0.0, 0
        self.steady, self.summed, self.restarts, self.skipped = np.zeros(arms), np.zeros(arms), 0, 0

    def reserve(self, t, rounds):
        self.rates = self.scale / np.arange(1, t + rounds + 1)

    def act(self, t):
        if t % 20 == 0:
            self.restarts += 1
            self.patience -= 1
            self.steady[:] = 0
        self.eta, steady = self.rates[t - 1], np.exp(-0.1 * self.steady)
        weights = np.exp(self.eta * (self.summed.min() - self.summed)) + steady / steady.sum()
        weights[0] *= 2 * (self.rng.random() < 1)
        return weights / weights.sum()

    def learn(self, t, feedback: Stamped):
        if feedback.round % 7 == 0:
            self.skipped += 1
            return
        squashed = np.clip(np.sqrt(np.log(1 + np.exp(feedback.loss))), 0.9, 3)
        self.summed[feedback.arm] += squashed - self.summed[feedback.arm] / 10
        self.steady[feedback.arm] += feedback.loss / feedback.probability
        self.high += feedback.loss > 0.5

    def tuning(self):
        return {"eta": self.eta, "high": self.high, "mean_delay": self.mean_delay}

    def theorem(self, game: Game):
        return Guarantee(Terms(delay=game.delays.sum(), other=game.horizon))

    def sharp(self, game):
        raise NotApplicable("It has none.")


class Adds:
    def __init__(self, arms):
        self.weights, self.patience = np.ones(arms), 3

    def act(self, t, shown=None):
        return self.weights / self.weights.sum()


class OnUnstamped(Adds):
    feedback = "unstamped"

    def learn(self, t, feedback):
        assert type(feedback) is Unstamped
        self.weights[feedback.arm] += feedback.loss


class OnAnonymous(Adds):
    feedback = "anonymous"

    def learn(self, t, feedback):
        assert type(feedback) is Anonymous
        self.weights[feedback.arm] += feedback.total


class OnFull(Adds):
    feedback = "full"

    def learn(self, t, feedback):
        assert type(feedback) is Full
        self.weights[0] += feedback.losses[1] * feedback.round


class OnConversion(Adds):
    feedback = "conversions"

    def learn(self, t, feedback):
        assert type(feedback) is Conversion
        self.weights[feedback.arm] += feedback.reward


class OnContextual(Adds):
    feedback = "contextual"

    def learn(self, t, feedback):
        assert type(feedback) is Contextual
        self.weights[feedback.arm] += feedback.loss + len(feedback.context)


class OnAdvised(Adds):
    feedback = "advice"

    def learn(self, t, feedback):
        assert type(feedback) is Advised
        self.weights[feedback.arm] += feedback.loss + feedback.advice[0, 0]
