"""A seed's plays depend on that seed alone."""

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import Subject, game_of

ARMS, HORIZON, SEEDS = 2, 1000, 6
REMEDY = (
    "Look for state that outlives an instance (a class attribute, a global, a default argument), for random "
    "numbers that do not come from `rng`, and for an `any_seed` that changes an ordinary number."
)


def check(subject: Subject) -> Finding:
    rng = np.random.default_rng(0)
    losses = (rng.random((HORIZON, ARMS)) < np.linspace(0.3, 0.8, ARMS)).astype(float)
    game, draws = game_of(losses, rng.integers(4, size=HORIZON)), rng.random((HORIZON, SEEDS))

    first, again = (subject.play(game, losses, draws[:, 0]) for _ in range(2))
    if t := first_difference(first, again):
        return Finding(Status.FAILED, f"Seed 0, played twice, differs from round {t} on. {REMEDY}")
    together = subject.play_seeds(game, losses, draws)
    for seed in range(SEEDS):
        if t := first_difference(subject.play(game, losses, draws[:, seed], seed), together[:, :, seed]):
            found = f"Seed {seed} plays differently alone and beside other seeds, from round {t} on."
            return Finding(Status.FAILED, f"{found} {REMEDY}")
    return Finding(Status.PASSED, f"{SEEDS} seeds play the same, to the bit, alone, together and again.")


def first_difference(one: np.ndarray, other: np.ndarray, tolerance: float | np.ndarray = 0.0) -> int | None:
    """The first round, counted from 1, in which two records of probabilities differ."""
    differs = (np.abs(one - other) > tolerance).any(axis=1)
    return int(differs.argmax()) + 1 if differs.any() else None
