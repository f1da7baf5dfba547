"""The check `arrivals`: feedback must count as much when it arrives with other feedback as when alone.

One game repeats a batch, whose rounds all arrive at its end, and then as many rounds that arrive one at a
time with the batch's longest delay. A learner that skips late feedback therefore drops the lone rounds first.
A learner may also use only some rounds, such as those in which it explores. So the check fails only if the
ignored rounds are used in a second game, where the batches and the lone rounds have changed places.
"""

from itertools import product

import numpy as np

from lagbandit.checking.forced_run import neutral_loss
from lagbandit.checking.harness import LearnerUnderTest, first_difference, game_of
from lagbandit.checking.result import CheckResult, Status
from lagbandit.engine.feedback import Anonymous, Unstamped

BATCH_SIZES = 2, 16
HORIZONS = 1024, 8192  # the longer one is for a learner that is slow to react, as elimination is
NUDGE = 1e-3  # a change of loss to which the play responds in proportion
LEAST_SHARE = 0.25  # of a lone arrival's effect. The mean of a batch of 16 gives a sixteenth.


def first_reaction(
    learner: LearnerUnderTest,
    delays: np.ndarray,
    informative: np.ndarray,
    draws: np.ndarray,
    other_loss: float = 0.5,
) -> int | None:
    """Returns the first round whose play depends on which of two arms is better, or None.

    The arms differ only in the `informative` rounds. In the others, both have `other_loss`.
    """
    low, high = (0.0, 1.0) if 0 < other_loss < 1 else (0.1, 0.9)
    game = game_of(np.full((len(delays), 2), 0.5), delays)
    tables = (np.where(informative[:, None], losses, other_loss) for losses in ([low, high], [high, low]))
    one, other = (learner.play(game, table, draws) for table in tables)
    return first_difference(one, other)


class BatchedGame:
    """A game that alternates a batch of `size` rounds with `size` rounds that arrive one at a time."""

    def __init__(self, learner: LearnerUnderTest, size: int, horizon: int, shift: int) -> None:
        self.learner, self.size, self.horizon = learner, size, horizon
        self.place = (np.arange(horizon) + shift) % (2 * size)  # lone rounds have the places from `size` on
        self.delays = np.where(self.place < size, size - 1 - self.place, size - 1)
        # A batch plays one arm, which also exposes an update that keeps one arrival for each arm.
        self.draws = np.random.default_rng(0).random(horizon // size).repeat(size)

    def first_reaction(self, start: int) -> int | None:
        """Returns the first reaction when the arms differ only at `size // 2` places, from `start` on."""
        other_loss = 0.5
        if self.learner.feedback.message is Unstamped:  # arrivals come sorted by loss, so keep their order
            other_loss = 0.0 if start % self.size else 1.0
        informative = (start <= self.place) & (self.place < start + self.size // 2)
        return first_reaction(self.learner, self.delays, informative, self.draws, other_loss)

    def effect(self, together: bool, neutral: float) -> float:
        """Returns how far the play moves when the first arm's loss is nudged in the batches, or elsewhere."""
        unchanged, draws = np.full((self.horizon, 2), neutral), np.zeros(self.horizon)
        game, nudged = game_of(np.full((self.horizon, 2), 0.5), self.delays), unchanged.copy()
        nudged[(self.place < self.size) == together, 0] = abs(neutral - NUDGE)
        one, other = (self.learner.play(game, table, draws) for table in (unchanged, nudged))
        return float(np.abs(one - other).max())


def check(learner: LearnerUnderTest) -> CheckResult:
    if learner.feedback.message is Anonymous:
        return CheckResult(Status.SKIPPED, "Anonymous feedback is one sum in each round.")
    used = []
    for size, half in product(BATCH_SIZES, ("earlier", "later")):
        start = 0 if half == "earlier" else size // 2
        for horizon in HORIZONS:
            games = [BatchedGame(learner, size, horizon, shift) for shift in (0, size)]
            if games[0].first_reaction(start):
                used.append(size)
                break
            alone = (game.first_reaction(size + start) for game in games)
            if all(t and t < horizon / 2 for t in alone):
                return CheckResult(
                    Status.FAILED,
                    f"When {size} rounds arrive together, the {half} half never changes a play, though "
                    "rounds that arrive alone, and no sooner, do. Every arrival must be used.",
                )
    if not used:
        return CheckResult(Status.VACUOUS, f"No loss changed its play in {max(HORIZONS):,} rounds.")
    if (neutral := neutral_loss(learner)) is not None:
        size = max(BATCH_SIZES)
        games = [BatchedGame(learner, size, min(HORIZONS), shift) for shift in (0, size)]
        together = max(game.effect(True, neutral) for game in games)
        lone = min(game.effect(False, neutral) for game in games)
        if together < LEAST_SHARE * lone:
            return CheckResult(
                Status.FAILED,
                f"{size} losses that arrive together have {together / lone:.2g} of the effect that they have "
                "one at a time. Arrivals must be added up, not averaged or sampled.",
            )
    return CheckResult(
        Status.PASSED, f"Rounds that arrive together, up to {max(used)} at once, change its play."
    )
