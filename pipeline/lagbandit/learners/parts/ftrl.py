"""Follow the regularised leader, with Tsallis entropy and negative entropy together."""

import math

from lagbandit.compiled import (
    Compiled,
    Lanes,
    Play,
    Table,
    Vector,
    add_at,
    any_seed,
    maximum,
    minimum,
    splat,
    sqrt,
    where,
)
from lagbandit.jit.lanes import fma
from lagbandit.jit.maths import quick_log

SETTLED = 1e-5  # Newton's method squares the error, so a relative step this small leaves about 1e-10
NEAR = 4e-4  # after a step this small, short series give x and ln r about as well
MOST_STEPS = 200


class FtrlSolver(Compiled):
    """Finds the x in the simplex that minimises <x, summed> - 2a sum sqrt(x_i) + b sum x_i ln x_i.

    With r_i = 1 / sqrt(x_i), it solves a r_i + 2b ln r_i = summed_i + mu and (sum r_i^-2)^(-1/2) = 1.
    Both are concave and close to linear, so Newton's method on r and mu together converges from any start.
    A step multiplies r_i by 1 + offset_i + slope_i mu. Its divisions set the speed, so it starts from a guess
    that needs none for each arm, after which one step is usually enough.
    """

    def __init__(self, arms: int) -> None:
        self.summed, self.x = Table(arms), Table(arms, 1 / arms)
        self.r, self.log_r = Table(arms, math.sqrt(arms)), Table(arms, math.log(arms) / 2)
        self.offset, self.slope = Table(arms), Table(arms, 1.0)
        self.total: Vector = Lanes(self.x.values[:, 0].cumsum()[-1])

    def play(self) -> Play:
        return self.x, self.total

    def charge(self, arm: Vector, estimate: Vector) -> None:
        add_at(self.summed, arm, estimate)

    def solve(self, a: float, b: Vector, moving: Vector) -> None:
        """Solves for the seeds that are `moving`. Each seed stops by itself, independently of the others."""
        least = self.summed[0]
        for i in range(1, len(self.r)):
            least = minimum(self.summed[i], least)
        self.guess(a, b, least, moving)
        far = moving
        for _ in range(MOST_STEPS):
            if any_seed(far):
                self.evaluate(a, b, far)
            change = self.step(a, b, least, moving)
            moving, far = change > SETTLED, change > NEAR
            if not any_seed(moving):
                return
        raise ArithmeticError("the FTRL solver did not converge")

    def guess(self, a: float, b: Vector, least: Vector, moving: Vector) -> None:
        """Takes a short first step with the last solution's slopes, corrected for the curvature of ln."""
        mu = self.balance(a, b, least, splat(0))
        for i in range(len(self.r)):
            change = minimum(maximum(fma(self.slope[i], mu, self.offset[i]), -0.5), 0.5)
            self.move(i, where(moving, fma(b * self.slope[i] * change, change, change), 0))

    def evaluate(self, a: float, b: Vector, moving: Vector) -> None:
        """Recomputes x, ln r and the slopes from r."""
        total = splat(0)
        for i in range(len(self.r)):
            r = self.r[i]
            self.log_r[i] = where(moving, quick_log(r), self.log_r[i])
            square, derivative = r * r, fma(a, r, 2 * b)
            inverse = 1 / (square * derivative)
            self.x[i] = x = where(moving, inverse * derivative, self.x[i])
            self.slope[i] = where(moving, inverse * square, self.slope[i])
            total += x
        self.total = total

    def step(self, a: float, b: Vector, least: Vector, moving: Vector) -> Vector:
        """Takes a Newton step, and returns the largest relative change in r.

        It updates x and ln r by short series, which are accurate if that change is at most `NEAR`.
        """
        mu = self.balance(a, b, least, self.total * (sqrt(self.total) - 1))
        largest = total = splat(0)
        for i in range(len(self.r)):
            change = where(moving, fma(self.slope[i], mu, self.offset[i]), 0)
            self.move(i, maximum(change, -0.5))  # a longer fall overshoots, and can start a cycle
            self.log_r[i] = fma(fma(-0.5, change, 1), change, self.log_r[i])
            self.x[i] = x = self.x[i] * fma(fma(fma(-4, change, 3), change, -2), change, 1)
            largest, total = maximum(abs(change), largest), total + x
        self.total = total
        return largest

    def balance(self, a: float, b: Vector, least: Vector, excess: Vector) -> Vector:
        """Fills in the offsets, and returns the mu at which the changes, weighted by x, sum to `excess`."""
        weighted_offset = weighted_slope = splat(0)
        for i in range(len(self.r)):
            residual = fma(-2 * b, self.log_r[i], fma(-a, self.r[i], self.summed[i] - least))
            self.offset[i] = offset = self.slope[i] * residual
            weighted_offset = fma(self.x[i], offset, weighted_offset)
            weighted_slope = fma(self.x[i], self.slope[i], weighted_slope)
        return (excess - weighted_offset) / weighted_slope

    def move(self, i: int, change: Vector) -> None:
        self.r[i] = maximum(fma(self.r[i], change, self.r[i]), 1)
