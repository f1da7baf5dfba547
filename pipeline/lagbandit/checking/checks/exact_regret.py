"""The check `exact`: on tiny games, the exact expected regret must meet the learner's own bounds."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lagbandit.checking.harness import FORCING_DRAWS, GameDeclined, LearnerUnderTest, game_of
from lagbandit.checking.result import CheckResult, Status
from lagbandit.worlds.game import Game

HORIZONS, DELAYS = (4, 9), (0, 1, 3)
ROUNDING = 1e-9


def check(learner: LearnerUnderTest) -> CheckResult:
    if learner.uses_rng:
        return CheckResult(Status.SKIPPED, "It draws from its own `rng`, so its plays cannot all be listed.")
    ratios, reasons, any_bound = [], [], False
    for losses, delay in _games():
        game = game_of(losses, delay).with_switches(learner.switches)
        bounds = {name: learner.bound(game, name) for name in ("theorem", "sharp")}
        stated = {
            name: bound.value
            for name, bound in bounds.items()
            if bound.value is not None and bound.probability is None
        }
        if not stated:
            reasons.append(bounds["theorem"].reason or "Its bound is on one run, not on the expectation.")
            continue
        any_bound, name = True, min(stated, key=stated.__getitem__)
        if stated[name] >= game.losses.worst_regret:
            continue
        try:
            regret = expected_regret(learner, game, losses)
        except GameDeclined:
            continue
        if regret > stated[name] + ROUNDING:
            return CheckResult(
                Status.FAILED,
                f"Its expected regret is {regret:.4g}, above its {name} of {stated[name]:.4g}, with a delay "
                f"of {delay} and the losses {losses.astype(int).tolist()}.",
            )
        ratios.append(regret / max(stated[name], ROUNDING))
    if not any_bound:
        return CheckResult(Status.SKIPPED, str(reasons[0]))
    if not ratios:
        return CheckResult(Status.VACUOUS, f"No play could exceed its bound in {max(HORIZONS)} rounds.")
    return CheckResult(Status.PASSED, f"At most {max(ratios):.2f} of its bound, on {len(ratios)} tiny games.")


def expected_regret(learner: LearnerUnderTest, game: Game, losses: np.ndarray) -> float:
    """Returns the expected regret on two arms, as a sum over every sequence of arms played."""
    sequences = np.indices([2] * game.horizon).reshape(game.horizon, -1)
    probabilities = learner.play_seeds(game, losses, FORCING_DRAWS[sequences])
    chances = np.take_along_axis(probabilities, sequences[:, None], axis=1).prod(axis=(0, 1))
    return float(chances @ np.take_along_axis(losses, sequences, axis=1).sum(axis=0) - game.losses.best[-1])


def _games() -> Iterator[tuple[np.ndarray, int]]:
    """Yields losses and a delay. One arm is bad in the first rounds, and the other from then on."""
    for horizon, delay, switch, arm in product(HORIZONS, DELAYS, (0, 1, 3), (0, 1)):
        bad = np.where(np.arange(horizon) < switch, arm, 1 - arm)
        yield np.eye(2)[bad], delay
