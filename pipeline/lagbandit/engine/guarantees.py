"""Asks a learner for its bounds on a game, and decides whether they apply to that game."""

from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from lagbandit import validate
from lagbandit.engine.contract import Contract, Guarantee, NotApplicable, as_guarantee
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.tuning import as_numbers
from lagbandit.errors import InputError
from lagbandit.jit.guards import is_built_in
from lagbandit.regret import MEASURES, PROVABLE_ORDERS
from lagbandit.worlds.environment import TRAITS
from lagbandit.worlds.game import Game

UNSTATED = {"theorem": "The learner states no theorem.", "sharp": "The learner states no sharp bound."}


class Bound(NamedTuple):
    """The value of a learner's bound on one game, or the reason why it has none."""

    value: float | None = None
    reason: str | None = None
    terms: dict[str, float] | None = None
    curve: list[float] | None = None  # the value at each checkpoint, if the learner gives that
    probability: float | None = None  # that one run meets the bound; None for a bound on the expectation
    orders: tuple[str, ...] = ()  # the orders of growth that the bound proves
    switches: int = 0  # the most that the bound allows the comparator


def guarantee(simulation: Simulation, name: str) -> Bound:
    """Returns the learner's bound on the simulation's game. `name` is "theorem" or "sharp"."""
    return stated(simulation, name, simulation.game)


def stated(simulation: Simulation, name: str, game: Game) -> Bound:
    """Returns the learner's bound on `game`. A new instance is asked, because it sees the whole game."""
    if name not in Contract(simulation.cls).methods:
        return Bound(reason=UNSTATED[name])
    return _ask(simulation.build, simulation.name, name, game)


def tuning_and_bounds(simulation: Simulation) -> tuple[dict[str, float], Bound, Bound]:
    """Returns the learner's tuning before play, its theorem and its sharp bound.

    One instance of a built-in learner gives all three, since only `sharp`, which is asked last, may change
    it. Any method of a plug-in might, so each is asked of a new instance.
    """
    methods = Contract(simulation.cls).methods
    shared = simulation.build() if methods and is_built_in(simulation.cls) else None

    def instance() -> Any:
        return simulation.build() if shared is None else shared

    tuned = as_numbers(instance().tuning()) if "tuning" in methods else {}
    theorem, sharp = (
        _ask(instance, simulation.name, name, simulation.game) if name in methods else Bound(reason=unstated)
        for name, unstated in UNSTATED.items()
    )
    return tuned, theorem, sharp


def _ask(instance: Callable[[], Any], learner_name: str, name: str, game: Game) -> Bound:
    """Calls the instance's method `name`, and returns the bound if it applies to the game."""
    try:
        promised = as_guarantee(getattr(instance(), name)(game.with_expected_delay()))
    except NotApplicable as failed:
        return Bound(reason=str(failed))
    if promised is None:
        return Bound(reason="The learner says that it does not apply here.")
    if promised.measure == "best_sequence":  # the game's own
        promised = promised._replace(measure="best_arm", switches=game.comparator_switches)
    if reason := _out_of_scope(promised, game):
        return Bound(reason=reason)
    curve = np.array(sum(promised.terms), float, ndmin=1)
    if not isfinite(curve[-1]):
        raise InputError(f"Learner '{learner_name}': its {name} bound is {curve[-1]}, not a finite number.")
    return Bound(
        value=float(curve[-1]),
        terms={term: float(np.asarray(value).item(-1)) for term, value in promised.terms._asdict().items()},
        curve=curve.tolist() if len(curve) == len(game.checkpoints) else None,
        probability=promised.probability,
        orders=tuple(validate.choice("order of growth", order, PROVABLE_ORDERS) for order in promised.orders),
        switches=int(promised.switches),
    )


def _out_of_scope(promised: Guarantee, game: Game) -> str | None:
    """Returns why the guarantee does not cover the game's traits or measure of regret, or None if it does."""
    validate.choice("measure of regret", promised.measure, MEASURES)
    if promised.probability is not None:
        validate.number("A bound's probability", promised.probability, 0, 1)
    covered = {validate.choice("trait", trait, TRAITS) for trait in promised.covers} | {"conversions"}
    if uncovered := sorted(game.traits - covered):
        return f"The bound does not allow for {TRAITS[uncovered[-1]]}."
    allowed, switches = validate.count("A bound's switches", promised.switches), game.comparator_switches
    if promised.measure == "best_arm" and switches:
        comparator = f"a comparator with switches={allowed}" if allowed else MEASURES["best_arm"].comparator
        reason = f"The bound is on regret against {comparator}, and here switches={switches}."
        return reason if switches > allowed else None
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
