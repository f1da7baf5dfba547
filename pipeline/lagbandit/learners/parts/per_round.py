"""A number for each round that awaits its feedback."""

import numpy as np

from lagbandit.compiled import Compiled


class PerRound(Compiled):
    """Stores a positive number for each round until it is taken. Memory grows with the oldest one's age."""

    def __init__(self, dtype: type) -> None:
        self.values: np.ndarray = np.zeros(0, dtype)  # 0 once taken
        self.first = 1  # the round of values[0]

    def reserve(self, t: int, rounds: int) -> None:
        if t + rounds < self.first + len(self.values):
            return
        awaited = np.trim_zeros(self.values[: t + 1 - self.first], "f")
        self.values, self.first = np.pad(awaited, (0, len(awaited) + rounds)), t + 1 - len(awaited)

    def put(self, round: int, value: float) -> None:
        self.values[round - self.first] = value

    def take(self, round: int) -> float:
        value = self.values[round - self.first]
        self.values[round - self.first] = 0
        return value
