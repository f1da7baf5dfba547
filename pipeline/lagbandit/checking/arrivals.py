"""Feedback counts as much when it arrives with other feedback as when it arrives alone.

One game repeats a batch, whose rounds all arrive at its end, and then as many rounds that arrive one at a
time with the batch's longest delay. A learner that skips late feedback therefore drops the lone rounds first.
A learner may also use only some rounds, such as those in which it explores. So the rounds that were ignored
must be heard in a second game, where the batches and the lone rounds have changed places.
"""

from itertools import product

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.forced import neutral_loss
from lagbandit.checking.probe import Subject, game_of
from lagbandit.checking.seeds import first_difference

BATCHES = 2, 16
HORIZONS = 1024, 8192  # the longer one is for a learner that is slow to react, as elimination is
NUDGE = 1e-3  # a change of loss to which the play responds in proportion
LEAST_SHARE = 0.25  # of a lone arrival's effect. The mean of a batch of 16 gives a sixteenth.


def first_reaction(
    subject: Subject, delays: np.ndarray, tells: np.ndarray, draws: np.ndarray, rest: float = 0.5
) -> int | None:
    """The first round whose play shows which of two arms is better, when only the rounds of `tells` do.

    In the other rounds both arms have the loss `rest`.
    """
    low, high = (0.0, 1.0) if 0 < rest < 1 else (0.1, 0.9)
    game = game_of(np.full((len(delays), 2), 0.5), delays)
    tables = (np.where(tells[:, None], losses, rest) for losses in ([low, high], [high, low]))
    one, other = (subject.play(game, table, draws) for table in tables)
    return first_difference(one, other)


class Batches:
    def __init__(self, subject: Subject, size: int, horizon: int, shift: int) -> None:
        self.subject, self.size, self.horizon = subject, size, horizon
        self.place = (np.arange(horizon) + shift) % (2 * size)  # lone rounds have the places from `size` on
        self.delays = np.where(self.place < size, size - 1 - self.place, size - 1)
        # A batch plays one arm, which also exposes an update that keeps one arrival for each arm.
        self.draws = np.random.default_rng(0).random(horizon // size).repeat(size)

    def first_reaction(self, start: int) -> int | None:
        """When only half a batch's worth of places tell, from `start` on."""
        rest = 0.5
        if self.subject.feedback == "unstamped":  # arrivals come sorted by loss, so keep their order
            rest = 0.0 if start % self.size else 1.0
        tells = (start <= self.place) & (self.place < start + self.size // 2)
        return first_reaction(self.subject, self.delays, tells, self.draws, rest)

    def effect(self, together: bool, neutral: float) -> float:
        """How far the play moves when the first arm's loss is nudged in the batches or in the lone rounds."""
        calm, draws = np.full((self.horizon, 2), neutral), np.zeros(self.horizon)
        game, nudged = game_of(np.full((self.horizon, 2), 0.5), self.delays), calm.copy()
        nudged[(self.place < self.size) == together, 0] = abs(neutral - NUDGE)
        one, other = (self.subject.play(game, table, draws) for table in (calm, nudged))
        return float(np.abs(one - other).max())


def check(subject: Subject) -> Finding:
    if subject.feedback == "anonymous":
        return Finding(Status.SKIPPED, "Anonymous feedback is one sum in each round.")
    heard = []
    for size, half in product(BATCHES, ("earlier", "later")):
        start = 0 if half == "earlier" else size // 2
        for horizon in HORIZONS:
            games = [Batches(subject, size, horizon, shift) for shift in (0, size)]
            if games[0].first_reaction(start):
                heard.append(size)
                break
            alone = (batches.first_reaction(size + start) for batches in games)
            if all(t and t < horizon / 2 for t in alone):
                return Finding(
                    Status.FAILED,
                    f"When {size} rounds arrive together, the {half} half never changes a play, though "
                    "rounds that arrive alone, and no sooner, do. Every arrival must be used.",
                )
    if not heard:
        return Finding(Status.VACUOUS, f"No loss changed its play in {max(HORIZONS):,} rounds.")
    if (neutral := neutral_loss(subject)) is not None:
        size = max(BATCHES)
        games = [Batches(subject, size, min(HORIZONS), shift) for shift in (0, size)]
        together = max(batches.effect(True, neutral) for batches in games)
        lone = min(batches.effect(False, neutral) for batches in games)
        if together < LEAST_SHARE * lone:
            return Finding(
                Status.FAILED,
                f"{size} losses that arrive together have {together / lone:.2g} of the effect that they have "
                "one at a time. Arrivals must be added up, not averaged or sampled.",
            )
    return Finding(
        Status.PASSED, f"Rounds that arrive together, up to {max(heard)} at once, change its play."
    )
