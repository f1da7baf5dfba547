"""Each arm's mean reward in the bins of a grid over the contexts."""

from math import inf

import numpy as np

from lagbandit import limits
from lagbandit.compiled import Compiled, grown


class Bins(Compiled):
    """A histogram for one seed. It keeps every observation, so that it can count them again on a new grid."""

    def __init__(self, arms: int, context_size: int) -> None:
        self.arms, self.context_size, self.per_axis = arms, context_size, 1
        self.sums, self.counts = np.zeros(arms), np.zeros(arms)  # by bin and arm
        self.observations, self.size = np.zeros(0), 0  # each is an arm, a reward and a context
        self.seen, self.unseen_arms = np.zeros(arms, bool), arms

    def reserve(self, observations: int, per_axis: int) -> None:
        entries = self.arms * per_axis**self.context_size
        limits.refuse_above(limits.PENDING_BYTES, 16 * entries, "The memory for the histogram, in bytes,")
        self.sums, self.counts = grown(self.sums, entries), grown(self.counts, entries)
        self.observations = grown(self.observations, observations * (2 + self.context_size))

    def add(self, context: np.ndarray, arm: int, reward: float) -> None:
        start = self.size
        self.observations[start], self.observations[start + 1] = arm, reward
        for axis, x in enumerate(context):
            self.observations[start + 2 + axis] = x
        self.size += 2 + self.context_size
        self.unseen_arms -= not self.seen[arm]
        self.seen[arm] = True
        self.count(start)

    def count(self, start: int) -> None:
        """Adds the observation that is stored from `start` to its bin."""
        observation = self.observations[start : start + 2 + self.context_size]
        entry = self.first_entry(observation[2:]) + int(observation[0])
        self.sums[entry] += observation[1]
        self.counts[entry] += 1

    def first_entry(self, context: np.ndarray) -> int:
        """Returns the index in `sums` and `counts` of arm 0 in the context's bin."""
        place = 0
        for x in context:
            place = place * self.per_axis + min(int(x * self.per_axis), self.per_axis - 1)
        return place * self.arms

    def cut(self, per_axis: int) -> None:
        """Divides each axis into this many bins."""
        if per_axis == self.per_axis or not self.context_size:
            return
        self.per_axis = per_axis
        for entry in range(len(self.sums)):
            self.sums[entry] = self.counts[entry] = 0
        for start in range(0, self.size, 2 + self.context_size):
            self.count(start)

    def best_arm(self, context: np.ndarray) -> int:
        """Returns the arm with the best mean in the context's bin, the lowest on ties. No data means 0."""
        first, best, highest = self.first_entry(context), 0, -inf
        for arm in range(self.arms):
            mean = self.sums[first + arm] / max(self.counts[first + arm], 1)
            if mean > highest:
                best, highest = arm, mean
        return best
