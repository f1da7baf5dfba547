"""Each arm's losses count against that arm.

One arm is made the best, and then the worst, while every other arm has a loss of 1/2. The learner should play
it more in the first game than in the second.
"""

from typing import NamedTuple

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Declined, Subject, drawn_arms, game_of

ARMS = 2, 5, 17
HORIZONS = 256, 2048, 8192  # the longer ones are for a learner that is slow to react, as elimination is
LEAST_SHARE = 0.1  # of the largest response of any arm
CLEAR = 0.01  # a response that neither rounding nor a tie explains
LEAST_PULLS = 10  # of an arm, before the learner can be expected to know it


class Trial(NamedTuple):
    """What a learner did about one arm."""

    response: float  # its mean probability as the best arm, less that as the worst
    pulls: int  # as the best arm


def check(subject: Subject) -> Finding:
    passed, odd = [], None
    for arms in ARMS:
        try:
            finding = _with_arms(subject, arms)
        except Declined:
            continue
        if finding.status == Status.FAILED:
            return finding
        if finding.status == Status.PASSED:
            passed.append(arms)
            continue
        odd = finding if finding.status == Status.INCONCLUSIVE else odd
        if arms > min(ARMS):  # more arms would only make it slower to react
            break
    if odd or not passed:
        return odd or Finding(
            Status.VACUOUS, f"It played no arm less for losing, in {max(HORIZONS):,} rounds."
        )
    return Finding(Status.PASSED, f"Each arm is played less when it loses, with up to {max(passed)} arms.")


def _with_arms(subject: Subject, arms: int) -> Finding:
    for horizon in HORIZONS:
        trials = [_trial(subject, arms, horizon, arm) for arm in range(arms)]
        responses = np.array([trial.response for trial in trials])
        if responses.min() > LEAST_SHARE * responses.max() > 0:
            return Finding(Status.PASSED, "")
    arm = int(responses.argmin())
    response, pulls = trials[arm]
    which = f"With K = {arms}, arm {arm} (counted from 0)"
    if responses.max() > CLEAR:
        if response <= 1e-9 and pulls >= LEAST_PULLS:
            return Finding(
                Status.FAILED,
                f"{which} is played no less when its loss is always 1 than when it is always 0, though arm "
                f"{responses.argmax()} is. Every arm must be charged with its own losses.",
            )
        return Finding(
            Status.INCONCLUSIVE,
            f"{which} gains {response:.2g} in mean probability when its loss falls from 1 to 0, and arm "
            f"{responses.argmax()} gains {responses.max():.2g}.",
        )
    return _without_response(trials, horizon)


def _without_response(trials: list[Trial], horizon: int) -> Finding:
    """An optimistic learner that ignores an arm plays it for ever, so that no other arm's loss matters."""
    arm = int(np.argmax([trial.pulls for trial in trials]))
    if trials[arm].pulls < (1 - CLEAR) * horizon:
        return Finding(Status.VACUOUS, "")
    stays = f"With K = {len(trials)}, it stays on arm {arm} (counted from 0) whether its loss is 0 or 1."
    if trials[arm].pulls == horizon:  # as a baseline that always plays one arm does
        return Finding(Status.INCONCLUSIVE, stays)
    return Finding(Status.FAILED, f"{stays} Every arm must be charged with its own losses.")


def _trial(subject: Subject, arms: int, horizon: int, arm: int) -> Trial:
    even, draws = np.full((horizon, arms), 0.5), np.random.default_rng(0).random(horizon)
    game = game_of(even, 0)
    best, worst = (subject.play(game, np.where(np.arange(arms) == arm, loss, even), draws) for loss in (0, 1))
    return Trial(float((best - worst)[:, arm].mean()), int((drawn_arms(best, draws) == arm).sum()))
