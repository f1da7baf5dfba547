"""Asks a learner for its guarantees on a game."""

from typing import Any, NamedTuple

import numpy as np

from lagbandit.engine.learner import NotApplicable, Terms
from lagbandit.engine.match import Match
from lagbandit.errors import InputError

UNSTATED = {"theorem": "The learner states no theorem.", "sharp": "Neither master theorem is applied to it."}


class Bound(NamedTuple):
    value: float | None = None
    reason: str | None = None  # why there is no value
    terms: dict[str, float] | None = None
    curve: list[float] | None = None  # at each checkpoint, if the learner gives one


def guarantee(match: Match, name: str) -> Bound:
    """The learner's `theorem` or `sharp`, from an instance of its own, since it sees the whole game."""
    if not hasattr(match.cls, name):
        return Bound(reason=UNSTATED[name])
    try:
        stated = getattr(match.build(), name)(match.game)
    except NotApplicable as failed:
        return Bound(reason=str(failed))
    if stated is None:
        return Bound(reason="The learner says that it does not apply here.")
    terms = stated if isinstance(stated, Terms) else Terms(other=stated)
    curve = np.atleast_1d(sum(terms)).astype(float)
    if not np.isfinite(curve[-1]):
        raise InputError(f"Learner '{match.name}': its {name} bound is {curve[-1]}, not a finite number.")
    last = {term: float(np.ravel(value)[-1]) for term, value in terms._asdict().items()}
    return Bound(
        float(curve[-1]), None, last, curve.tolist() if len(curve) == len(match.game.checkpoints) else None
    )


def tuning(match: Match) -> dict[str, Any]:
    """The values that the learner settled on, if it tells."""
    stated = match.build().tuning() if hasattr(match.cls, "tuning") else {}
    return {name: float(value) for name, value in stated.items()}
