"""Probability distributions of a delay: on 0, 1, 2, ... and infinity, for feedback that never comes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, exp, expm1, fsum, inf, log1p, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lagbandit import limits

LONGEST = 10**15  # far past any horizon, and still exact as a float
CDF_PART = 8192


class Law:
    """The distribution of one delay."""

    @property
    def mean(self) -> float:
        raise NotImplementedError

    @property
    def longest(self) -> float:
        return inf

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        raise NotImplementedError

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        """The CDF at whole numbers that are 0 or more."""
        raise NotImplementedError

    def geometric_terms(self, longest: int) -> list[tuple[float, float]] | None:
        """Pairs (w, q) with P(delay > x) = the sum of w q^x for x up to `longest`, if the law has such."""
        return None

    def cdf(self, delays: ArrayLike) -> Any:
        """The probability of a delay of at most this."""
        whole = np.floor(np.asarray(delays, float))
        return np.where(whole < 0, 0.0, self.at_most(np.maximum(whole, 0)))[()]

    def cdf_below(self, stop: int) -> np.ndarray:
        """The CDF at 0, 1, ..., stop - 1. It is computed in parts, and only until it reaches 1."""
        cdf = np.ones(stop)
        for start in range(0, stop, CDF_PART):
            part = cdf[start : start + CDF_PART]
            part[:] = self.at_most(np.arange(start, start + len(part)))
            if part[-1] == 1:
                break
        return cdf

    def quantile(self, shares: ArrayLike) -> Any:
        """The least delay d with cdf(d) >= the share, or infinity if there is none."""
        wanted = np.asarray(shares, float)
        low, high = np.zeros_like(wanted), np.full_like(wanted, LONGEST + 1)
        for _ in range(LONGEST.bit_length()):
            middle = (low + high) // 2
            enough = self.at_most(middle) >= wanted - 1e-14  # so that rounding cannot miss an exact tie
            low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
        return np.where(wanted >= 1, self.longest, np.where(high > LONGEST, inf, high))[()]


@dataclass(frozen=True)
class Fixed(Law):
    """Always the same delay."""

    d: float

    @property
    def mean(self) -> float:
        return self.d

    longest = mean

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.broadcast_to(self.d, count)

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        return np.asarray(delays >= self.d, float)


@dataclass(frozen=True)
class Uniform(Law):
    """Uniform on 0 to 2d."""

    d: int

    @property
    def mean(self) -> float:
        return self.d

    @property
    def longest(self) -> float:
        return 2 * self.d

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.integers(0, 2 * self.d + 1, count)

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        return np.minimum((delays + 1) / (2 * self.d + 1), 1)


@dataclass(frozen=True)
class Geometric(Law):
    """Geometric on 0, 1, 2, ..."""

    d: float

    @property
    def mean(self) -> float:
        return self.d

    @property
    def longest(self) -> float:
        return inf if self.d else 0

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Below 1/3, `rng.geometric` gives the same numbers, but takes the logarithm for each one."""
        if (success := 1 / (1 + self.d)) >= 1 / 3:
            return rng.geometric(success, count) - 1
        delays = rng.standard_exponential(count)
        delays /= -log1p(-success)
        delays = np.ceil(delays, out=delays).astype(np.int64)
        return np.subtract(delays, 1, out=delays)

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        return -np.expm1(-(delays + 1) * (log1p(1 / self.d) if self.d else inf))

    def geometric_terms(self, longest: int) -> list[tuple[float, float]]:
        return [(self.d / (1 + self.d), self.d / (1 + self.d))]


@dataclass(frozen=True)
class Pareto(Law):
    """`least` plus a Pareto II variable, rounded down."""

    scale: float
    shape: float
    least: int = 0

    @property
    def mean(self) -> float:
        """The tail probabilities, summed for 10,000 rounds and integrated from there."""
        if not self.scale or self.shape <= 1:
            return inf if self.scale else self.least
        head = ((1 + np.arange(1, 10_001) / self.scale) ** -self.shape).sum()
        tail = self.scale / (self.shape - 1) * (1 + 10_000.5 / self.scale) ** (1 - self.shape)
        return float(self.least + head + tail)

    @property
    def longest(self) -> float:
        return inf if self.scale else self.least

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        delays = rng.pareto(self.shape, count)
        delays *= self.scale
        return np.add(np.floor(delays, out=delays), self.least, out=delays)

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        if not self.scale:
            return Fixed(self.least).at_most(delays)
        return 1 - (1 + (delays + 1 - self.least) / self.scale) ** -self.shape

    def geometric_terms(self, longest: int) -> list[tuple[float, float]] | None:
        """(1 + z)^-shape is the mean of exp(-rz) over r from Gamma(shape). The terms give it to about 1e-10.

        They are the trapezoid rule in u = ln(r / shape). Those that hardly fall by `longest` are merged.
        """
        if not self.scale or self.least > 1:
            return None
        step = 0.42 / sqrt(1 + self.shape / 4.5)
        points = np.arange(ceil(-30 / min(self.shape, sqrt(self.shape)) / step), 7 / step) * step
        densities = [exp(self.shape * (u - expm1(u))) for u in points]
        terms, constant, total = [], 0.0, fsum(densities)
        for u, density in zip(points, densities, strict=True):
            weight, rate = density / total, self.shape * exp(u) / self.scale
            if weight * min(1, rate * (longest + 1)) < 1e-11:
                constant += weight
            else:
                terms.append((weight * exp(-rate * (1 - self.least)), exp(-rate)))
        return [*terms, (constant, 1.0)]


