"""Asks a learner for its bounds on a game, and decides whether they apply to that game."""

from typing import NamedTuple

import numpy as np

from lagbandit import validate
from lagbandit.engine.contract import Contract, Guarantee, NotApplicable, as_guarantee
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.tuning import as_numbers
from lagbandit.errors import InputError
from lagbandit.regret import MEASURES, PROVABLE_ORDERS
from lagbandit.worlds.environment import TRAITS
from lagbandit.worlds.game import Game

UNSTATED = {"theorem": "The learner states no theorem.", "sharp": "Neither master theorem is applied to it."}


class Bound(NamedTuple):
    """The value of a learner's bound on one game, or the reason why it has none."""

    value: float | None = None
    reason: str | None = None
    terms: dict[str, float] | None = None
    curve: list[float] | None = None  # the value at each checkpoint, if the learner gives that
    probability: float | None = None  # that one run meets the bound; None for a bound on the expectation
    orders: tuple[str, ...] = ()  # the orders of growth that the bound proves


def guarantee(simulation: Simulation, name: str) -> Bound:
    """Returns the learner's bound on the simulation's game. `name` is "theorem" or "sharp"."""
    return stated(simulation, name, simulation.game)


def stated(simulation: Simulation, name: str, game: Game) -> Bound:
    """Returns the learner's bound on `game`. A new instance is asked, because it sees the whole game."""
    if name not in Contract(simulation.cls).methods:
        return Bound(reason=UNSTATED[name])
    try:
        promised = as_guarantee(getattr(simulation.build(), name)(game.with_expected_delay()))
    except NotApplicable as failed:
        return Bound(reason=str(failed))
    if promised is None:
        return Bound(reason="The learner says that it does not apply here.")
    if reason := _out_of_scope(promised, game):
        return Bound(reason=reason)
    curve = np.atleast_1d(sum(promised.terms)).astype(float)
    if not np.isfinite(curve[-1]):
        raise InputError(
            f"Learner '{simulation.name}': its {name} bound is {curve[-1]}, not a finite number."
        )
    return Bound(
        value=float(curve[-1]),
        terms={term: float(np.ravel(value)[-1]) for term, value in promised.terms._asdict().items()},
        curve=curve.tolist() if len(curve) == len(game.checkpoints) else None,
        probability=promised.probability,
        orders=tuple(validate.choice("order of growth", order, PROVABLE_ORDERS) for order in promised.orders),
    )


def _out_of_scope(promised: Guarantee, game: Game) -> str | None:
    """Returns why the guarantee does not cover the game's traits or measure of regret, or None if it does."""
    validate.choice("measure of regret", promised.measure, MEASURES)
    if promised.probability is not None:
        validate.number("A bound's probability", promised.probability, 0, 1)
    covered = {validate.choice("trait", trait, TRAITS) for trait in promised.covers} | {"conversions"}
    if uncovered := sorted(game.traits - covered):
        return f"The bound does not allow for {TRAITS[uncovered[-1]]}."
    # The best mean is no better than the best arm in hindsight, on average.
    implied = promised.measure == "best_arm" and game.measure == "pseudo" and promised.probability is None
    # In a world with no class of policies, each arm is a policy.
    policies_are_arms = promised.measure == "best_policy" and game.environment.policies is None
    if (
        promised.measure == game.measure
        or implied
        or (policies_are_arms and not _out_of_scope(promised._replace(measure="best_arm"), game))
    ):
        return None
    about, here = MEASURES[promised.measure].comparator, MEASURES[game.measure].comparator
    return f"The bound is on regret against {about}, and here regret is against {here}."


def tuning(simulation: Simulation) -> dict[str, float]:
    """Returns the values of the learner's parameters before play, if it reports them."""
    return as_numbers(simulation.tuning())
