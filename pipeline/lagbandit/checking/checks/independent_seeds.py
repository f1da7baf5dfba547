"""The check `seeds`: a seed must play the same when it is repeated, and beside other seeds."""

import numpy as np

from lagbandit.checking.harness import LearnerUnderTest, first_difference, game_of
from lagbandit.checking.result import CheckResult, Status

ARMS, HORIZON, SEEDS = 2, 1000, 6
REMEDY = (
    "Look for state that outlives an instance (a class attribute, a global, a default argument), for random "
    "numbers that do not come from `rng`, and for an `any_seed` that changes an ordinary number."
)


def check(learner: LearnerUnderTest) -> CheckResult:
    rng = np.random.default_rng(0)
    losses = (rng.random((HORIZON, ARMS)) < np.linspace(0.3, 0.8, ARMS)).astype(float)
    game, draws = game_of(losses, rng.integers(4, size=HORIZON)), rng.random((HORIZON, SEEDS))

    first, again = (learner.play(game, losses, draws[:, 0]) for _ in range(2))
    if t := first_difference(first, again):
        return CheckResult(Status.FAILED, f"Seed 0, played twice, differs from round {t} on. {REMEDY}")
    together = learner.play_seeds(game, losses, draws)
    for seed in range(SEEDS):
        if t := first_difference(learner.play(game, losses, draws[:, seed], seed), together[:, :, seed]):
            found = f"Seed {seed} plays differently alone and beside other seeds, from round {t} on."
            return CheckResult(Status.FAILED, f"{found} {REMEDY}")
    return CheckResult(Status.PASSED, f"{SEEDS} seeds play the same, to the bit, alone, together and again.")
