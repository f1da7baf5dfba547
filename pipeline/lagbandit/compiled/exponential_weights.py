"""Exponential weights: p(i) is proportional to exp(-eta * the summed estimates of arm i)."""

from lagbandit.engine.contract import Play
from lagbandit.jit.indexing import add_at, multiply_at
from lagbandit.jit.lane_tables import Lanes, Table
from lagbandit.jit.lanes import Vector, any_seed, compiled, is_scalar, minimum, splat, where
from lagbandit.jit.maths import LOG2_E, exp2
from lagbandit.jit.packing import Compiled

# The weights are computed afresh when their total falls below this. So a weight that has underflowed to 0
# is truly below 1e-288 of the total.
FLOOR = 1e-12
# In place of the total, after a seed has learned alone. `play` then sums the weights of all seeds at once.
UNSUMMED = -1.0


@compiled
def softmax(summed: Table, eta: Vector, weights: Table) -> Vector:
    """Fills `weights` in proportion to exp(-eta * summed), and returns their total."""
    rate, least, total = eta * LOG2_E, summed[0], splat(0)
    for i in range(1, len(weights)):
        least = minimum(summed[i], least)
    for i in range(len(weights)):
        weight = exp2(rate * (least - summed[i]))
        weights[i] = weight
        total += weight
    return total


class ExponentialWeights(Compiled):
    """Exponential weights with a constant rate.

    `summed` holds the summed estimates. `weights` is kept in step with it, at the cost of one exp per charge.
    """

    def __init__(self, arms: int, eta: float) -> None:
        self.eta = float(eta)
        self.summed, self.weights, self.fresh = Table(arms), Table(arms, 1.0), Table(arms)
        self._total: Vector = Lanes(arms)

    def play(self) -> Play:
        if any_seed(self._total == UNSUMMED):
            total = splat(0)
            for i in range(len(self.weights)):
                total += self.weights[i]
            self._total = where(self._total == UNSUMMED, total, self._total)
        return self.weights, self._total

    def charge(self, arm: Vector, estimate: Vector) -> None:
        """Adds `estimate`, which must be at least 0, to the arm's sum."""
        add_at(self.summed, arm, estimate)
        factor = exp2(-LOG2_E * self.eta * estimate)
        if is_scalar() and any_seed(self.weights[arm] * factor >= FLOOR):  # and so is the total
            self.weights[arm] *= factor
            self._total = UNSUMMED
            return
        self._total = total = multiply_at(self.weights, arm, factor)
        if any_seed(total < FLOOR):
            self.refresh(total < FLOOR)

    def refresh(self, stale: Vector) -> None:
        """Recomputes the weights of the `stale` seeds only, so that no seed's rounding depends on others."""
        self._total = where(stale, softmax(self.summed, self.eta, self.fresh), self._total)
        for i in range(len(self.weights)):
            self.weights[i] = where(stale, self.fresh[i], self.weights[i])

    def restart(self, eta: float) -> None:
        """Forgets all estimates, and takes a new rate."""
        self.eta, self._total = eta, len(self.weights)
        for i in range(len(self.weights)):
            self.summed[i], self.weights[i] = 0, 1
