"""Worlds in which every seed draws its own losses, independently in each round. Regret is pseudo-regret."""

from collections.abc import Sequence

import numpy as np

from lagbandit import validate
from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.laws import ArmLaws, Empirical
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.losses import gap_means, listed_means


class Stochastic(Environment):
    measure, own_draws = "pseudo", True
    means: np.ndarray

    def expected_square(self) -> float:
        """E ||l_t||^2. A loss of 0 or 1 is its own square."""
        return float(self.means.sum())

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return self.means

    def statistics(self, game: Game) -> LossStatistics:
        gaps = self.means - self.means.min()
        return LossStatistics(
            squares=np.full(game.horizon, self.expected_square()),
            leaders=np.full(len(game.checkpoints), self.means.argmin()),
            best=game.checkpoints * self.means.min(),
            uniform_regret=game.horizon * float(gaps.mean()),
            least_regret=0.0,
            worst_regret=game.horizon * float(gaps.max()),
        )


class Iid(Stochastic):
    """0/1 losses that each seed draws for itself, with these means, or else the means of `bernoulli`."""

    def __init__(self, arms: int, means: Sequence[float] = (), gap: float = 0.5) -> None:
        self.means = listed_means("losses.means", means, arms, gap_means(arms, gap))


class RandomMeans(Stochastic):
    """Like `iid`, with means that each instance draws uniformly from `low` to `high`."""

    def __init__(self, arms: int, rng: np.random.Generator, low: float = 0.0, high: float = 1.0) -> None:
        low = validate.number("losses.low", low, 0, 1)
        self.means = rng.uniform(low, validate.number("losses.high", high, low, 1), arms)


class Conversions(Stochastic):
    """Each arm converts at its rate. Only conversions are reported, and only those within the window."""

    traits = frozenset({"conversions"})

    def __init__(self, arms: int, rates: Sequence[float] = (), window: int | None = None) -> None:
        self.means = 1 - listed_means("losses.rates", rates, arms, np.where(np.arange(arms), 0.05, 0.1))
        self.window = None if window is None else validate.count("losses.window", window)


class Resampled(Stochastic):
    """Playing an arm draws one of its rows of a log.

    The fields of `plays` are `arm`, then `loss` or `converted`, and `delay` if the log has delays.
    """

    one_seed = True

    def __init__(self, plays: np.ndarray) -> None:
        plays, fields = plays[np.argsort(plays["arm"], kind="stable")], plays.dtype.names or ()
        counts = np.bincount(plays["arm"])
        self.traits = frozenset({"conversions"} if "converted" in fields else ())
        self.starts = np.append(0, counts.cumsum())
        self.losses = 1.0 - plays["converted"] if "converted" in fields else plays["loss"].copy()
        self.means = np.add.reduceat(self.losses, self.starts[:-1]) / counts
        self.sets_delays = "delay" in fields
        self.delays = plays["delay"].copy() if self.sets_delays else np.zeros(len(plays), np.int64)

    def expected_square(self) -> float:
        return float((np.add.reduceat(self.losses**2, self.starts[:-1]) / np.diff(self.starts)).sum())

    def high_loss_shares(self, game: Game) -> np.ndarray:
        return np.add.reduceat((self.losses >= 0.5).astype(float), self.starts[:-1]) / np.diff(self.starts)

    def laws(self) -> ArmLaws:
        """Each arm's delays. Those of a log of conversions are the delays of its conversions."""
        by_arm = np.split(self.delays, self.starts[1:-1])
        if "conversions" in self.traits:
            converted = np.split(self.losses < 1, self.starts[1:-1])
            by_arm = [own[kept] if kept.any() else own for own, kept in zip(by_arm, converted, strict=True)]
        laws = tuple(map(Empirical, by_arm))
        return ArmLaws(laws, laws)
