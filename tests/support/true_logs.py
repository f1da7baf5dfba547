"""Made-up logs of plays whose truth is known, with the faults that real logs have."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

import lagbandit

DAYS = 28
FAULTS = ("ramp", "drift", "censoring", "slow arm", "rare arm", "equal arms")
STYLES = ("conversions", "flag and time", "every outcome")


@dataclass(frozen=True)
class TrueLog:
    """`rates` and `shares` have a row for each round and a column for each arm. Waits are in days."""

    faults: frozenset
    style: str
    rates: np.ndarray
    shares: np.ndarray
    mean_waits: np.ndarray
    seed: int

    @property
    def names(self):
        return list("ABCDE"[: self.rates.shape[1]])

    @property
    def best_arm(self):
        """The arm that is best in every round, or None. To name any other is wrong."""
        is_ahead = self.rates > np.sort(self.rates, axis=1)[:, [-2]]
        return next(
            (name for name, ahead in zip(self.names, is_ahead.all(axis=0), strict=True) if ahead), None
        )

    def draw(self, rng):
        """Returns every arm's outcome and wait in every round. The waits are log-normal."""
        waits = self.mean_waits * rng.lognormal(-0.5, 1, self.rates.shape)
        return rng.random(self.rates.shape) < self.rates, waits

    def frame(self):
        """Returns the log as it is exported. Only a censored log ends with its last action."""
        rng, rounds = np.random.default_rng([self.seed, 1]), np.arange(len(self.rates))
        arms = (rng.random((len(rounds), 1)) > self.shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        won, waits = (each[rounds, arms] for each in self.draw(rng))
        shown = DAYS * rounds / len(rounds)
        came = shown + waits < (DAYS if "censoring" in self.faults else np.inf)
        if self.style != "every outcome":
            came &= won
        start, seconds = pl.lit(datetime(2026, 3, 2)), lambda days: pl.Series((86_400 * days).astype(int))
        return pl.DataFrame({"arm": np.array(self.names)[arms], "came": came, "won": won.astype(int)}).select(
            "arm",
            shown=start + pl.duration(seconds=seconds(shown)),
            known=pl.when("came").then(start + pl.duration(seconds=seconds(shown + waits))),
            won=pl.when("came").then("won").otherwise(None if self.style == "every outcome" else 0),
        )

    def profile(self, **keys):
        """Returns what `lagbandit.profile` makes of the log."""
        columns = {"losses.arm": "arm", "losses.action": "shown", "losses.feedback": "known"}
        if self.style != "conversions":
            columns |= {"losses.outcome": "won", "losses.kind": "reward"}
        return lagbandit.profile(losses=self.frame(), params=columns, cluster="inline", **keys)

    def regrets(self, learner, settings, draws=12):
        """Returns a learner's mean regret, and that of uniform play, on each of some draws of the truth."""
        rng, found = np.random.default_rng([self.seed, 2]), []
        for draw in range(draws):
            won, waits = self.draw(rng)
            losses, delays = 1.0 - won, np.floor(waits * len(won) / DAYS)
            own = lagbandit.simulate(learner, losses, delays, seeds=4, seed=draw, **settings)["regret"].mean()
            found.append((own, losses.mean(axis=1).sum() - losses.sum(axis=0).min()))
        return np.array(found).T


def true_log(seed):
    """Returns a log. One in four is clean, with a clear gap. The others have one to three faults."""
    rng = np.random.default_rng([seed, 0])
    faults = frozenset(rng.choice(FAULTS, rng.integers(1, 4), replace=False).tolist() if seed % 4 else ())
    arms, rounds = rng.integers(2, 5), rng.integers(2000, 5000)
    time, (best, other) = np.linspace(0, 1, rounds)[:, None], rng.permutation(arms)[:2]

    means = rng.uniform(0.1, 0.3) - rng.uniform(0, 0.05, arms)
    gap = 0 if "equal arms" in faults else rng.uniform(0.04, 0.15) if faults else rng.uniform(0.1, 0.15)
    means[other] = means.max()
    means[best] = means[other] + gap
    rates, shares = np.tile(means, (rounds, 1)), np.ones((rounds, arms))
    if "drift" in faults:  # the two leading arms change places
        late = time[:, 0] > rng.uniform(0.3, 0.8)
        rates[late, best], rates[late, other] = means[other], means[best]
    if "ramp" in faults:  # the best arm has most of its rows while all outcomes are poor
        rise = time if rng.random() < 0.5 else 1.0 * (time > rng.uniform(0.3, 0.7))
        shares[:, [best]] = 9.0 ** (2 * rise - 1)
        rates += rng.uniform(0.1, 0.4) * (1 - rise)
    if "rare arm" in faults:
        shares[:, rng.choice([best, other])] *= rng.uniform(0.001, 0.03)

    mean_waits = np.full(arms, rng.uniform(0.5, 6) if "censoring" in faults else rng.uniform(0.02, 0.3))
    if "slow arm" in faults:
        mean_waits[:] = 0.05
        mean_waits[best] = rng.uniform(2, 25)
    style = STYLES[rng.integers(len(STYLES))]
    return TrueLog(faults, style, rates, shares / shares.sum(axis=1, keepdims=True), mean_waits, seed)
