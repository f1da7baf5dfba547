"""The wrapper for anonymous feedback (Cesa-Bianchi, Cesari, Colomboni, Gentile and Mansour 2022).

It holds one arm for a random stretch of at least 2d + 1 rounds, where d = d_max, and then gives its base the
sum of the last d + 1 observations over 2d + 1. A stretch ends at a heads that follows 2d tails, of a coin
with bias 1 / (2d + 1). It is flipped d rounds ahead, which changes nothing and saves storing observations.
This is the journal's algorithm, which replaces that of 2018.
"""

from math import log, sqrt

from lagbandit import validate
from lagbandit.compiled.exponential_weights import ExponentialWeights
from lagbandit.engine.contract import Learner, Play, Terms
from lagbandit.engine.feedback import Anonymous
from lagbandit.jit.coins import Coins
from lagbandit.jit.indexing import pick
from lagbandit.jit.lanes import Vector, any_seed, splat, where
from lagbandit.jit.table import Lanes, Table
from lagbandit.learners.parts.ftrl import Leader
from lagbandit.learners.parts.guarantees import assume, assume_unscaled
from lagbandit.worlds.game import Game


class Exp3Base(ExponentialWeights):
    def __init__(self, arms: int, horizon: int, d: int, scale: float) -> None:
        super().__init__(arms, scale * sqrt((d or 2) * log(arms) / (arms * horizon)))
        self.stability = self.eta
        self.penalty, self.variance = log(arms) / self.eta, self.eta * arms * (horizon // (2 * d + 1)) / 2

    def update(self, arm: Vector, estimate: Vector, due: Vector) -> None:
        self.charge(arm, estimate)


class TsallisBase(Leader):
    def __init__(self, arms: int, horizon: int, d: int, scale: float) -> None:
        super().__init__(arms)
        updates = max(horizon // (2 * d + 1), 1)
        self.a = sqrt(updates / 2) / scale
        self.stability = 2 * (1 + log(arms)) / self.a
        self.penalty = self.variance = sqrt(2 * arms * updates)

    def update(self, arm: Vector, estimate: Vector, due: Vector) -> None:
        self.charge(arm, estimate)
        self.solve(self.a, 0.0, due)


BASES: dict[str, type[Exp3Base | TsallisBase]] = {"exp3": Exp3Base, "tsallis": TsallisBase}


class AnonymousWrapper(Learner):
    """Holds each arm long enough that a sum of anonymous arrivals can be charged to it."""

    feedback = "anonymous"
    cost = 2.0
    results_revision = 2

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
        self.base = BASES[validate.choice("learner.regulariser", regulariser, BASES)](
            arms, horizon, max_delay, self.scale
        )
        self.weights, self.flips = Table(arms), 0
        self.held: Vector = Lanes(-1)  # the arm, or -1 when one is to be drawn
        self.tails: Vector = Lanes()
        self.update_round: Vector = Lanes()
        self.observed: Vector = Lanes()

    def act(self, t: int) -> Play:
        (weights, total), drawing = self.base.play(), self.held < 0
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
            weights, total = self.base.play()
            estimate = self.observed / (2 * self.d + 1) / (pick(weights, feedback.arm) / total)
            self.base.update(feedback.arm, where(due, estimate, splat(0)), due)

    def flip(self) -> None:
        self.flips += 1
        heads = self.coins.uniform(self.flips) < 1 / (2 * self.d + 1)
        ends = heads & (self.tails >= 2 * self.d)
        self.update_round, self.observed = (
            where(ends, self.flips, self.update_round),
            where(ends, 0, self.observed),
        )
        self.tails = where(heads, 0, self.tails + 1)

    def theorem(self, game: Game) -> Terms:
        """The paper's Theorem 4, plus d, because its regret leaves the last d rounds unpaid."""
        assume_unscaled(self.scale)
        d, base = self.d, self.base
        assume(game.horizon >= 2 * d + 1, "The theorem assumes T >= 2 d_max + 1.")
        rho, factor = (1 - 1 / (2 * d + 1)) ** (2 * d) / (2 * d + 1), (2 * d + 1) / (d + 1)
        drift = 2 * d * rho * base.stability * game.horizon
        return Terms(
            penalty=factor * base.penalty / rho,
            variance=factor * base.variance / rho,
            delay=factor * drift,
            other=3 * d * (1 + factor),
        )
