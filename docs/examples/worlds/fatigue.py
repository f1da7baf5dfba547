import numpy as np

from lagbandit import Rounds, World


class Fatigue(World):
    """Each day, an arm's mean loss rises with its share of the plays on the day before."""

    reactive = True

    def __init__(self, arms: int, rng: np.random.Generator, day: int = 100) -> None:
        self.rested, self.rng, self.day = np.linspace(0.1, 0.6, arms), rng, day

    def rounds(self, t: int, played: np.ndarray) -> Rounds:
        means = self.rested + 0.4 * np.bincount(played, minlength=len(self.rested)) / self.day
        return Rounds(losses=self.rng.random((self.day, len(means))) < means, means=means)
