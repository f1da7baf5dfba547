"""Counters of outstanding feedback, from which the adaptive learners set their rates."""

from copy import copy
from math import log, sqrt

import numpy as np

from lagbandit.compiled import Compiled, Game, Guarantee, Lanes, Terms, Vector, grown, run_compiled


class Backlog(Compiled):
    """Counts the rounds that are `waiting` for feedback. `total` sums that count over the rounds so far."""

    def __init__(self, arms: int) -> None:
        self.log_arms = log(arms)
        self.total: Vector = 0  # one number for all seeds here, and lanes in `LaneBacklog`
        self.waiting: Vector = 0
        self.skipped = 0

    def reserve(self, t: int, rounds: int) -> None:
        pass

    def begin(self, t: int) -> None:
        """Counts round t, before it is played."""
        self.total += self.waiting
        self.waiting += 1

    def arrive(self, round: int) -> bool:
        """Notes a round's feedback, and returns whether the round was still being counted."""
        self.waiting -= 1
        return True

    def replay(self, game: Game) -> tuple[np.ndarray, np.ndarray | None]:
        """Returns `total` in each round of the game and, if it skips any, which rounds it keeps."""
        return game.outstanding.cumsum(dtype=float), None


class LaneBacklog(Backlog):
    """A backlog for each seed, so that seeds whose feedback arrives in different rounds can share a loop."""

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.total, self.waiting = Lanes(), Lanes()


WAITING, SKIPPED = 1, 2


class SkippingBacklog(Backlog):
    """Stops counting a round once it has waited more than sqrt(total / ln K)."""

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.status, self.oldest = np.zeros(0, np.int8), 1

    def reserve(self, t: int, rounds: int) -> None:
        self.status = grown(self.status, t + rounds + 1)

    def begin(self, t: int) -> None:
        self.total += self.waiting
        while t - self.oldest > sqrt(self.total / self.log_arms):
            if self.status[self.oldest] == WAITING:
                self.status[self.oldest] = SKIPPED
                self.waiting -= 1
                self.skipped += 1
            self.oldest += 1
        self.status[t] = WAITING
        self.waiting += 1

    def arrive(self, round: int) -> bool:
        if self.status[round] == SKIPPED:
            return False
        self.status[round] = 0
        self.waiting -= 1
        return True

    def replay(self, game: Game) -> tuple[np.ndarray, np.ndarray | None]:
        replay = _Replay(copy(self), game)
        return replay.totals, replay.kept


class _Replay(Compiled):
    """Runs a backlog on the delays alone, to find its `totals` in each round and the rounds it `kept`."""

    def __init__(self, backlog: Backlog, game: Game) -> None:
        self.backlog, self.delays = backlog, game.delays
        # Linked lists of the rounds that arrive in each round. 0 ends a list.
        self.latest, self.previous = (np.zeros(game.horizon + 1, np.uint32) for _ in range(2))
        self.totals, self.kept = np.empty(game.horizon), np.empty(game.horizon, bool)
        backlog.reserve(0, game.horizon)
        run_compiled(self)

    def run(self) -> None:
        for t in range(1, len(self.delays) + 1):
            self.backlog.begin(t)
            self.totals[t - 1], due = self.backlog.total, t + self.delays[t - 1]
            self.previous[t], self.latest[due] = self.latest[due], t
            round = self.latest[t]
            while round:
                self.kept[round - 1], round = self.backlog.arrive(round), self.previous[round]


def skipping_guarantee(game: Game, variance: float) -> Guarantee:
    """Returns `variance` + 10 max(2 ln K, Q), where Q is the cost of the best set of rounds to skip."""
    skipped, delay = game.thresholds.cheapest_skipping()
    rest = max(0.0, 2 * log(game.arms) - skipped - delay)
    terms = Terms(skipped=10 * skipped, variance=variance, delay=10 * delay, other=10 * rest)
    return Guarantee(terms, orders=("rate", "oracle_rate"))
