"""Asks a learner for its guarantees on a game."""

from typing import Any, NamedTuple

import numpy as np

from lagbandit import validate
from lagbandit.engine.contract import Guarantee, NotApplicable, Terms
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError
from lagbandit.worlds.environment import MEASURES, TRAITS
from lagbandit.worlds.game import Game

UNSTATED = {"theorem": "The learner states no theorem.", "sharp": "Neither master theorem is applied to it."}
ORDERS = ("rate", "oracle_rate", "ln(T)")  # that a guarantee can say it proves


class Bound(NamedTuple):
    value: float | None = None
    reason: str | None = None  # why there is no value
    terms: dict[str, float] | None = None
    curve: list[float] | None = None  # at each checkpoint, if the learner gives one
    probability: float | None = None  # that one run meets it; None for a bound on the expectation
    orders: tuple[str, ...] = ()  # of growth, that it proves


def guarantee(match: Simulation, name: str) -> Bound:
    """The learner's `theorem` or `sharp` on the match's game."""
    return stated(match, name, match.game)


def stated(match: Simulation, name: str, game: Game) -> Bound:
    """The bound on `game`. It comes from an instance of its own, since it sees the whole game."""
    if not hasattr(match.cls, name):
        return Bound(reason=UNSTATED[name])
    try:
        said = getattr(match.build(), name)(game.with_expected_delay())
    except NotApplicable as failed:
        return Bound(reason=str(failed))
    if said is None:
        return Bound(reason="The learner says that it does not apply here.")
    said = said if isinstance(said, Guarantee) else Guarantee(said)
    if reason := _out_of_scope(said, game):
        return Bound(reason=reason)
    terms = said.bound if isinstance(said.bound, Terms) else Terms(other=said.bound)
    curve = np.atleast_1d(sum(terms)).astype(float)
    if not np.isfinite(curve[-1]):
        raise InputError(f"Learner '{match.name}': its {name} bound is {curve[-1]}, not a finite number.")
    return Bound(
        value=float(curve[-1]),
        terms={term: float(np.ravel(value)[-1]) for term, value in terms._asdict().items()},
        curve=curve.tolist() if len(curve) == len(game.checkpoints) else None,
        probability=said.probability,
        orders=tuple(validate.choice("order of growth", order, ORDERS) for order in said.orders),
    )


def _out_of_scope(said: Guarantee, game: Game) -> str | None:
    validate.choice("measure of regret", said.measure, MEASURES)
    if said.probability is not None:
        validate.number("A bound's probability", said.probability, 0, 1)
    covered = {validate.choice("trait", trait, TRAITS) for trait in said.covers} | {"conversions"}
    if uncovered := sorted(game.traits - covered):
        return f"The bound does not allow for {TRAITS[uncovered[-1]]}."
    # The best mean is no better than the best arm in hindsight, on average.
    implied = said.measure == "best_arm" and game.measure == "pseudo" and said.probability is None
    # With no class of its own, a world's policies are its arms.
    same = said.measure == "best_policy" and game.environment.policies is None
    if (
        said.measure == game.measure
        or implied
        or (same and not _out_of_scope(said._replace(measure="best_arm"), game))
    ):
        return None
    about, here = MEASURES[said.measure], MEASURES[game.measure]
    return f"The bound is on regret against {about}, and here regret is against {here}."


def tuning(match: Simulation) -> dict[str, Any]:
    """The values that the learner settled on, if it tells."""
    settled = match.build().tuning() if hasattr(match.cls, "tuning") else {}
    return {name: float(value) for name, value in settled.items()}
