"""What `lagbandit.simulate` and `lagbandit.bounds` play: one learner on arrays, with no results folder."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lagbandit import limits, validate
from lagbandit.cell import is_wrapper, layers_of, parameters_of, resolve, split_base
from lagbandit.config.sources import Sources
from lagbandit.engine.compatibility import check_learner
from lagbandit.engine.simulation import Simulation
from lagbandit.engine.traces import Played
from lagbandit.errors import InputError, unknown
from lagbandit.jit.guards import is_built_in
from lagbandit.plugins.shared_state import SharedState
from lagbandit.sweep import reproducibility
from lagbandit.worlds.game import Game


def simulation_of(
    learner: str | type,
    losses: ArrayLike,
    delays: ArrayLike,
    params: dict[str, Any],
    seed: int = 0,
    curves: bool | int | Sequence[int] = False,
) -> Simulation:
    """Returns a learner's simulation on arrays of losses and delays, after checking all three."""
    name, cls = learner.__name__ if isinstance(learner, type) else learner, class_of(learner, params)
    check_learner(name, cls)
    params = dict(params)  # a learner's own parameter keeps the name `switches`
    switches = 0 if "switches" in parameters_of(cls) else params.pop("switches", 0)
    if strays := params.keys() - parameters_of(cls):
        raise unknown(f"parameter of {name}", min(strays), parameters_of(cls))
    try:
        table, waits = _unmasked(losses), _unmasked(delays)
    except ValueError as error:
        raise InputError(f"losses must be a T x K table and delays a list of T numbers: {error}") from None
    if table.ndim != 2:
        raise InputError(f"losses must be a T x K table, not of shape {table.shape}.")
    horizon = validate.count("The number of rounds (rows of losses)", len(table), 1, limits.HORIZON)
    arms = validate.count("The number of arms (columns of losses)", table.shape[1], 2, limits.ARMS)
    if waits.dtype.kind == "f":  # as in a file, a delay that is missing never ends
        waits = np.where(np.isnan(waits), np.inf, waits)
    if waits.ndim == 0:
        waits = np.broadcast_to(waits, horizon)
    elif waits.shape == (horizon, 1):  # a data frame with one column
        waits = waits[:, 0]
    switches = validate.count("switches", switches, 0, limits.HORIZON)
    game = Game(arms, horizon, lambda _: table, waits, _checkpoints(curves, horizon), switches=switches)
    game.losses  # noqa: B018  # reading them checks them
    return Simulation(name, cls, game, params, seed)


def play_confirmed(simulation: Simulation, seeds: range) -> Played:
    """Plays the seeds. Raises InputError if a seed's result does not follow from that seed alone."""
    if not (plugins := [cls for cls in layers_of(simulation.cls) if not is_built_in(cls)]):
        return simulation.play(seeds)
    state = SharedState()
    for each in (*plugins, simulation.params):
        state.add(each)
    began = time.perf_counter()
    played = simulation.play(seeds)
    seconds = time.perf_counter() - began
    try:
        reproducibility.confirm(f"Learner '{simulation.name}'", simulation, seeds, played, state, seconds)
    except InputError:
        state.reset()  # it may have settled, and the next call would then show nothing
        raise
    return played


def _unmasked(values: ArrayLike) -> np.ndarray:
    """Returns the values as an array, with NaN for any that are masked."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return np.asarray(values)


def class_of(learner: str | type, params: dict[str, Any] | None = None) -> type:
    """Returns the class of a built-in learner's name. A wrapper comes round its `base`, if one is given."""
    cls: Any = learner
    if not isinstance(learner, type):
        sources = Sources()
        name = validate.choice("learner", learner, sources.names("learner"))
        cls = resolve(sources.option("learner", name)["_target_"])
    if not is_wrapper(cls) or not params or params.get("base") is None:
        return cls
    return cls.around(class_of(params["base"], split_base(params)[1]))


def _checkpoints(curves: bool | int | Sequence[int], horizon: int) -> int | list[int]:
    if isinstance(curves, bool):
        return 32 if curves else 1
    if isinstance(curves, Iterable):
        return sorted({horizon, *(validate.count("A round in curves", t, 0, horizon) for t in curves)} - {0})
    return validate.count("curves", curves, 1, limits.CHECKPOINTS)
