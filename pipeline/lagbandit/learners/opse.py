"""Optimistic-pessimistic successive elimination (Lancewicki, Segal, Koren and Mansour 2021).

It is successive elimination that counts a missing loss as 0 at the low end of an interval and as 1 at the
high end. So the delay may depend on the loss. The radius is ours.
"""

from math import inf, log

from lagbandit.compiled import Game, Guarantee, Terms, sqrt
from lagbandit.learners.elimination import Elimination
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.stochastic_bounds import QUANTILE_LEVELS, delay_quantiles


class Opse(Elimination):
    """Optimistic-pessimistic elimination: drops an arm only if no missing losses could save it."""

    def interval(self, losses: float, received: float) -> tuple[float, float]:
        pulls = self.passes
        radius = sqrt(self.width / pulls)
        return losses / pulls - radius, (losses + pulls - received) / pulls + radius

    def theorem(self, game: Game) -> Guarantee:
        """Returns sum_i gap_i (59 ln T / g^2 + (d_i(q) + d_*(q) + 2) / g + 1) + 4K / T.

        Here g = gap_i - 2(1 - q), and each arm takes its own best quantile level q of the delays.
        """
        sampling = waiting = 0.0
        for gap, own, best in delay_quantiles(game):
            margins = gap - 2 * (1 - QUANTILE_LEVELS)
            usable = (margins > 0) & (own + best < inf)
            assume(usable.any(), "Too much feedback is missing for too long: a share of half a gap, or more.")
            g, delays = margins[usable], (own + best)[usable]
            for_sampling, for_waiting = 59 * log(game.horizon) / g**2 + 2 / g + 1, delays / g
            q = (for_sampling + for_waiting).argmin()
            sampling, waiting = sampling + gap * for_sampling[q], waiting + gap * for_waiting[q]
        terms = Terms(variance=sampling, delay=waiting, other=4 * game.arms / game.horizon)
        return Guarantee(terms, "pseudo", covers=("delays_by_arm", "delays_by_loss"), orders=("ln(T)",))
