"""Tells a clipped estimate from a floor under the probabilities.

With either, two large losses on a rare arm lead to the same play. A floor, such as that of fixed share or of
explicit exploration, stops the play there however the loss is divided. A clip applies to each round's
estimate, so the same estimate in two parts takes the play further.
"""

from math import isclose

from lagbandit.checking.forced import log_odds
from lagbandit.checking.rare_arm_path import Descent

LARGE = 0.9  # of the largest loss
FURTHER = 1.1  # times as far as the largest loss moves the play


def evidence(descent: Descent) -> str | None:
    """A sentence that shows the clip, or None."""
    for s in descent.rungs():
        if _is_clipped(descent, s):
            return (
                f"It clips its estimates: on an arm played with probability {descent.plays[s][0]:.2g}, the "
                f"losses {_loss(descent, LARGE):g} and {_loss(descent, 1):g} lead to the same play, though "
                "the same estimate moves the play further when two rounds share it."
            )
    return None


def _loss(descent: Descent, share: float) -> float:
    """The loss at this share of the way from the neutral loss to the furthest one."""
    return 1 - share if descent.neutral == 1 else descent.neutral + share * (1 - descent.neutral)


def _is_clipped(descent: Descent, s: int) -> bool:
    def changes(earlier: float, later: float) -> dict[int, tuple[int, float]]:
        return {s - 1: (0, _loss(descent, earlier)), s: (0, _loss(descent, later))}

    def probability(earlier: float) -> float:
        """That of the first arm in round s, which the round before can change if there is no delay."""
        return descent.replay(changes(earlier, 0))[1][s, 0]

    plays = [descent.answer(changes(0, share)) for share in (0, LARGE, 1)]
    if min(play.min() for play in plays) <= 0:
        return False
    none, large, largest = map(log_odds, plays)
    if not isclose(large, largest, abs_tol=1e-7) or isclose(none, largest, abs_tol=1e-4):
        return False
    half = LARGE / 2 / probability(0)  # of the large loss's estimate
    earlier = min(half * descent.plays[s - 1][0], LARGE / 2)
    shared = descent.answer(changes(earlier, min(half * probability(earlier), LARGE / 2)))
    return shared.min() > 0 and (log_odds(shared) - none) / (largest - none) > FURTHER
