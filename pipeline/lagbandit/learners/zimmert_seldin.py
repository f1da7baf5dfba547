"""FTRL with a Tsallis and an entropy term (Zimmert and Seldin 2020). It needs nothing in advance.

The Tsallis term has weight a_t = sqrt(t), and the entropy term a weight b_t that grows with the outstanding
feedback summed so far. With skipping, a round that has waited too long leaves the count, but its feedback is
still used when it comes.
"""

from math import log, sqrt

import numpy as np

from lagbandit import validate
from lagbandit.engine.contract import Guarantee, Learner, Play, Terms
from lagbandit.engine.feedback import Stamped
from lagbandit.jit.lanes import splat
from lagbandit.learners.parts.backlog import Backlog, Replay, SkippingBacklog, skipping_guarantee
from lagbandit.learners.parts.ftrl import Leader
from lagbandit.learners.parts.gaps import has_one_best_mean, positive_gaps
from lagbandit.learners.parts.guarantees import assume_unscaled, ftrl_master_bound
from lagbandit.worlds.game import Game


class ZimmertSeldin(Learner):
    """FTRL whose regret has the optimal order, sqrt(KT) + sqrt(D ln K)."""

    cost = 6.0
    results_revision = 2
    counter, factor = Backlog, 2  # b_t^2 = factor * the count / ln K

    def __init__(self, arms: int, scale: float = 1.0) -> None:
        self.scale = validate.positive("learner.scale", scale)
        self.backlog, self.leader = self.counter(arms), Leader(arms)
        self.per_count = self.factor / log(arms)

    def reserve(self, t: int, rounds: int) -> None:
        self.backlog.reserve(t, rounds)

    def act(self, t: int) -> Play:
        self.backlog.begin(t)
        self.skipped = self.backlog.skipped
        a, b = sqrt(t) / self.scale, sqrt(self.per_count * self.backlog.total) / self.scale
        self.leader.solve(a, b, splat(0) == 0)
        return self.leader.play()

    def learn(self, t: int, feedback: Stamped) -> None:
        self.backlog.arrive(feedback.round)
        self.leader.charge(feedback.arm, feedback.loss / feedback.probability)

    def theorem(self, game: Game) -> Guarantee:
        assume_unscaled(self.scale)
        if game.total_delay == 0 and has_one_best_mean(game):
            return self.bound_after(game, game.horizon)
        return self.adversarial(game)

    def adversarial(self, game: Game) -> Guarantee:
        delay = sqrt(8 * game.total_delay * log(game.arms))
        return Guarantee(Terms(variance=4 * sqrt(game.arms * game.horizon), delay=delay), orders=("rate",))

    def bound_after(self, game: Game, rounds: float) -> Guarantee:
        """With no delay it is Tsallis-INF, which has a logarithmic bound too (Zimmert and Seldin 2021)."""
        assume_unscaled(self.scale)
        if not has_one_best_mean(game):
            return Guarantee(Terms(variance=4 * sqrt(game.arms * rounds)))
        gaps = positive_gaps(game)
        other = 4 * log(rounds) + 1 / gaps.min() + 1.5 * sqrt(game.arms) + 8
        terms = Terms(variance=np.sum((4 * log(rounds) + 12) / gaps), other=other)
        return Guarantee(terms, "pseudo", orders=("ln(T)",))

    def sharp(self, game: Game) -> Terms:
        replay = Replay(self.backlog, game)
        a, b = np.sqrt(np.arange(1, game.horizon + 1)), np.sqrt(self.per_count * replay.totals)
        return ftrl_master_bound(game, a / self.scale, b / self.scale, replay.kept)


class ZimmertSeldinSkipping(ZimmertSeldin):
    """Zimmert and Seldin's FTRL, no longer counting feedback that takes too long."""

    counter, factor = SkippingBacklog, 1

    def adversarial(self, game: Game) -> Guarantee:
        return skipping_guarantee(game, 4 * sqrt(game.arms * game.horizon))
