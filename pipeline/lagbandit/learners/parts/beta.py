"""Draws from a Beta distribution, as G / (G + H) for two Gamma variables (Marsaglia and Tsang 2000).

With d = a - 1/3, a normal x and y = x / sqrt(9d), the candidate for Gamma(a) is d (1 + y)^3. It is accepted
with probability exp(x^2 / 2 + d (1 - (1 + y)^3 + 3 ln(1 + y))), which is about 1 - 1 / (36d). So all the
lanes are nearly always accepted at once.
"""

from math import factorial, pi, prod

from lagbandit.compiled import Coins, Vector, any_seed, compiled, exp, log, minimum, splat, sqrt, where
from lagbandit.jit.lanes import fma
from lagbandit.jit.maths import quick_log

COINS_PER_DRAW = 1024  # three for each attempt, of which at most a tenth fail
# The Taylor series of sin(pi x) / x and of cos(pi x) in x^2, from the highest power. For |x| <= 1/2.
# They use no `**`, whose last bit depends on the system.
SINE = tuple((-1) ** n * prod([pi] * (2 * n + 1)) / factorial(2 * n + 1) for n in reversed(range(10)))
COSINE = tuple((-1) ** n * prod([pi] * 2 * n) / factorial(2 * n) for n in reversed(range(10)))


@compiled
def on_circle(uniform: Vector) -> tuple[Vector, Vector]:
    """Returns the cosine and the sine of the angle 2 pi (uniform - 1/2), from those of half that angle."""
    x = uniform - 0.5
    square, sine, cosine = x * x, splat(SINE[0]), splat(COSINE[0])
    for n in range(1, len(SINE)):
        sine, cosine = fma(sine, square, SINE[n]), fma(cosine, square, COSINE[n])
    sine *= x
    return cosine * cosine - sine * sine, 2 * sine * cosine


@compiled
def log_acceptance(d: Vector, y: Vector) -> Vector:
    """Returns the log of a candidate's probability of being accepted, for y > -1.

    It is -3d times the integral of s^3 / (1 + s) from 0 to y, and so at least -0.75 d y^4 / min(1, 1 + y).
    """
    return d * (3 * log(1 + y) - y * (3 - y * (1.5 - y)))


@compiled
def beta(rng: Coins, counter: int, a: Vector, b: Vector) -> Vector:
    """Returns each seed's draw number `counter` from Beta(a, b), for a, b >= 1."""
    d, e, coin, drawn = a - 1 / 3, b - 1 / 3, COINS_PER_DRAW * counter, splat(-1)
    while any_seed(drawn < 0):
        # Two normals are a random radius and angle (Box and Muller 1958). One division scales both.
        squared_radius = -2 * quick_log(1 - rng.uniform(coin))
        (cosine, sine), scaled = on_circle(rng.uniform(coin + 1)), squared_radius / (9 * d * e)
        y, z, uniform = cosine * sqrt(scaled * e), sine * sqrt(scaled * d), rng.uniform(coin + 2)
        least = 1 + minimum(minimum(y, z), 0)
        g, h = d * (1 + y) * (1 + y) * (1 + y), e * (1 + z) * (1 + z) * (1 + z)
        candidate, bound = g / (g + h), 0.75 * (d * (y * y) * (y * y) + e * (z * z) * (z * z))
        drawn = where(drawn < 0, where((1 - uniform) * least > bound, candidate, -1), drawn)
        if not any_seed(drawn < 0):  # the bound has settled it, with no logarithm
            return drawn
        probability = where(least > 0, exp(log_acceptance(d, y) + log_acceptance(e, z)), 0)
        drawn = where(drawn < 0, where(uniform < probability, candidate, -1), drawn)
        coin += 3
    return drawn
