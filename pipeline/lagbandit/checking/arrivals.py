"""Feedback counts as much when it arrives with other feedback as when it arrives alone.

One game repeats a batch, whose rounds all arrive at its end, and then as many rounds that arrive one at a
time with the batch's longest delay. A learner that skips late feedback therefore drops the lone rounds first.
"""

from itertools import product

import numpy as np

from lagbandit.checking.descent import neutral_loss
from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Subject, game_of
from lagbandit.checking.seeds import first_difference

BATCHES = 2, 16
HORIZONS = 1024, 8192  # the longer one is for a learner that is slow to react, as elimination is
NUDGE = 1e-3  # a change of loss to which the play responds in proportion
LEAST_SHARE = 0.25  # of a lone arrival's effect. The mean of a batch of 16 gives a sixteenth.


class Batches:
    def __init__(self, subject: Subject, size: int, horizon: int) -> None:
        self.subject, self.size, self.horizon = subject, size, horizon
        self.place = np.arange(horizon) % (2 * size)  # the lone rounds have the places from `size` on
        delays = np.where(self.place < size, size - 1 - self.place, size - 1)
        self.game = game_of(np.full((horizon, 2), 0.5), delays)
        # A batch plays one arm, which also exposes an update that keeps one arrival for each arm.
        self.draws = np.random.default_rng(0).random(horizon // size).repeat(size)

    def first_reaction(self, places: range) -> int | None:
        """The first round whose play shows which arm is better, when only these places tell."""
        low, high, rest = 0.0, 1.0, 0.5
        if self.subject.feedback == "unstamped":  # arrivals come sorted by loss, so keep their order
            low, high, rest = 0.1, 0.9, 0.0 if places.start % self.size else 1.0
        tells = np.isin(self.place, places)[:, None]
        tables = (np.where(tells, losses, rest) for losses in ([low, high], [high, low]))
        one, other = (self.subject.play(self.game, table, self.draws) for table in tables)
        return first_difference(one, other)

    def effect(self, places: range, neutral: float) -> float:
        """How far the play moves when the first arm's loss is nudged at these places."""
        calm, draws = np.full((self.horizon, 2), neutral), np.zeros(self.horizon)
        nudged = calm.copy()
        nudged[np.isin(self.place, places), 0] = abs(neutral - NUDGE)
        one, other = (self.subject.play(self.game, table, draws) for table in (calm, nudged))
        return float(np.abs(one - other).max())


def check(subject: Subject) -> Finding:
    if subject.feedback == "anonymous":
        return Finding(Status.SKIPPED, "Anonymous feedback is one sum in each round.")
    heard = []
    for size, half in product(BATCHES, ("earlier", "later")):
        start = 0 if half == "earlier" else size // 2
        for horizon in HORIZONS:
            batches = Batches(subject, size, horizon)
            if batches.first_reaction(range(start, start + size // 2)):
                heard.append(size)
                break
            alone = batches.first_reaction(range(size + start, size + start + size // 2))
            if alone and alone < horizon / 2:
                return Finding(
                    Status.FAILED,
                    f"When {size} rounds arrive together, the {half} half never changes a play, though "
                    "rounds that arrive alone, and no sooner, do. Every arrival must be used.",
                )
    if not heard:
        return Finding(Status.VACUOUS, f"No loss changed its play in {max(HORIZONS):,} rounds.")
    if (neutral := neutral_loss(subject)) is not None:
        size = max(BATCHES)
        batches = Batches(subject, size, min(HORIZONS))
        together, lone = (batches.effect(range(first, first + size), neutral) for first in (0, size))
        if together < LEAST_SHARE * lone:
            return Finding(
                Status.FAILED,
                f"{size} losses that arrive together have {together / lone:.2g} of the effect that they have "
                "one at a time. Arrivals must be added up, not averaged or sampled.",
            )
    return Finding(
        Status.PASSED, f"Rounds that arrive together, up to {max(heard)} at once, change its play."
    )
