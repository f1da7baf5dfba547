"""Tells a clipped estimate from a floor under the probabilities.

With either, two large losses on a rare arm lead to the same play. A floor, such as that of fixed share or of
explicit exploration, stops the play there however the loss is divided. A clip applies to each round's
estimate, so the same estimate in two parts takes the play further.
"""

from math import isclose

from lagbandit.checking.forced_run import log_odds
from lagbandit.checking.rare_arm_run import RareArmRun

LARGE = 0.9  # of the largest loss
FURTHER = 1.1  # times as far as the largest loss moves the play


def evidence(run: RareArmRun) -> str | None:
    """Returns a sentence that shows that the learner clips its estimates, or None if it does not."""
    for s in run.sampled_rounds():
        if _is_clipped(run, s):
            return (
                f"It clips its estimates: on an arm played with probability {run.plays[s][0]:.2g}, the "
                f"losses {_loss(run, LARGE):g} and {_loss(run, 1):g} lead to the same play, though "
                "the same estimate moves the play further when two rounds share it."
            )
    return None


def _loss(run: RareArmRun, share: float) -> float:
    """Returns the loss at this share of the way from the neutral loss to the furthest one."""
    return 1 - share if run.neutral == 1 else run.neutral + share * (1 - run.neutral)


def _is_clipped(run: RareArmRun, s: int) -> bool:
    """Returns whether two large losses in round `s` give the same play, and a split one goes further."""

    def changes(earlier: float, later: float) -> dict[int, tuple[int, float]]:
        return {s - 1: (0, _loss(run, earlier)), s: (0, _loss(run, later))}

    def probability(earlier: float) -> float:
        """Returns the first arm's probability in round s, which with no delay depends on the round before."""
        return run.replay(changes(earlier, 0))[1][s, 0]

    plays = [run.play_after(changes(0, share)) for share in (0, LARGE, 1)]
    if min(play.min() for play in plays) <= 0:
        return False
    none, large, largest = map(log_odds, plays)
    if not isclose(large, largest, abs_tol=1e-7) or isclose(none, largest, abs_tol=1e-4):
        return False
    half = LARGE / 2 / probability(0)  # of the large loss's estimate
    earlier = min(half * run.plays[s - 1][0], LARGE / 2)
    shared = run.play_after(changes(earlier, min(half * probability(earlier), LARGE / 2)))
    return shared.min() > 0 and (log_odds(shared) - none) / (largest - none) > FURTHER
