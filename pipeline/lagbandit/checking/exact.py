"""The expected regret on tiny games, summed over every line of play, against the learner's own bounds."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lagbandit.checking.findings import Finding, Status
from lagbandit.checking.probe import FORCING, Declined, Subject, game_of
from lagbandit.worlds.game import Game

HORIZONS, DELAYS = (4, 9), (0, 1, 3)
ROUNDING = 1e-9


def check(subject: Subject) -> Finding:
    if subject.has_coins:
        return Finding(Status.SKIPPED, "It draws from its own `rng`, so its plays cannot all be listed.")
    ratios, reasons, any_bound = [], [], False
    for losses, delay in _games():
        game = game_of(losses, delay)
        bounds = {name: subject.bound(game, name) for name in ("theorem", "sharp")}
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
            regret = expected_regret(subject, game, losses)
        except Declined:
            continue
        if regret > stated[name] + ROUNDING:
            return Finding(
                Status.FAILED,
                f"Its expected regret is {regret:.4g}, above its {name} of {stated[name]:.4g}, with a delay "
                f"of {delay} and the losses {losses.astype(int).tolist()}.",
            )
        ratios.append(regret / max(stated[name], ROUNDING))
    if not any_bound:
        return Finding(Status.SKIPPED, str(reasons[0]))
    if not ratios:
        return Finding(Status.VACUOUS, f"No play could exceed its bound in {max(HORIZONS)} rounds.")
    return Finding(Status.PASSED, f"At most {max(ratios):.2f} of its bound, on {len(ratios)} tiny games.")


def expected_regret(subject: Subject, game: Game, losses: np.ndarray) -> float:
    """For two arms. A line that asks for an arm with no probability has no weight."""
    lines = np.indices([2] * game.horizon).reshape(game.horizon, -1)
    probabilities = subject.play_seeds(game, losses, FORCING[lines])
    chances = np.take_along_axis(probabilities, lines[:, None], axis=1).prod(axis=(0, 1))
    return float(chances @ np.take_along_axis(losses, lines, axis=1).sum(axis=0) - losses.sum(axis=0).min())


def _games() -> Iterator[tuple[np.ndarray, int]]:
    """One arm is bad for the first rounds, and the other from then on."""
    for horizon, delay, turn, arm in product(HORIZONS, DELAYS, (0, 1, 3), (0, 1)):
        bad = np.where(np.arange(horizon) < turn, arm, 1 - arm)
        yield np.eye(2)[bad], delay
