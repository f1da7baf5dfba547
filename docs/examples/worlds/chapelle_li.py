"""The experiment of Table 1 in Chapelle and Li (2011): items that are retired, and feedback in batches."""

import numpy as np

from lagbandit import Rounds, World
from lagbandit.compiled import Play
from lagbandit.learners.thompson import Thompson


class Items(World):
    """Click rates are Beta(4, 4). Between batches, an item is replaced about once in 1,000 rounds."""

    measure, sets_delays = "best_per_round", True

    def __init__(self, arms: int, rng: np.random.Generator, batch: int = 1) -> None:
        self.rng, self.batch, self.context_size = rng, batch, arms
        self.rates = rng.beta(4, 4, arms)

    def rounds(self, t: int, played: None) -> Rounds:
        """Up to the next replacement. The context is 1 for an item that is new in that round."""
        new = np.zeros(len(self.rates))
        if t > 1:
            item = self.rng.integers(len(self.rates))
            self.rates[item], new[item] = self.rng.beta(4, 4), 1
        count = self.batch * self.rng.geometric(min(1, self.batch / 1000))
        return Rounds(
            losses=self.rng.random((count, len(self.rates))) >= self.rates,
            means=1 - self.rates,
            contexts=np.outer(np.arange(count) == 0, new),
            delays=-np.arange(t, t + count) % self.batch,
        )


class Renewing(Thompson):
    """Thompson sampling that starts a new item from the prior."""

    feedback = "contextual"

    def act(self, t: int, new: np.ndarray) -> Play:
        for item in range(len(new)):
            if new[item]:
                self.losses[item] = self.received[item] = 0
        return self.sample(t)

    sample = Thompson.act
