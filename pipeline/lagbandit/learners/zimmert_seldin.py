"""FTRL with a Tsallis and an entropy term (Zimmert and Seldin 2020). It needs nothing in advance.

The Tsallis term has weight a_t = sqrt(t), and the entropy term a weight b_t that grows with the outstanding
feedback summed so far. With skipping, a round that has waited too long leaves the count, but its feedback is
still used when it comes.
"""

from math import log, sqrt

import numpy as np

from lagbandit.compiled import Game, Guarantee, Learner, Play, Stamped, Terms, splat, validate
from lagbandit.learners.parts.assumptions import assume_unscaled
from lagbandit.learners.parts.backlog import Backlog, LaneBacklog, SkippingBacklog, skipping_guarantee
from lagbandit.learners.parts.ftrl import FtrlSolver
from lagbandit.learners.parts.master_theorems import ftrl_master_bound
from lagbandit.learners.parts.stochastic_bounds import has_one_best_mean, positive_gaps


class ZimmertSeldin(Learner):
    """Like Exp3 with Tsallis entropy added to its regulariser, which removes the ln K from sqrt(KT ln K)."""

    cost = 6.0
    results_revision = 2
    backlog_class: type[Backlog] = LaneBacklog
    factor = 2  # b_t^2 = factor * the count / ln K
    rate_parameter = "scale"

    def __init__(self, arms: int, scale: float = 1.0) -> None:
        self.scale = validate.positive("learner.scale", scale)
        self.backlog, self.leader = self.backlog_class(arms), FtrlSolver(arms)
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
        """Returns the bound for any losses: 4 sqrt(KT) + sqrt(8 D ln K)."""
        delay = sqrt(8 * game.total_delay * log(game.arms))
        return Guarantee(Terms(variance=4 * sqrt(game.arms * game.horizon), delay=delay), orders=("rate",))

    def bound_after(self, game: Game, rounds: float) -> Guarantee:
        """Returns the bound of Tsallis-INF (Zimmert and Seldin 2021), which it equals with no delay."""
        assume_unscaled(self.scale)
        if not has_one_best_mean(game):
            return Guarantee(Terms(variance=4 * sqrt(game.arms * rounds)))
        gaps = positive_gaps(game)
        other = 4 * log(rounds) + 1 / gaps.min() + 1.5 * sqrt(game.arms) + 8
        terms = Terms(variance=np.sum((4 * log(rounds) + 12) / gaps), other=other)
        return Guarantee(terms, "pseudo", orders=("ln(T)",))

    def sharp(self, game: Game) -> Terms:
        totals, kept = self.backlog.replay(game)
        a, b = np.sqrt(np.arange(1, game.horizon + 1)), np.sqrt(self.per_count * totals)
        return ftrl_master_bound(game, a / self.scale, b / self.scale, kept)


class ZimmertSeldinSkipping(ZimmertSeldin):
    """Zimmert and Seldin's learner, whose learning rate stops counting feedback that takes too long."""

    backlog_class = SkippingBacklog
    factor = 1

    def adversarial(self, game: Game) -> Guarantee:
        return skipping_guarantee(game, 4 * sqrt(game.arms * game.horizon))
