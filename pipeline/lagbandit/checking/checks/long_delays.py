"""The check `long_delays`: a round must keep its own importance weight, however late its feedback is.

One round is played at even probabilities, and its feedback is held back while the first arm is made less
likely. Its weights are then compared with those of the round in which it arrives, which has no delay. The two
differ, unless the learner has lost the old probabilities, as it does if it keeps them in a ring buffer that
is too short. A learner that skips such late feedback shows no weights, and is not at fault.
"""

from math import log

import numpy as np

from lagbandit.checking.checks.importance_weights import why_weights_are_hidden
from lagbandit.checking.forced_run import WARM_UP, ForcedRun, log_odds, neutral_loss
from lagbandit.checking.harness import GameDeclined, LearnerUnderTest
from lagbandit.checking.result import CheckResult, Status
from lagbandit.engine.feedback import Unstamped

DELAYS = 6144, 1536, 384, 96, 24, 6  # tried until one is handled correctly
HELD_BACK = 2 * WARM_UP + 8  # the round. A learner that restarts at powers of 2 has just done so.
MOVE, LEAST_MOVE = 0.8, 0.01  # of the log odds while the feedback is on its way: the aim, and what will do
# The weights of each round are measured as a share of that move. The new round's must follow it, which shows
# that nothing else, such as a rate that depends on the losses, has shifted the measurement much.
NEW_SHARE_RANGE = 0.5, 1.25
MOST_OLD_SHARE = 0.75  # of the new round's share. The old round's should be 0.
REMEDY = (
    "Use `feedback.probability`, or keep each round's probabilities until its feedback arrives. A ring or "
    "buffer of a fixed size overwrites them."
)


def check(learner: LearnerUnderTest) -> CheckResult:
    if learner.feedback.message is Unstamped:
        return CheckResult(Status.SKIPPED, "Unstamped feedback does not say when it was played.")
    if reason := why_weights_are_hidden(learner):
        return CheckResult(Status.SKIPPED, reason)
    neutral, fault, longest = neutral_loss(learner) or 0.0, "", 0
    for delay in DELAYS:
        try:
            run = _run_with_late_round(learner, neutral, delay)
        except GameDeclined:
            continue
        kept = _keeps_its_weights(run, HELD_BACK, HELD_BACK + delay)
        if kept:
            longest = delay
            break
        if kept is not None:
            fault = (
                f"With a delay of {delay:,}, it divides a loss by a later round's probability: an arm played "
                f"with probability {run.plays[HELD_BACK][0]:.3g} is weighted as if that were "
                f"{run.plays[-1][0]:.3g}."
            )
    if fault:
        correct = f" A delay of {longest:,} is handled correctly." if longest else ""
        return CheckResult(Status.FAILED, f"{fault}{correct} {REMEDY}")
    if not longest:
        return CheckResult(Status.VACUOUS, f"It showed no weights for a delay of {min(DELAYS)} or more.")
    return CheckResult(
        Status.PASSED, f"A loss keeps the weight of its own round after a delay of {longest:,}."
    )


def _run_with_late_round(learner: LearnerUnderTest, neutral: float, delay: int) -> ForcedRun:
    """Returns a run up to the arrival of the round that is held back. No other round has a delay."""
    arrival = HELD_BACK + delay
    delays = np.zeros(max(2 * arrival, 2048), int)
    delays[HELD_BACK] = delay
    run = ForcedRun(learner, neutral, delays)
    run.play(0, neutral, HELD_BACK - WARM_UP)
    run.warm_up()
    run.play(0, neutral)
    aim = run.plays[-1][0] * np.exp(-MOVE / 2)
    _lower_probability(run, aim, HELD_BACK + delay // 2)
    # A ring is last overwritten in the second half of the wait, so the probabilities are now held still.
    _lower_probability(run, max(aim, run.plays[-1][0]), arrival)
    run.play(0, neutral)
    return run


def _lower_probability(run: ForcedRun, aim: float, end: int) -> None:
    """Plays up to round `end`, and lowers the first arm's probability whenever it is above `aim`.

    Each loss is in proportion to its arm's probability, so that the estimates stay small.
    """
    while (left := end - len(run.plays)) > 0:
        first, second = run.plays[-1]
        if first <= aim:
            run.play(0, run.neutral, min(left, 1 + (end - HELD_BACK) // 64))
        elif run.neutral == 1:  # only a gain on the other arm moves it
            run.play(1, 1 - second)
        else:
            run.play(0, run.neutral + first * (1 - run.neutral))


def _keeps_its_weights(run: ForcedRun, old: int, new: int) -> bool | None:
    """Returns whether round `old` is weighted by its own probabilities and not `new`'s; None if unclear."""
    if min(run.plays[old].min(), run.plays[new].min()) <= 0:
        return None
    start = log_odds(run.plays[old])
    move = log_odds(run.plays[new]) - start
    if move < LEAST_MOVE or not (old_ratio := run.weight_ratio(old)):
        return None
    old_share = (log(old_ratio) - start) / move
    if old_share < MOST_OLD_SHARE * min(NEW_SHARE_RANGE):
        return True
    if not (new_ratio := run.weight_ratio(new)):
        return None
    new_share = (log(new_ratio) - start) / move
    return (
        old_share < MOST_OLD_SHARE * new_share
        if min(NEW_SHARE_RANGE) < new_share < max(NEW_SHARE_RANGE)
        else None
    )
