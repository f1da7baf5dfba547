"""Asks a learner for its guarantees on a game."""

from collections.abc import Iterator
from math import sqrt
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from lagbandit import checks
from lagbandit.engine.learner import Guarantee, NotApplicable, Terms
from lagbandit.engine.match import Match
from lagbandit.errors import InputError
from lagbandit.problems.game import Game
from lagbandit.problems.setting import MEASURES, TRAITS

UNSTATED = {"theorem": "The learner states no theorem.", "sharp": "Neither master theorem is applied to it."}
SAMPLED_SEEDS = 8  # whose delays stand for all, where each seed has its own


class Bound(NamedTuple):
    value: float | None = None
    reason: str | None = None  # why there is no value
    terms: dict[str, float] | None = None
    curve: list[float] | None = None  # at each checkpoint, if the learner gives one
    probability: float | None = None  # that one run meets it; None for a bound on the expectation
    se: float | None = None  # the standard error of `value`, where that is a mean over seeds


def sampled(match: Match) -> Iterator[Match]:
    """The match, or that of each of the first few seeds if they have their own delays."""
    return map(match.of_seed, range(1 if match.game.own_delays is None else SAMPLED_SEEDS))


def guarantee(match: Match, name: str) -> Bound:
    """The learner's `theorem` or `sharp`. Where seeds have their own delays, it is a mean over some."""
    return averaged([stated(each, name) for each in sampled(match)])


def averaged(bounds: list[Bound]) -> Bound:
    first, values = bounds[0], [bound.value for bound in bounds if bound.value is not None]
    if failed := [bound for bound in bounds if bound.value is None]:
        return failed[0]
    if all(bound == first for bound in bounds):
        return first
    if first.probability is not None:
        return Bound(reason="It bounds one run by that run's delays, and here each seed draws its own.")
    terms = [bound.terms or {} for bound in bounds]
    return Bound(
        value=fmean(values),
        terms={term: fmean(each[term] for each in terms) for term in terms[0]},
        curve=first.curve and np.mean([bound.curve or [] for bound in bounds], axis=0).tolist(),
        se=stdev(values) / sqrt(len(values)),
    )


def stated(match: Match, name: str) -> Bound:
    """The bound on this one game, from an instance of its own, since it sees the whole game."""
    if not hasattr(match.cls, name):
        return Bound(reason=UNSTATED[name])
    try:
        said = getattr(match.build(), name)(match.game)
    except NotApplicable as failed:
        return Bound(reason=str(failed))
    if said is None:
        return Bound(reason="The learner says that it does not apply here.")
    said = said if isinstance(said, Guarantee) else Guarantee(said)
    if reason := _out_of_scope(said, match.game):
        return Bound(reason=reason)
    terms = said.bound if isinstance(said.bound, Terms) else Terms(other=said.bound)
    curve = np.atleast_1d(sum(terms)).astype(float)
    if not np.isfinite(curve[-1]):
        raise InputError(f"Learner '{match.name}': its {name} bound is {curve[-1]}, not a finite number.")
    return Bound(
        value=float(curve[-1]),
        terms={term: float(np.ravel(value)[-1]) for term, value in terms._asdict().items()},
        curve=curve.tolist() if len(curve) == len(match.game.checkpoints) else None,
        probability=said.probability,
    )


def _out_of_scope(said: Guarantee, game: Game) -> str | None:
    checks.choice("measure of regret", said.measure, MEASURES)
    if said.probability is not None:
        checks.number("A bound's probability", said.probability, 0, 1)
    covered = {checks.choice("trait", trait, TRAITS) for trait in said.covers} | {"conversions"}
    if uncovered := sorted(game.traits - covered):
        return f"The bound does not allow for {TRAITS[uncovered[-1]]}."
    # The best mean is no better than the best arm in hindsight, on average.
    implied = said.measure == "best_arm" and game.measure == "pseudo" and said.probability is None
    # With no class of its own, a world's policies are its arms.
    same = said.measure == "best_policy" and game.setting.policies is None
    if (
        said.measure == game.measure
        or implied
        or (same and not _out_of_scope(said._replace(measure="best_arm"), game))
    ):
        return None
    about, here = MEASURES[said.measure], MEASURES[game.measure]
    return f"The bound is on regret against {about}, and here regret is against {here}."


def tuning(match: Match) -> dict[str, Any]:
    """The values that the learner settled on, if it tells."""
    settled = match.build().tuning() if hasattr(match.cls, "tuning") else {}
    return {name: float(value) for name, value in settled.items()}
