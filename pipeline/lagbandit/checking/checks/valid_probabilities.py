"""The check `probabilities`: the learner must give valid probabilities, and no error, on extreme games."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lagbandit.checking.harness import ControlledRun, GameDeclined, LearnerCrash, LearnerUnderTest, game_of
from lagbandit.checking.result import CheckResult, Status

SIZES = (2, 2), (40, 12), (3, 400)  # K and T
LONG_PLAIN, LONG_COMPILED = 2**14, 2**20  # weights underflow only in long games
LONG_DELAYS = 2**13  # a horizon. It is shorter, since long delays can slow a learner down.
ROUNDS_AT_ONCE = 2**14
LOSSES = {
    "every loss 0": lambda t, arms: 0 * (t + arms),
    "every loss 1": lambda t, arms: 1 + 0 * (t + arms),
    "one free arm": lambda t, arms: (arms > 0) + 0 * t,
    "a free arm that turns bad halfway": lambda t, arms: (arms > 0) != (2 * t > t.max()),
}
DELAYS = {
    "no delay": lambda t: 0 * t,
    "a delay of T/4": lambda t: 0 * t + len(t) // 4,
    "no feedback at all": lambda t: t + np.inf,
    "feedback released every 50 rounds": lambda t: -t % 50,
    "the first half's feedback in reverse order": lambda t: np.maximum(len(t) - 2 * t, 0),
    "a few delays of T/2": lambda t: np.where(t % 256 == 1, len(t) // 2, 0),
}


def check(learner: LearnerUnderTest) -> CheckResult:
    rng, played, declined = np.random.default_rng(0), 0, list[str]()
    longest = LONG_COMPILED if learner.compiled else LONG_PLAIN
    for arms, horizon, losses, delays in _games(longest):
        t = np.arange(1, horizon + 1)
        table = LOSSES[losses](t[:, None], np.arange(arms))
        try:
            run = ControlledRun(learner, game_of(table, DELAYS[delays](t)))
            for block in np.split(table, range(ROUNDS_AT_ONCE, horizon, ROUNDS_AT_ONCE)):
                run.advance(block, rng.random((len(block), 1)))
            played += 1
        except GameDeclined as refusal:
            declined.append(str(refusal))
        except LearnerCrash as crash:
            return CheckResult(
                Status.FAILED, f"With K = {arms}, T = {horizon:,}, {losses} and {delays}: {crash}"
            )
    if not played:
        return CheckResult(Status.SKIPPED, f"It refused every game: {declined[0]}")
    refused = f" It refused {len(declined)} more: {declined[0]}" if declined else ""
    return CheckResult(
        Status.PASSED, f"Valid on {played} extreme games of up to {longest:,} rounds.{refused}"
    )


def _games(longest: int) -> Iterator[tuple[int, int, str, str]]:
    """Yields K, T, and the names of the losses and the delays."""
    for (arms, horizon), losses, delays in product(SIZES, LOSSES, DELAYS):
        yield arms, horizon, losses, delays
    yield 2, LONG_DELAYS, "one free arm", "a few delays of T/2"
    yield 2, longest, "every loss 1", "no delay"
    yield 2, longest, "a free arm that turns bad halfway", "feedback released every 50 rounds"
