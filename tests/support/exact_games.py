"""Tiny games of Delayed Exp3 whose distribution of regret is known exactly, by enumerating every play."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat

import numpy as np


@dataclass(frozen=True)
class Game:
    losses: np.ndarray
    delays: np.ndarray
    eta: float
    regrets: np.ndarray  # of each sequence of plays
    chances: np.ndarray
    realised: np.ndarray | None = None  # of each sequence, by the losses of the arms that it drew

    @cached_property
    def truth(self):
        return float(self.chances @ self.regrets)

    @cached_property
    def deviation(self):
        return float(self.chances @ (self.regrets - self.truth) ** 2) ** 0.5

    @cached_property
    def skew(self):
        return float(self.chances @ (self.regrets - self.truth) ** 3) / self.deviation**3

    @cached_property
    def facts(self):
        best = self.losses.sum(axis=0).min()
        horizon, arms = self.losses.shape
        worst = self.losses.max(axis=1).sum() - best
        least = self.losses.min(axis=1).sum() - best
        return {"arms": arms, "horizon": horizon, "least_regret": least, "worst_regret": worst}

    @cached_property
    def tail(self):
        """The level that realised regret exceeds with the chance nearest to 5%, and that chance."""
        levels, places = np.unique(self.realised.round(6), return_inverse=True)
        above = 1 - np.bincount(places, self.chances).cumsum()
        level = levels[np.abs(above - 0.05).argmin()] + 6e-7
        return level, float(self.chances[self.realised > level].sum())

    def sequences(self, rng, seeds):
        cumulative = self.chances.cumsum()
        return np.searchsorted(cumulative, rng.random(seeds) * cumulative[-1])

    def sample(self, rng, seeds):
        return self.regrets[self.sequences(rng, seeds)]


def enumerate_game(losses, delays, eta):
    """Returns the game with the regret and probability of every sequence of plays."""
    horizon, arms = losses.shape
    plays = np.indices([arms] * horizon).reshape(horizon, -1)
    paths = np.arange(plays.shape[1])
    estimates, paid, played = np.zeros((arms, len(paths))), np.zeros(len(paths)), np.empty(plays.shape)
    for t in range(horizon):
        weights = np.exp(-eta * (estimates - estimates.min(axis=0)))
        p = weights / weights.sum(axis=0)
        paid += losses[t] @ p
        played[t] = p[plays[t], paths]
        for s in np.flatnonzero(np.arange(horizon) + delays == t):
            estimates[plays[s], paths] += losses[s, plays[s]] / np.maximum(played[s], 1e-100)
    best, drawn = losses.sum(axis=0).min(), np.take_along_axis(losses, plays, axis=1).sum(axis=0)
    return Game(losses, delays, eta, paid - best, played.prod(axis=0), drawn - best)


def random_game(rng):
    """Returns a game of two or three arms with short delays, and a learning rate from 0.1 to 3."""
    arms = int(rng.integers(2, 4))
    horizon = int(rng.integers(7, 12) if arms == 2 else rng.integers(5, 8))
    means = np.where(np.arange(arms) == 0, -1, 1) * rng.uniform(0.1, 0.45) + 0.5
    draws = rng.random((horizon, arms))
    losses = [np.tile(means, (horizon, 1)), 1.0 * (draws < means), draws][rng.integers(3)]
    delays = rng.integers(0, rng.integers(1, 4), horizon)
    return enumerate_game(losses, delays, float(np.exp(rng.uniform(np.log(0.1), np.log(3)))))


def trap_game(rng):
    """Returns a skewed game: now and then the good arm loses early, and a high rate never lets it recover."""
    horizon = int(rng.integers(10, 13))
    losses = np.tile([rng.uniform(0, 0.25), rng.uniform(0.7, 1)], (horizon, 1))
    if rng.random() < 0.5:
        losses[:, 0] = rng.random(horizon) < losses[:, 0]
    return enumerate_game(losses, rng.integers(0, rng.integers(1, 3), horizon), rng.uniform(0.7, 3))


def tiny_games(plain, skewed, seed=0):
    """Returns `plain` games whose regret varies between seeds, then `skewed` ones with skewness over 1.5."""
    rng = np.random.default_rng(seed)
    varied = (game for game in map(random_game, repeat(rng)) if np.ptp(game.regrets) > 1e-6)
    traps = (game for game in map(trap_game, repeat(rng)) if game.skew > 1.5)
    return [*islice(varied, plain), *islice(traps, skewed)]
