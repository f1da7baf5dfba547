"""ODAAF (Pike-Burke, Agrawal, Szepesvari and Grunewalder 2018), for aggregated anonymous feedback.

It knows T and the mean delay. In phase m it plays each surviving arm in one stretch, up to n_m pulls in all,
and charges the arm with whatever arrives meanwhile. It then eliminates arms at the tolerance 2^(1 - m), and
plays the leader for one more stretch, which the paper calls the bridge and whose arrivals it ignores. The
choice of the leader, the floor on z_m and the bound are ours.
"""

from math import ceil, exp, floor, inf, log, log2, sqrt

import numpy as np

from lagbandit.compiled import Anonymous, Game, Guarantee, Law, Learner, Play, Terms, validate
from lagbandit.learners.parts.assumptions import assume
from lagbandit.learners.parts.one_arm_plays import OneArm, Survivors
from lagbandit.learners.parts.stochastic_bounds import positive_gaps


def mean_of(law: Law, horizon: int) -> float:
    """Returns the mean delay or, where that is infinite, the mean of the delay cut to T."""
    return law.mean if law.mean < inf else float(np.sum(1 - law.cdf(np.arange(horizon))))


class Odaaf(Learner):
    """ODAAF: drops worse arms in long phases, for feedback that is only the sum of the losses that arrive."""

    feedback = "anonymous"
    one_seed = True
    assumes_fixed_means = True

    def __init__(self, arms: int, horizon: int, delay_law: Law, mean_delay: float | None = None) -> None:
        assumed = mean_of(delay_law, horizon) if mean_delay is None else mean_delay
        self.mean_delay = validate.number("learner.mean_delay", assumed)
        self.horizon, quotas = horizon, [0.0]
        while quotas[-1] < horizon:
            quotas.append(self.quota(len(quotas)))
        self.quotas, self.sums = np.array(quotas), np.zeros(arms)
        self.survivors, self.choice = Survivors(arms), OneArm(arms)
        self.phase, self.tolerance, self.arm, self.played = 1, 1.0, 0, 0
        self.place = 0  # among the survivors; past the last is the bridge

    def level(self, m: int) -> float:
        """Returns z_m = ln(T tolerance^2), but at least 1."""
        return max(1, log(self.horizon * 4.0 ** (1 - m)))

    def quota(self, m: int) -> float:
        """Returns n_m, the pulls of each surviving arm by the end of phase m."""
        z, tolerance = self.level(m), 2.0 ** (1 - m)
        root = sqrt(2 * z) + sqrt(2 * z + 8 / 3 * tolerance * z + 6 * tolerance * m * self.mean_delay)
        return float(ceil(root**2 / tolerance**2))

    def act(self, t: int) -> Play:
        if self.played == self.quotas[self.phase] - self.quotas[self.phase - 1]:
            self.next_stretch()
        self.played += 1
        return self.choice.play(self.arm)

    def next_stretch(self) -> None:
        """Moves on to the next surviving arm, to the bridge, or to the next phase."""
        survivors = self.survivors
        self.place, self.played = self.place + 1, 0
        if self.place > survivors.count:
            self.phase, self.tolerance, self.place = self.phase + 1, self.tolerance / 2, 0
        if self.place < survivors.count:
            self.arm = survivors.arms[self.place]
        else:
            self.arm = survivors.least(self.sums)
            survivors.eliminate_above(
                self.sums, self.sums[self.arm] + self.quotas[self.phase] * self.tolerance
            )
            self.place = survivors.count

    def learn(self, t: int, feedback: Anonymous) -> None:
        if self.place < self.survivors.count:
            self.sums[self.arm] += feedback.total

    def theorem(self, game: Game) -> Guarantee:
        """Returns sum_i gap_i (n_m + n_(m-1)), plus the cost of the event that an interval fails.

        For each arm, m is the first phase whose tolerance is below gap_i / 2.
        """
        gaps = positive_gaps(game)
        phases = [floor(log2(4 / gap)) + 1 for gap in gaps]
        pulls = np.array([self.quota(m) + self.quota(m - 1) for m in phases])
        ending = [m for m in range(1, max(phases, default=0) + 1) if self.quota(m) <= game.horizon]
        failure = 2 * game.arms * sum(exp(-4 * self.level(m)) for m in ending) + self.overflow(game)
        return Guarantee(
            Terms(variance=gaps @ pulls, other=failure * game.horizon * gaps.max(initial=0)), "pseudo"
        )

    def overflow(self, game: Game) -> float:
        """Returns a bound on the probability that more than 3 mean_delay rounds are ever outstanding."""
        law, most = game.delay_laws[0], 3 * self.mean_delay
        if not game.iid_delays or law.longest <= most:
            assume(game.outstanding.max() <= most, "More than 3 mean_delay rounds are outstanding at once.")
            return 0.0
        assume(mean_of(law, game.horizon) <= self.mean_delay, "The mean delay is above mean_delay.")
        return game.horizon * exp(-(3 * log(3) - 2) * self.mean_delay)

    def tuning(self) -> dict[str, float]:
        return {"mean_delay": self.mean_delay}