@dataclass(frozen=True)
class Mixture(Law):
    """`rare` with the given probability, and otherwise `usual`."""

    usual: Law
    rare: Law
    probability: float

    @property
    def parts(self) -> list[tuple[Law, float]]:
        shares = (self.usual, 1 - self.probability), (self.rare, self.probability)
        return [(law, share) for law, share in shares if share]

    @property
    def mean(self) -> float:
        return sum(share * law.mean for law, share in self.parts)

    @property
    def longest(self) -> float:
        return max(law.longest for law, _ in self.parts)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        rare = rng.random(count) < self.probability
        return np.where(rare, self.rare.draw(rng, count), self.usual.draw(rng, count))

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        return np.sum([share * law.at_most(delays) for law, share in self.parts], axis=0)


class Empirical(Law):
    """Each of these delays is equally likely. Those past the longest game never arrive."""

    def __init__(self, delays: ArrayLike) -> None:
        self._given = delays

    @cached_property
    def _sorted(self) -> np.ndarray:
        delays = np.sort(np.asarray(self._given, float))
        return np.where(delays > limits.HORIZON, inf, delays)

    @property
    def mean(self) -> float:
        return float(self._sorted.mean())

    @property
    def longest(self) -> float:
        return float(self._sorted[-1])

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.choice(self._sorted, count)

    def at_most(self, delays: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._sorted, delays, "right") / len(self._sorted)


class ArmLaws(NamedTuple):
    """Each arm's law when its loss is below 1/2, and when it is not."""

    low: tuple[Law, ...]
    high: tuple[Law, ...]

    @property
    def traits(self) -> frozenset[str]:
        return frozenset({"delays_by_arm"} if self.low == self.high else {"delays_by_arm", "delays_by_loss"})

    def marginals(self, shares_high: Sequence[float]) -> list[Law]:
        cases = zip(self.low, self.high, shares_high, strict=True)
        return [low if low == high else Mixture(low, high, share) for low, high, share in cases]

    def longest_cdf(self, stop: int) -> np.ndarray:
        """The CDF of a round's longest delay, as `longest_of` draws it, at 0, 1, ..., stop - 1."""
        pairs = zip(self.low, self.high, strict=True)
        cdf = np.ones(stop)
        for law, count in Counter(law for pair in pairs for law in dict.fromkeys(pair)).items():
            cdf *= law.cdf_below(stop) ** count
        return cdf

    def longest_of(self, rng: np.random.Generator, rounds: int) -> np.ndarray:
        """Draws, for each round, the longest delay that any play could meet."""
        longest = np.zeros(rounds)
        for low, high in zip(self.low, self.high, strict=True):
            for law in dict.fromkeys((low, high)):
                np.maximum(longest, law.draw(rng, rounds), out=longest)
        return longest


def to_json(laws: Sequence[Law]) -> str:
    """Returns the laws as they are stored. Each is its class's name with its fields."""

    def described(law: Law) -> dict[str, Any]:
        if isinstance(law, Empirical):
            delays, counts = np.unique(law._sorted, return_counts=True)
            return {"law": "Empirical", "delays": delays.tolist(), "counts": counts.tolist()}
        return {"law": type(law).__name__, **vars(law)}

    return json.dumps(laws, default=described)


def from_json(text: str) -> list[Law]:
    """Reads what `to_json` wrote."""

    def law_of(fields: dict[str, Any]) -> Law:
        if (name := fields.pop("law")) == "Empirical":
            return Empirical(np.repeat(fields["delays"], fields["counts"]))
        return {kind.__name__: kind for kind in (Fixed, Uniform, Geometric, Pareto, Mixture)}[name](**fields)

    return json.loads(text, object_hook=law_of)
