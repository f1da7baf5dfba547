"""An adversary that sees past plays."""

from collections.abc import Sequence

import numpy as np

from lagbandit.worlds.environment import Environment
from lagbandit.worlds.game import Game
from lagbandit.worlds.loss_statistics import LossStatistics
from lagbandit.worlds.losses import gap_means, listed_means


class Reactive(Environment):
    """The arm played last has loss 1. The others have their `base` losses, or else those of `gap`."""

    traits, one_seed, losses_vary = frozenset({"reactive"}), True, True

    def __init__(self, arms: int, base: Sequence[float] = (), gap: float = 0.5) -> None:
        self.base = listed_means("losses.base", base, arms, gap_means(arms, gap))

    def high_loss_shares(self, game: Game) -> np.ndarray:
        """Under uniform play."""
        return np.where(self.base >= 0.5, 1, 1 / game.arms)

    def statistics(self, game: Game) -> LossStatistics:
        """Of the table that uniform play provokes, on average. The range of regret is that of any play."""
        provoked = game.horizon * self.base + (game.horizon - 1) * (1 - self.base) / game.arms
        return LossStatistics(
            squares=np.full(game.horizon, float((self.base**2).sum() + 1 - self.base.min() ** 2)),
            leaders=np.array([provoked.argmin()]),
            best=np.array([provoked.min()]),
            uniform_regret=float(provoked.mean() - provoked.min()),
            least_regret=-game.horizon * float(1 - self.base.min()),
            worst_regret=game.horizon * float(1 - self.base.min()),
        )
