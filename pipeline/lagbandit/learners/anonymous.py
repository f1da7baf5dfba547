"""The wrapper for anonymous feedback (Cesa-Bianchi, Cesari, Colomboni, Gentile and Mansour 2022).

It knows T and d = d_max. It plays one arm for a random stretch of at least 2d + 1 rounds. It then gives an
inner bandit algorithm, as that arm's loss, the sum of the last d + 1 observations divided by 2d + 1. A
stretch ends when a coin with bias 1 / (2d + 1) shows heads after 2d tails. We flip the coin d rounds ahead,
which changes nothing and saves storing observations. This is the journal's algorithm, which replaces that of
2018.
"""

from math import log, sqrt

from lagbandit.compiled import (
    Anonymous,
    Coins,
    ExponentialWeights,
    Game,
    Lanes,
    Learner,
    Play,
    Table,
    Terms,
    Vector,
    any_seed,
    pick,
    splat,
    validate,
    where,
)
from lagbandit.learners.parts.assumptions import assume, assume_unscaled
from lagbandit.learners.parts.ftrl import FtrlSolver


class EntropyRegulariser(ExponentialWeights):
    """Exp3 as the inner algorithm, with the constants that the wrapper's theorem needs."""

    def __init__(self, arms: int, horizon: int, d: int, scale: float) -> None:
        super().__init__(arms, scale * sqrt((d or 2) * log(arms) / (arms * horizon)))
        self.stability = self.eta
        self.penalty, self.variance = log(arms) / self.eta, self.eta * arms * (horizon // (2 * d + 1)) / 2

    def update(self, arm: Vector, estimate: Vector, due: Vector) -> None:
        self.charge(arm, estimate)


class TsallisRegulariser(FtrlSolver):
    """FTRL with Tsallis entropy as the inner algorithm, with the same constants."""

    def __init__(self, arms: int, horizon: int, d: int, scale: float) -> None:
        super().__init__(arms)
        updates = max(horizon // (2 * d + 1), 1)
        self.a = sqrt(updates / 2) / scale
        self.stability = 2 * (1 + log(arms)) / self.a
        self.penalty = self.variance = sqrt(2 * arms * updates)

    def update(self, arm: Vector, estimate: Vector, due: Vector) -> None:
        self.charge(arm, estimate)
        self.solve(self.a, 0.0, due)


REGULARISERS: dict[str, type[EntropyRegulariser | TsallisRegulariser]] = {
    "exp3": EntropyRegulariser,
    "tsallis": TsallisRegulariser,
}


class AnonymousWrapper(Learner):
    """Exp3 for feedback that is only the sum of the losses that arrive. It holds each arm for many rounds."""

    feedback = "anonymous"
    cost = 2.0
    results_revision = 2
    rate_parameter = "scale"

    def __init__(
        self,
        arms: int,
        horizon: int,
        max_delay: int,
        rng: Coins,
        regulariser: str = "exp3",
        scale: float = 1.0,
    ) -> None:
        self.d, self.coins, self.scale = max_delay, rng, validate.positive("learner.scale", scale)
        inner_class = REGULARISERS[validate.choice("learner.regulariser", regulariser, REGULARISERS)]
        self.inner = inner_class(arms, horizon, max_delay, self.scale)
        self.weights, self.flips = Table(arms), 0
        self.held: Vector = Lanes(-1)  # the arm, or -1 when one is to be drawn
        self.tails: Vector = Lanes()  # the flips since the last heads
        self.update_round: Vector = Lanes()  # the round in which the stretch ends
        self.observed: Vector = Lanes()

    def act(self, t: int) -> Play:
        (weights, total), drawing = self.inner.play(), self.held < 0
        for i in range(len(weights)):
            self.weights[i] = where(drawing, weights[i], where(self.held == i, 1, 0))
        return self.weights, where(drawing, total, 1)

    def learn(self, t: int, feedback: Anonymous) -> None:
        while self.flips < t + self.d:
            self.flip()
        self.observed += feedback.total
        due = self.update_round == t
        self.held = where(due, -1, feedback.arm)
        if any_seed(due):
            weights, total = self.inner.play()
            estimate = self.observed / (2 * self.d + 1) / (pick(weights, feedback.arm) / total)
            self.inner.update(feedback.arm, where(due, estimate, splat(0)), due)

    def flip(self) -> None:
        """Flips the next coin. If it ends a stretch, the sum of the last d + 1 observations starts now."""
        self.flips += 1
        heads = self.coins.uniform(self.flips) < 1 / (2 * self.d + 1)
        ends = heads & (self.tails >= 2 * self.d)
        self.update_round = where(ends, self.flips, self.update_round)
        self.observed = where(ends, 0, self.observed)
        self.tails = where(heads, 0, self.tails + 1)

    def theorem(self, game: Game) -> Terms:
        """Returns the paper's Theorem 4, plus d because the paper's regret omits the last d losses."""
        assume_unscaled(self.scale)
        d, inner = self.d, self.inner
        assume(game.horizon >= 2 * d + 1, "The theorem assumes T >= 2 d_max + 1.")
        rho, factor = (1 - 1 / (2 * d + 1)) ** (2 * d) / (2 * d + 1), (2 * d + 1) / (d + 1)
        drift = 2 * d * rho * inner.stability * game.horizon
        return Terms(
            penalty=factor * inner.penalty / rho,
            variance=factor * inner.variance / rho,
            delay=factor * drift,
            other=3 * d * (1 + factor),
        )
