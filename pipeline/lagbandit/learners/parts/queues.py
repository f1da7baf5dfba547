"""A first-in, first-out queue of numbers for each arm, for compiled code, which cannot allocate."""

import numpy as np

from lagbandit.compiled import Compiled, grown


class Queues(Compiled):
    """A linked list for each arm. The lists share one pool of numbered slots, in which 0 means none."""

    def __init__(self, arms: int) -> None:
        self.oldest, self.newest = np.zeros(arms, np.int64), np.zeros(arms, np.int64)  # by arm
        self.values, self.following = np.zeros(0), np.zeros(0, np.int64)  # by slot
        self.free, self.used = 0, 0

    def reserve(self, size: int) -> None:
        self.values, self.following = grown(self.values, size + 1), grown(self.following, size + 1)

    def holds(self, arm: int) -> bool:
        return self.oldest[arm] != 0

    def push(self, arm: int, value: float) -> None:
        if not self.free:
            self.used += 1
            self.free = self.used
        slot = self.free
        self.free, self.following[slot], self.values[slot] = self.following[slot], 0, value
        if self.holds(arm):
            self.following[self.newest[arm]] = slot
        else:
            self.oldest[arm] = slot
        self.newest[arm] = slot

    def pop(self, arm: int) -> float:
        slot = self.oldest[arm]
        self.oldest[arm], self.following[slot], self.free = self.following[slot], self.free, slot
        return self.values[slot]
