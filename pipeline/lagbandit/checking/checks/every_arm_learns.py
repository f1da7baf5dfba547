"""The check `arms`: each arm's losses must count against that arm.

One arm is made the best, and then the worst, while every other arm has a loss of 1/2. The learner should play
it more in the first game than in the second.
"""

from typing import NamedTuple

import numpy as np

from lagbandit.checking.harness import GameDeclined, LearnerUnderTest, drawn_arms, game_of
from lagbandit.checking.result import CheckResult, Status

ARMS = 2, 5, 17
HORIZONS = 256, 2048, 8192  # the longer ones are for a learner that is slow to react, as elimination is
LEAST_SHARE = 0.1  # of the largest response of any arm
CLEAR_RESPONSE = 0.01  # a response that neither rounding nor a tie explains
LEAST_PULLS = 10  # of an arm, before the learner can be expected to know it


class ArmResponse(NamedTuple):
    """How a learner's play of one arm depends on that arm's loss."""

    response: float  # its mean probability as the best arm, less that as the worst
    pulls: int  # as the best arm


def check(learner: LearnerUnderTest) -> CheckResult:
    passed, inconclusive = [], None
    for arms in ARMS:
        try:
            result = _with_arms(learner, arms)
        except GameDeclined:
            continue
        if result.status == Status.FAILED:
            return result
        if result.status == Status.PASSED:
            passed.append(arms)
            continue
        inconclusive = result if result.status == Status.INCONCLUSIVE else inconclusive
        if arms > min(ARMS):  # more arms would only make it slower to react
            break
    if inconclusive or not passed:
        return inconclusive or CheckResult(
            Status.VACUOUS, f"It played no arm less for losing, in {max(HORIZONS):,} rounds."
        )
    return CheckResult(
        Status.PASSED, f"Each arm is played less when it loses, with up to {max(passed)} arms."
    )


def _with_arms(learner: LearnerUnderTest, arms: int) -> CheckResult:
    """Returns the result for one number of arms, from the shortest game in which every arm responds."""
    for horizon in HORIZONS:
        by_arm = [_response_to(learner, arms, horizon, arm) for arm in range(arms)]
        responses = np.array([each.response for each in by_arm])
        if responses.min() > LEAST_SHARE * responses.max() > 0:
            return CheckResult(Status.PASSED, "")
    arm = int(responses.argmin())
    response, pulls = by_arm[arm]
    which = f"With K = {arms}, arm {arm} (counted from 0)"
    if responses.max() > CLEAR_RESPONSE:
        if response <= 1e-9 and pulls >= LEAST_PULLS:
            return CheckResult(
                Status.FAILED,
                f"{which} is played no less when its loss is always 1 than when it is always 0, though arm "
                f"{responses.argmax()} is. Every arm must be charged with its own losses.",
            )
        return CheckResult(
            Status.INCONCLUSIVE,
            f"{which} gains {response:.2g} in mean probability when its loss falls from 1 to 0, and arm "
            f"{responses.argmax()} gains {responses.max():.2g}.",
        )
    return _without_response(by_arm, horizon)


def _without_response(by_arm: list[ArmResponse], horizon: int) -> CheckResult:
    """Returns the result for a learner that responded to no arm's loss.

    An optimistic learner that ignores one arm's losses plays that arm for ever, so no other loss matters.
    """
    arm = int(np.argmax([each.pulls for each in by_arm]))
    if by_arm[arm].pulls < (1 - CLEAR_RESPONSE) * horizon:
        return CheckResult(Status.VACUOUS, "")
    stays = f"With K = {len(by_arm)}, it stays on arm {arm} (counted from 0) whether its loss is 0 or 1."
    if by_arm[arm].pulls == horizon:  # as a baseline that always plays one arm does
        return CheckResult(Status.INCONCLUSIVE, stays)
    return CheckResult(Status.FAILED, f"{stays} Every arm must be charged with its own losses.")


def _response_to(learner: LearnerUnderTest, arms: int, horizon: int, arm: int) -> ArmResponse:
    even, draws = np.full((horizon, arms), 0.5), np.random.default_rng(0).random(horizon)
    game = game_of(even, 0)
    best, worst = (learner.play(game, np.where(np.arange(arms) == arm, loss, even), draws) for loss in (0, 1))
    return ArmResponse(float((best - worst)[:, arm].mean()), int((drawn_arms(best, draws) == arm).sum()))
