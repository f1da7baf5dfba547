"""Checks that a plug-in's result follows from its seed alone, by playing one seed again."""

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
    "Its instances share state (a class attribute, a global or a default argument), or it draws random "
    "numbers that do not come from `rng`."
)
STEERED = (
    "It lets `any_seed` change a number that all seeds share. Use `any_seed` only to skip work that "
    "`where` would undo, or set one_seed = True."
)


def confirm(simulation: Simulation, seeds: range, played: Played) -> None:
    """Raises InputError if a seed that is played again by itself gives another trace."""
    learner = simulation.cls
    while is_built_in(learner):
        if not (base := base_of(learner)):
            return
        learner = base
    width = simulation.width_for(seeds)
    if not issubclass(learner, Learner):
        _replay(simulation, seeds[-1:], played, SHARED)
        return
    # A seed alone costs a compiled learner as much as a whole group, so only its opening is played again.
    with at_width(width):
        first = simulation.of_seed(seeds.start)
        loops = [first.loop(seeds[:1]) for _ in range(2)]
        for block in islice(simulation.game.blocks(), 1):
            for loop in loops:
                simulation.advance(loop, seeds[:1], block)
        classes = [kind.cls for kind in object_types(Packed(loops[0]).kind) if not is_built_in(kind.cls)]
    if not np.array_equal(*(loop.expected_loss.values[0, :1] for loop in loops)):
        raise _refusal(simulation, seeds.start, SHARED)
    if width > 1 and len(seeds) > 1 and any(may_use(cls, "any_seed") for cls in classes):
        # Two of the first group, since one may be the very seed that steers it, and one of each other group.
        _replay(simulation, [seeds[1], *seeds[::width]], played, STEERED)


def _replay(simulation: Simulation, seeds: range | list[int], played: Played, cause: str) -> None:
    for seed in seeds:
        alone, rows = simulation.play(range(seed, seed + 1)).traces, played.traces["seed"] == seed
        for column in ("regret", "realised_regret", "best_arm_probability", "skipped", "restarts"):
            if not np.array_equal(alone[column], played.traces[column][rows], equal_nan=True):
                raise _refusal(simulation, seed, cause)


def _refusal(simulation: Simulation, seed: int, cause: str) -> InputError:
    return InputError(
        f"Learner '{simulation.name}': seed {seed} gave another result when played again, alone. {cause}"
    )
