"""Follow the regularised leader, with Tsallis entropy and negative entropy together."""

from math import sqrt as root

from lagbandit.engine.indexing import add_at
from lagbandit.engine.lanes import Vector, any_seed, maximum, minimum, splat, sqrt, where
from lagbandit.engine.learner import Play
from lagbandit.engine.maths import log
from lagbandit.engine.state import Compiled
from lagbandit.engine.table import Lanes, Table

SETTLED = 1e-6  # Newton's method squares the error, so a relative step this small leaves about 1e-12
MOST_STEPS = 200


class Leader(Compiled):
    """The x in the simplex that minimises <x, summed> - 2a sum sqrt(x_i) + b sum x_i ln x_i.

    With r_i = 1 / sqrt(x_i), it solves a r_i + 2b ln r_i = summed_i + mu and (sum r_i^-2)^(-1/2) = 1.
    Both are concave and close to linear, so Newton's method on r and mu together, started from the last
    solution, takes two or three steps.
    """

    def __init__(self, arms: int) -> None:
        self.summed, self.r, self.x = Table(arms), Table(arms, root(arms)), Table(arms, 1 / arms)
        self.offset, self.slope = Table(arms), Table(arms)
        self.total: Vector = Lanes(sum([1 / arms] * arms))

    def play(self) -> Play:
        return self.x, self.total

    def charge(self, arm: Vector, estimate: Vector) -> None:
        add_at(self.summed, arm, estimate)

    def solve(self, a: float, b: float, moving: Vector) -> None:
        """Solve for the seeds that are `moving`. Each stops alone, so it does not depend on the others."""
        least = self.summed[0]
        for i in range(1, len(self.r)):
            least = minimum(self.summed[i], least)
        for _ in range(MOST_STEPS):
            moving = moving & (self.step(a, b, least, moving) > SETTLED)
            if not any_seed(moving):
                return
        raise ArithmeticError("the FTRL solver did not converge")

    def step(self, a: float, b: float, least: Vector, moving: Vector) -> Vector:
        """Linearise r_i as offset_i + slope_i mu, choose mu, and return the largest relative change."""
        pull = push = splat(0)
        for i in range(len(self.r)):
            r, x = self.r[i], self.x[i]
            slope = r / (a * r + 2 * b)
            offset = slope * (self.summed[i] - least + 2 * b * (1 - log(r)))
            self.offset[i], self.slope[i] = offset, slope
            pull, push = pull + x * x * r * offset, push + x * x * r * slope
        mu = (self.total * sqrt(self.total) - pull) / push
        change = total = splat(0)
        for i in range(len(self.r)):
            before = self.r[i]
            r = where(moving, maximum(self.offset[i] + self.slope[i] * mu, 1), before)
            inverse = 1 / r
            x = where(moving, inverse * inverse, self.x[i])
            self.r[i], self.x[i] = r, x
            change, total = maximum(abs(r - before) * inverse, change), total + x
        self.total = total
        return change
