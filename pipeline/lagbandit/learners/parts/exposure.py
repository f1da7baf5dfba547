"""How many of an arm's conversions could have been reported by now, were every pull to convert.

An arm's exposure is the sum over its pulls s of F(min(m, t - 1 - s)), for the delays' CDF F and the window m.
"""

import numpy as np

from lagbandit.compiled import Compiled, Lanes, Law, Table, Vector, add_at, splat, where
from lagbandit.jit.lanes import floor, fma
from lagbandit.jit.one_lane import one_lane
from lagbandit.jit.widths import width

UNIT = 2.0**-32  # exposures are multiples of this, so that rounding breaks no tie between arms
TINY = 1e-200  # is added so that a sum that decays never becomes a denormal number, which is slow


class Exposure(Compiled):
    """The exposures under any law. A round costs a step for each change of arm among the recent pulls.

    A pull is recent while F still rises at its age. `missing` is what each arm's recent pulls have yet to
    add. Each seed keeps its recent pulls as stretches of one arm, in a circular queue from `first` to `stop`.
    """

    def __init__(self, arms: int, rising: np.ndarray, final: float) -> None:
        """`rising` is F at the recent ages, and `final` is F(m)."""
        self.final, self.recent, self.lanes = final, len(rising), width()
        self.missing_below = np.append(0, (final - rising).cumsum())  # of one pull at each lower age
        self.pulls, self.missing = Table(arms), Table(arms)
        self.arms, self.starts = Table(0), Table(0)  # by stretch
        self.last_row = (1 << (self.recent + 2).bit_length()) - 1  # of the queue
        self.first: Vector = Lanes()
        self.stop: Vector = Lanes()
        self.latest_arm: Vector = Lanes(-1)

    def reserve(self, rounds: int) -> None:
        rows = min(int(self.stop.values.max()) + rounds, self.last_row) + 1
        self.arms, self.starts = self.arms.grown(rows), self.starts.grown(rows)

    def of(self, arm: int) -> Vector:
        """Returns an arm's exposure."""
        return fma(self.final, self.pulls[arm], -self.missing[arm])

    def pull(self, t: int, arm: Vector) -> None:
        """Notes the pull of round t, and brings the exposures up to the next round."""
        add_at(self.pulls, arm, 1.0)
        self.stop += arm != self.latest_arm
        self.latest_arm = arm
        for lane in range(self.lanes):
            one_lane(self, lane).extend_queue(t)
        self.update(t)

    def extend_queue(self, t: int) -> None:
        """Adds one seed's latest pull, and drops any stretch that ended before round t - `recent`."""
        self.arms[int(self.stop - 1) & self.last_row] = self.latest_arm
        self.starts[int(self.stop) & self.last_row] = t  # of the stretch to come, counted from 0
        self.first += self.starts[int(self.first + 1) & self.last_row] < t - self.recent

    def update(self, t: int) -> None:
        for arm in range(len(self.missing)):
            self.missing[arm] = 0
        for lane in range(self.lanes):
            one_lane(self, lane).sum_stretches(t)

    def sum_stretches(self, t: int) -> None:
        younger = 0.0  # what is missing from all the later stretches
        for stretch in range(int(self.stop) - 1, int(self.first) - 1, -1):
            row = stretch & self.last_row
            so_far = self.missing_below[np.uint64(min(t - int(self.starts[row]), self.recent))]
            self.missing[int(self.arms[row])] += so_far - younger
            younger = so_far


class GeometricExposure(Exposure):
    """The exposures under a law with 1 - F(x) = the sum of some terms w q^x. The window adds no cost.

    For each arm and term, `sums` has w q^age summed over the recent pulls, and a round multiplies it by q.
    """

    def __init__(self, arms: int, rising: np.ndarray, final: float, terms: list[tuple[float, float]]) -> None:
        super().__init__(arms, rising, final)
        self.weights, self.ratios = (np.array(column) for column in zip(*terms, strict=True))
        self.final_weights = np.array([weight * ratio**self.recent for weight, ratio in terms])
        self.sums, self.recent_pulls = Table(arms * len(terms)), Table(arms)

    def update(self, t: int) -> None:
        """Ages the sums by a round. The latest pull enters them, and the pull that is now old leaves."""
        size, terms = self.last_row + 1, len(self.ratios)
        first_row = self.first - size * floor(self.first / size)  # lanes have no %
        old_arm = self.arms[first_row] if t > self.recent else splat(-1)
        for arm in range(len(self.missing)):
            enters, leaves = where(self.latest_arm == arm, 1, 0), where(old_arm == arm, 1, 0)
            self.recent_pulls[arm] += enters - leaves
            total = self.recent_pulls[arm] * (self.final - 1)  # F(m) - F(x) is (1 - F(x)) + F(m) - 1
            for j in range(terms):
                change = fma(enters + TINY, self.weights[j], -leaves * self.final_weights[j])
                self.sums[arm * terms + j] = summed = fma(self.sums[arm * terms + j], self.ratios[j], change)
                total += summed
            self.missing[arm] = UNIT * floor(total / UNIT + 0.5)


def exposure_under(law: Law, cdf: np.ndarray, arms: int) -> Exposure:
    """Returns the kind of exposure that has fewer steps in a round, at worst. `cdf` holds F(0) to F(m)."""
    rounded = UNIT * np.rint(cdf / UNIT)
    rising, final = rounded[rounded < rounded[-1]], float(rounded[-1])
    terms = law.geometric_terms(len(rising))
    if terms and arms * len(terms) < len(rising):
        return GeometricExposure(arms, rising, final, terms)
    return Exposure(arms, rising, final)
