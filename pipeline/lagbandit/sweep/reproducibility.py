"""Checks that a seed's result follows from that seed alone, by playing it again.

State that runs share may have settled, and then all later seeds agree. So it is first put back as it was.
"""

import time
from functools import partial
from itertools import islice

import numpy as np

from lagbandit.cell import records_among
from lagbandit.engine.grouping import CannotShareLoop, is_all_compiled
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.traces import Played
from lagbandit.errors import IrreproducibleError
from lagbandit.jit.fingerprint import may_use
from lagbandit.jit.guards import is_built_in
from lagbandit.jit.packing import Packed, object_types
from lagbandit.jit.widths import at_width
from lagbandit.plugins.shared_state import SharedState

SHARED = (
    "Its runs share state (a class attribute, a global or a default argument), or it draws random "
    "numbers that do not come from `rng`."
)
STEERED = (
    "It lets `any_seed` change a number that all seeds share. Use `any_seed` only to skip work that "
    "`where` would undo, or set one_seed = True."
)
COMPARED = ("regret", "realised_regret", "best_arm_probability", "skipped", "restarts")
MOST_REPLAYS = 16  # one seed may agree by chance, as when the first run chose one of two arms for all


def confirm(
    culprit: str, simulation: Simulation, seeds: range, played: Played, state: SharedState, seconds: float
) -> None:
    """Raises InputError if a seed gives another result alone. `culprit` names the plug-ins.

    `seconds` is what playing the seeds took. If the plug-ins' `state` has changed, more seeds are played
    again, for up to twice that long. The limit is for a plug-in that then has to load its data again.
    """
    width = played.width
    in_lanes = width > 1 and is_all_compiled(simulation.cls)
    alone = partial(_opening if in_lanes else _alone, simulation, width)
    expected = alone if in_lanes else partial(_trace, played)
    state.spare_seconds[culprit] += 2 * seconds
    if state.spare_seconds[culprit] > 0 and state.has_changed():
        for seed in seeds[::-1][: 1 if in_lanes else MOST_REPLAYS]:
            first, began = expected(seed), time.perf_counter()
            with state.put_back():
                state.reset()
                _require_same(culprit, seed, first, alone(seed), SHARED)
            took = time.perf_counter() - began
            state.spare_seconds[culprit] -= took
            if state.spare_seconds[culprit] <= took:
                break
        if len(seeds) == 1:  # a first run shows nothing of what it leaves for the next
            with state.put_back():
                _require_same(culprit, seeds[0], first, alone(seeds[0]), SHARED)
    else:
        _require_same(culprit, seeds[-1], expected(seeds[-1]), alone(seeds[-1]), SHARED)
    if in_lanes and len(seeds) > 1 and _may_use_any_seed(simulation, width):
        # Two of the first group, since one may be the very seed that steers it, and one of each other group.
        for seed in (seeds[1], *seeds[::width]):
            _require_same(culprit, seed, _trace(played, seed), _alone(simulation, width, seed), STEERED)


def _require_same(culprit: str, seed: int, first: np.ndarray, again: np.ndarray, cause: str) -> None:
    if not np.array_equal(first, again, equal_nan=True):
        raise IrreproducibleError(
            f"{culprit}: seed {seed} gave another result when played again, alone. {cause}"
        )


def _alone(simulation: Simulation, width: int, seed: int) -> np.ndarray:
    return _trace(simulation.play(range(seed, seed + 1), width=width), seed)


def _opening(simulation: Simulation, width: int, seed: int) -> np.ndarray:
    """Returns a seed's loss in the first block. In lanes, its whole game would cost as much as all seeds'."""
    with at_width(width):
        try:
            loop = simulation.loop(range(seed, seed + 1))
        except CannotShareLoop:
            return _opening(simulation, 1, seed)
        for block in islice(simulation.game.blocks(), 1):
            simulation.advance(loop, block)
    return loop.expected_loss.values[0, :1]


def _trace(played: Played, seed: int) -> np.ndarray:
    rows = played.traces["seed"] == seed
    return np.array([played.traces[column][rows] for column in (*COMPARED, *records_among(played.traces))])


def _may_use_any_seed(simulation: Simulation, width: int) -> bool:
    with at_width(width):
        kinds = object_types(Packed(simulation.compiled(range(1))).kind)
        return any(may_use(kind.cls, "any_seed") for kind in kinds if not is_built_in(kind.cls))
