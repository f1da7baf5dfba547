"""Draws from a Beta distribution, as G / (G + H) for two Gamma variables (Marsaglia and Tsang 2000).

With d = a - 1/3, a normal x and y = x / sqrt(9d), the candidate for Gamma(a) is d (1 + y)^3. It is accepted
with probability exp(x^2 / 2 + d (1 - (1 + y)^3 + 3 ln(1 + y))), which is about 1 - 1 / (36d). So all the
lanes are nearly always accepted at once.
"""

from math import factorial, pi, prod

from lagbandit.compiled import Coins, Vector, any_seed, compiled, exp, log, minimum, splat, sqrt, where
from lagbandit.jit.lanes import fma

COINS_PER_DRAW = 1024  # three for each attempt, of which at most a tenth fail
# The Taylor series of sin(pi x) / x and of cos(pi x) in x^2, from the highest power. For |x| <= 1/2.
# They use no `**`, whose last bit depends on the system.
SINE = tuple((-1) ** n * prod([pi] * (2 * n + 1)) / factorial(2 * n + 1) for n in reversed(range(10)))
COSINE = tuple((-1) ** n * prod([pi] * 2 * n) / factorial(2 * n) for n in reversed(range(10)))


@compiled
def two_normals(rng: Coins, coin: int) -> tuple[Vector, Vector]:
    """Returns two independent standard normal numbers, from two coins (Box and Muller 1958)."""
    radius, x = sqrt(-2 * log(1 - rng.uniform(coin))), rng.uniform(coin + 1) - 0.5
    square, sine, cosine = x * x, splat(0), splat(0)
    for n in range(len(SINE)):
        sine, cosine = fma(sine, square, SINE[n]), fma(cosine, square, COSINE[n])
    sine *= x
    return radius * (cosine * cosine - sine * sine), radius * (2 * sine * cosine)  # of twice the angle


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
        first, second = two_normals(rng, coin)
        y, z, uniform = first / sqrt(9 * d), second / sqrt(9 * e), rng.uniform(coin + 2)
        least = 1 + minimum(minimum(y, z), 0)
        accepted = (1 - uniform) * least > 0.75 * (d * (y * y) * (y * y) + e * (z * z) * (z * z))
        if any_seed(~accepted):  # the bound did not settle it
            probability = exp(log_acceptance(d, y) + log_acceptance(e, z))
            accepted = accepted | ((least > 0) & (uniform < probability))
        g, h = d * (1 + y) * (1 + y) * (1 + y), e * (1 + z) * (1 + z) * (1 + z)
        drawn = where((drawn < 0) & accepted, g / (g + h), drawn)
        coin += 3
    return drawn
