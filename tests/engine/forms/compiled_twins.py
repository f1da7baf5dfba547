"""Compiled learners that use every public name. plain_twins.py has the same learners in plain Python."""

import numpy as np

from lagbandit.compiled import (
    Advised,
    Anonymous,
    Base,
    Coins,
    Compiled,
    Contextual,
    Conversion,
    ExponentialWeights,
    FeedbackModel,
    Full,
    Game,
    Guarantee,
    InputError,
    Lanes,
    Law,
    Learner,
    NotApplicable,
    Play,
    Stamped,
    Table,
    Terms,
    Unstamped,
    Vector,
    Wrapper,
    add_at,
    any_seed,
    compiled,
    exp,
    grown,
    log,
    maximum,
    minimum,
    multiply_at,
    pick,
    rows_of,
    run_compiled,
    softmax,
    splat,
    sqrt,
    validate,
    where,
)


@compiled
def squashed(x: Vector) -> Vector:
    return minimum(maximum(sqrt(log(1 + exp(x))), splat(0.9)), 3)


class Total(Compiled):
    def __init__(self, values):
        self.values, self.total = values, 0

    def run(self):
        for value in self.values:
            self.total += value


class Everything(Learner):
    patience = 4

    def __init__(self, arms, delay_law: Law, rng: Coins, scale=1.0):
        self.arms, self.rng, self.mean_delay = arms, rng, delay_law.mean
        self.scale, self.eta, self.high = validate.positive("learner.scale", scale), 0.0, Lanes()
        self.steady, self.summed, self.weights = ExponentialWeights(arms, 0.1), Table(2 * arms), Table(arms)
        self.rates = np.zeros(0)

    def reserve(self, t, rounds):
        self.rates = grown(self.rates, t + rounds + 1)
        self.rates[1:] = self.scale / np.arange(1, len(self.rates))

    def act(self, t) -> Play:
        if t % 20 == 0:
            self.restarts += 1
            self.patience -= 1
            self.steady.restart(0.1)
        self.eta = self.rates[t]
        softmax(rows_of(self.summed, self.arms, self.arms), self.eta, self.weights)
        steady, total = self.steady.play()
        for i in range(self.arms):
            self.weights[i] += steady[i] / total
        return self.weights, multiply_at(self.weights, splat(0), where(self.rng.uniform(t) < 1, 2, 0))

    def learn(self, t, feedback: Stamped):
        if feedback.round % 7 == 0:
            self.skipped += 1
            return
        summed = rows_of(self.summed, self.arms, self.arms)
        add_at(summed, feedback.arm, squashed(feedback.loss) - pick(summed, feedback.arm) / 10)
        self.steady.charge(feedback.arm, feedback.loss / feedback.probability)
        if any_seed(feedback.loss > 0.5):
            self.high += feedback.loss > 0.5

    def tuning(self):
        return {"eta": self.eta, "high": self.high, "mean_delay": self.mean_delay}

    def theorem(self, game: Game):
        run_compiled(delays := Total(game.delays))
        return Guarantee(Terms(delay=delays.total, other=game.horizon))

    def sharp(self, game):
        raise NotApplicable("It has none.")


class Passes(Wrapper):
    def __init__(self, base: Base | None = None):
        self.chosen, self.base = base, base.make()
        self.one_seed = self.base.one_seed

    @classmethod
    def feedback_for(cls, base_model: FeedbackModel):
        if base_model.name != "timestamped":
            raise InputError("It takes a base with timestamped feedback.")
        return base_model.name

    def reserve(self, t, rounds):
        self.base.reserve(t, rounds)

    def act(self, t):
        return self.base.act(t)

    def learn(self, t, feedback):
        self.base.learn(t, feedback)

    def tuning(self):
        return self.chosen.tuning()

    def theorem(self, game):
        return self.chosen.guarantee("theorem", game)


class Adds(Learner):
    """An arm's weight is 1 plus all that `learn` has added to it."""

    def __init__(self, arms):
        self.weights, self.patience = Table(arms, 1.0), 3

    def act(self, t):
        return self.weights


class OnUnstamped(Adds):
    feedback = "unstamped"

    def learn(self, t, feedback):
        message = Unstamped(*feedback)
        self.weights[message.arm] += message.loss


class OnAnonymous(Adds):
    feedback = "anonymous"

    def learn(self, t, feedback):
        message = Anonymous(*feedback)
        self.weights[message.arm] += message.total


class OnFull(Adds):
    feedback = "full"

    def learn(self, t, feedback):
        message = Full(*feedback)
        self.weights[0] += message.losses[1] * message.round


class OnConversion(Adds):
    feedback = "conversions"

    def learn(self, t, feedback):
        message = Conversion(*feedback)
        self.weights[message.arm] += message.reward


class OnContextual(Adds):
    feedback = "contextual"

    def act(self, t, context):
        return self.weights

    def learn(self, t, feedback):
        message = Contextual(*feedback)
        self.weights[message.arm] += message.loss + len(message.context)


class OnAdvised(OnContextual):
    feedback = "advice"

    def learn(self, t, feedback):
        message = Advised(*feedback)
        self.weights[message.arm] += message.loss + message.advice[0]
