"""Plays that put all their weight on one arm."""

from math import inf

import numpy as np

from lagbandit.compiled import Compiled, Lanes, Play, Table, Vector, maximum, minimum, splat, where


class IndexPolicy(Compiled):
    """Plays the arm whose `index` is highest. Ties go to the arm played least, and then to the lowest.

    That holds for infinite indices too. Otherwise one arm would be played until the first feedback came.
    """

    def __init__(self, arms: int) -> None:
        self.index, self.pulls, self.weights = Table(arms, inf), Table(arms), Table(arms)
        self.arm: Vector = Lanes()  # the one played last

    def play(self) -> Play:
        highest, best, fewest = self.index[0], splat(0), splat(inf)
        for i in range(1, len(self.index)):
            highest = maximum(self.index[i], highest)
        for i in range(len(self.index)):
            pulls = where(self.index[i] == highest, self.pulls[i], inf)
            best, fewest = where(pulls < fewest, i, best), minimum(pulls, fewest)
        for i in range(len(self.index)):
            weight = where(best == i, 1, 0)
            self.weights[i] = weight
            self.pulls[i] += weight
        self.arm = best
        return self.weights, 1.0


class OneArm(Compiled):
    """Plays a given arm, for one seed at a time."""

    def __init__(self, arms: int) -> None:
        self.weights, self.arm = Table(arms), 0

    def play(self, arm: int) -> Play:
        self.weights[self.arm] = 0
        self.weights[arm], self.arm = 1, arm
        return self.weights, 1.0


class Survivors(Compiled):
    """The arms not yet eliminated, for one seed at a time. They are the first `count` of `arms`, in order."""

    def __init__(self, arms: int) -> None:
        self.arms, self.count = np.arange(arms), arms

    def least(self, scores: np.ndarray) -> int:
        """Returns the surviving arm with the least score, the lowest on ties."""
        best = self.arms[0]
        for arm in self.arms[: self.count]:
            if scores[arm] < scores[best]:
                best = arm
        return best

    def eliminate_above(self, scores: np.ndarray, limit: float) -> None:
        kept = 0
        for arm in self.arms[: self.count]:
            if scores[arm] <= limit:
                self.arms[kept] = arm
                kept += 1
        self.count = kept
