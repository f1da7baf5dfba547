"""Checks that a seed's result follows from that seed alone, by playing it again on a fresh copy of the code.

On the same copy, state that is shared between instances may have settled, and then every seed agrees.
"""

from itertools import islice

import numpy as np

from lagbandit.cell import base_of
from lagbandit.engine.contract import Learner
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.traces import Played
from lagbandit.errors import InputError
from lagbandit.jit.fingerprint import may_use
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.lanes import at_width
from lagbandit.jit.packing import Packed, object_types

SHARED = (
    "Its runs share state (a class attribute, a global or a default argument), or it draws random "
    "numbers that do not come from `rng`."
)
STEERED = (
    "It lets `any_seed` change a number that all seeds share. Use `any_seed` only to skip work that "
    "`where` would undo, or set one_seed = True."
)
COMPARED = ("regret", "realised_regret", "best_arm_probability", "skipped", "restarts")


def last_seed(simulation: Simulation, seeds: range) -> np.ndarray:
    """Plays the last of these seeds alone, and returns the numbers that `confirm` compares.

    Where seeds share a loop, one costs as much as all, so only the opening is played.
    """
    if not _runs_in_lanes(simulation, seeds):
        return _trace(simulation.play(seeds[-1:]), seeds[-1])
    with at_width(simulation.width_for(seeds)):
        loop = simulation.loop(seeds[-1:])
        for block in islice(simulation.game.blocks(), 1):
            simulation.advance(loop, seeds[-1:], block)
    return loop.expected_loss.values[0, :1]


def confirm(culprit: str, simulation: Simulation, seeds: range, played: Played, fresh: np.ndarray) -> None:
    """Raises InputError unless the seeds that were played agree with `fresh`.

    That is what `last_seed` gave on new copies of the plug-ins, which `culprit` names.
    """
    if not _runs_in_lanes(simulation, seeds):
        require_same(culprit, seeds[-1], _trace(played, seeds[-1]), fresh)
        return
    require_same(culprit, seeds[-1], last_seed(simulation, seeds), fresh)
    if len(seeds) > 1 and _may_use_any_seed(simulation, seeds):
        # Two of the first group, since one may be the very seed that steers it, and one of each other group.
        for seed in (seeds[1], *seeds[:: simulation.width_for(seeds)]):
            alone = simulation.play(range(seed, seed + 1))
            require_same(culprit, seed, _trace(played, seed), _trace(alone, seed), STEERED)


def require_same(culprit: str, seed: int, first: np.ndarray, again: np.ndarray, cause: str = SHARED) -> None:
    if not np.array_equal(first, again, equal_nan=True):
        raise InputError(f"{culprit}: seed {seed} gave another result when played again, alone. {cause}")


def _trace(played: Played, seed: int) -> np.ndarray:
    rows = played.traces["seed"] == seed
    return np.array([played.traces[column][rows] for column in COMPARED])


def _runs_in_lanes(simulation: Simulation, seeds: range) -> bool:
    return _is_all_compiled(simulation.cls) and simulation.width_for(seeds) > 1


def _is_all_compiled(cls: type) -> bool:
    base = base_of(cls)
    return issubclass(cls, Learner) and (base is None or _is_all_compiled(base))


def _may_use_any_seed(simulation: Simulation, seeds: range) -> bool:
    with at_width(simulation.width_for(seeds)):
        kinds = object_types(Packed(simulation.loop(seeds[:1])).kind)
        return any(may_use(kind.cls, "any_seed") for kind in kinds if not is_built_in(kind.cls))
