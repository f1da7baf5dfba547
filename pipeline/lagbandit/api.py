"""The Python interface. Imports wait for the call, so that `load` never needs the engine or Numba."""

from __future__ import annotations

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from lagbandit import checks, limits
from lagbandit.errors import InputError, unknown

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import ArrayLike

    from lagbandit.analysis.results import Results
    from lagbandit.engine.match import Match


def simulate(
    learner: str | type, losses: ArrayLike, delays: ArrayLike, seeds: int = 64, seed: int = 0, **params: Any
) -> pl.DataFrame:
    """Play a learner, given by name or as a class, on T x K losses and T delays, in this process.

    Returns a row for each seed: `seed`, `regret` and `realised_regret`. `seed` is the root seed.

    >>> simulate("uniform", [[0, 1], [0, 1]], [1, 0], seeds=2)["regret"].to_list()
    [1.0, 1.0]
    """
    import polars as pl

    count = checks.count("seeds", seeds, 1, limits.SEEDS)
    traces = _match(learner, losses, delays, params, checks.count("seed", seed)).play(range(count)).traces
    return pl.DataFrame({column: traces[column] for column in ("seed", "regret", "realised_regret")})


def bounds(learner: str | type, losses: ArrayLike, delays: ArrayLike, **params: Any) -> dict[str, float]:
    """`rate` and `oracle_rate` on this game, and the learner's `theorem` and `sharp` where they apply.

    >>> sorted(bounds("exp3", [[0, 1], [0, 1]], [1, 0]))
    ['oracle_rate', 'rate', 'sharp']
    """
    from lagbandit.engine.bounds import guarantee

    match = _match(learner, losses, delays, params)
    stated = {name: guarantee(match, name).value for name in ("theorem", "sharp")}
    applicable = {name: value for name, value in stated.items() if value is not None}
    return {"rate": match.game.rate, "oracle_rate": match.game.oracle_rate, **applicable}


def load(out: str | PathLike[str], everything: bool = False) -> Results:
    """The latest sweep in a results folder or under an s3:// prefix, or with `everything` all its sweeps."""
    from lagbandit.analysis.results import analyse
    from lagbandit.store.reading import read

    return analyse(read(fspath(out), everything=everything))


def _match(learner: str | type, losses: Any, delays: Any, params: dict[str, Any], seed: int = 0) -> Match:
    import numpy as np

    from lagbandit.cell import parameters_of
    from lagbandit.engine.match import Match, check_learner
    from lagbandit.problems.game import Game

    name, cls = (learner.__name__, learner) if isinstance(learner, type) else (learner, _built_in(learner))
    check_learner(name, cls)
    if strays := params.keys() - parameters_of(cls):
        raise unknown(f"parameter of {name}", min(strays), parameters_of(cls))
    try:
        table, waits = np.asarray(losses), np.asarray(delays)
    except ValueError as error:
        raise InputError(f"losses must be a T x K table and delays a list of T numbers: {error}") from None
    if table.ndim != 2:
        raise InputError(f"losses must be a T x K table, not of shape {table.shape}.")
    horizon = checks.count("The number of rounds (rows of losses)", len(table), 1, limits.HORIZON)
    arms = checks.count("The number of arms (columns of losses)", table.shape[1], 2, limits.ARMS)
    game = Game(arms, horizon, lambda _: table, waits)
    game.losses  # noqa: B018  # reading them checks them
    return Match(name, cls, game, params, seed)


def _built_in(name: str) -> type:
    from importlib.resources import files

    import yaml

    from lagbandit.cell import resolve

    configs = {
        file.name.removesuffix(".yaml"): file
        for file in files("lagbandit.conf").joinpath("learner").iterdir()
    }
    return resolve(yaml.safe_load(configs[checks.choice("learner", name, configs)].read_bytes())["_target_"])
