"""The Python interface. Imports wait for the call, so that `load` never needs the engine or Numba."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from lagbandit import limits, validate
from lagbandit.errors import InputError, unknown

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import ArrayLike

    from lagbandit.analysis.profile.facts import Profile
    from lagbandit.analysis.results import Results
    from lagbandit.analysis.search.findings import Findings
    from lagbandit.checking.driver import Checked
    from lagbandit.engine.simulation import Simulation

log = logging.getLogger("lagbandit")

Params = Mapping[str, Any] | None  # the dotted config keys, such as "delays.d"
Folders = str | PathLike[str] | Sequence[str | PathLike[str]]
Bounds = str | Sequence[str] | Mapping[str, str]  # "[NAME=]FORMULA", several of them, or formulas by name

CURVE = ("seed", "t", "regret", "realised_regret", "best_arm_probability")


def run(
    *,
    params: Params = None,
    bound: Bounds = (),
    probability: float | None = None,
    average: bool = False,
    config_dir: Folders = (),
    **keys: Any,
) -> Results:
    """What `lagbandit run` does. Keywords are the config's top-level keys, and a list is a sweep.

    A learner may be a class, and losses or delays a function, an array or a data frame.
    """
    from lagbandit.analysis.bound_kinds import kind_of_bounds
    from lagbandit.analysis.report.view import View
    from lagbandit.analysis.results import analyse
    from lagbandit.config import python_call
    from lagbandit.config.request import Request
    from lagbandit.running import driver, publishing

    claims = _claims(bound)
    sense = kind_of_bounds(claims, probability, average)
    with python_call.keywords(keys, params) as keywords:
        request = Request(keywords, _folders(config_dir), claims, default_study="paper", sense=sense)
        out, flags = request.out("run"), (f"--bound={name}={text}" for name, text in claims.items())
        results = analyse(driver.run(request, out, request.command("run", *flags, *sense.flags)))
        if errors := results.summary["error"].drop_nulls().to_list():
            log.warning("%s of the cells failed. The first: %s", f"{len(errors):,}", errors[0])
        log.info("Report: %s/%s", out.rstrip("/"), publishing.publish(View(results), out))
    return results


def worst_case(
    *,
    bound: str = "theorem",
    where: str = "",
    terms: bool = False,
    params: Params = None,
    config_dir: Folders = (),
    **keys: Any,
) -> Findings:
    """What `lagbandit worst-case` does, with the keywords of `run`. `trials` caps the games tried."""
    from lagbandit.analysis.stats.stated_bounds import BUILT_IN
    from lagbandit.config import python_call
    from lagbandit.config.request import Request
    from lagbandit.search import driver

    claims = {} if bound in BUILT_IN else _claims(bound)
    flags = [f"--bound={bound}", *([f"--where={where}"] if where else []), *(["--terms"] if terms else [])]
    with python_call.keywords(keys, params) as keywords:
        request = Request(keywords, _folders(config_dir), claims, searching=True)
        out, command = request.out("worst-case"), request.command("worst-case", *flags)
        findings = driver.worst_case(request, out, command, next(iter(claims), bound), where, terms)
        if findings.failed:
            log.warning("%s", findings.conclusion)
        log.info("Page: %s", findings.page)
    return findings


def check(
    learner: str | type | Sequence[str | type],
    *,
    like: str | type | None = None,
    bound: str = "theorem",
    params: Params = None,
    config_dir: Folders = (),
    **keys: Any,
) -> Checked:
    """What `lagbandit check` does. `like` should make the same plays; overrides may follow its name."""
    from lagbandit.analysis.stats.stated_bounds import BUILT_IN
    from lagbandit.checking import driver
    from lagbandit.config import python_call
    from lagbandit.config.keywords import Keywords
    from lagbandit.config.request import Request

    claims = {} if bound in BUILT_IN else _claims(bound)
    with python_call.keywords({"learner": learner, **keys}, params) as keywords:
        request, other = Request(keywords, _folders(config_dir), claims), None
        if isinstance(like, str):
            other = Request(f"learner={like}".split(), _folders(config_dir))
        elif like is not None:
            other = Request(Keywords({"learner": like}, keywords.scratch), _folders(config_dir))
        return driver.check(request, other, next(iter(claims), bound))


def profile(
    *,
    simulation: bool = True,
    silence: str | None = None,
    params: Params = None,
    config_dir: Folders = (),
    **keys: Any,
) -> Profile:
    """What `lagbandit profile` does, with the keywords of `run`. See its `recommendation`.

    `silence` says what a row with no feedback is: a "failure" to convert, or an outcome that was "lost".
    """
    from lagbandit.config import python_call
    from lagbandit.config.request import Request
    from lagbandit.profiling import driver

    flags = [] if simulation else ["--no-simulation"]
    if silence is not None:
        flags.append(f"--silence={silence}")
    with python_call.keywords(keys, params) as keywords:
        request = Request(keywords, _folders(config_dir), defaults={"learner": driver.LEARNERS})
        out, command = request.out("profile"), request.command("profile", *flags)
        described, _, page = driver.profile(request, out, command, simulation, silence)
        if described.question:
            log.warning('%s Pass silence="failure" or silence="lost".', described.question)
        log.info("Page: %s/%s", out.rstrip("/"), page)
    return described


def simulate(
    learner: str | type,
    losses: ArrayLike,
    delays: ArrayLike,
    seeds: int = 64,
    seed: int = 0,
    *,
    curves: bool | int | Sequence[int] = False,
    **params: Any,
) -> pl.DataFrame:
    """Play a learner, given by name or as a class, on T x K losses, in this process.

    `delays` is one number, T of them, or T x K. `seed` is the root seed. Returns a row for each seed: `seed`,
    `regret` and `realised_regret`. With `curves` there is a row for each seed and recorded round `t`: these
    are log-spaced, 32 or as many as you say, or the rounds that you list, and they end with T.

    >>> simulate("uniform", [[0, 1], [0, 1]], [1, 0], seeds=2)["regret"].to_list()
    [1.0, 1.0]
    """
    import polars as pl

    count = validate.count("seeds", seeds, 1, limits.SEEDS)
    match = _match(learner, losses, delays, params, validate.count("seed", seed), curves)
    traces = match.play(range(count)).traces
    columns = ("seed", "regret", "realised_regret") if curves is False else CURVE
    return pl.DataFrame({column: traces[column] for column in columns})


def bounds(learner: str | type, losses: ArrayLike, delays: ArrayLike, **params: Any) -> dict[str, float]:
    """`rate` and `oracle_rate` on this game, and the learner's `theorem` and `sharp` where they apply.

    >>> sorted(bounds("exp3", [[0, 1], [0, 1]], [1, 0]))
    ['oracle_rate', 'rate', 'sharp']
    """
    from lagbandit.engine.guarantees import guarantee

    match = _match(learner, losses, delays, params)
    stated = {name: guarantee(match, name).value for name in ("theorem", "sharp")}
    applicable = {name: value for name, value in stated.items() if value is not None}
    return {"rate": match.game.rate, "oracle_rate": match.game.oracle_rate, **applicable}


def load(out: str | PathLike[str], everything: bool = False) -> Results:
    """The latest sweep in a results folder or under an s3:// prefix, or with `everything` all its sweeps."""
    from lagbandit.analysis.results import analyse
    from lagbandit.store.reading import read

    return analyse(read(fspath(out), everything=everything))


def _claims(bound: Bounds) -> dict[str, str]:
    from lagbandit.config.bounds import named_bounds

    if isinstance(bound, Mapping):
        return {str(name): str(formula) for name, formula in bound.items()}
    return named_bounds([bound] if isinstance(bound, str) else bound)


def _folders(given: Folders) -> list[str]:
    return [fspath(given)] if isinstance(given, str | PathLike) else [fspath(each) for each in given]


def _checkpoints(curves: bool | int | Sequence[int], horizon: int) -> int | list[int]:
    if isinstance(curves, bool):
        return 32 if curves else 1
    if isinstance(curves, Iterable):
        return sorted({horizon, *(validate.count("A round in curves", t, 0, horizon) for t in curves)} - {0})
    return validate.count("curves", curves, 1, limits.CHECKPOINTS)


def _match(
    learner: str | type,
    losses: ArrayLike,
    delays: ArrayLike,
    params: dict[str, Any],
    seed: int = 0,
    curves: bool | int | Sequence[int] = False,
) -> Simulation:
    import numpy as np

    from lagbandit.cell import parameters_of
    from lagbandit.engine.compatibility import check_learner
    from lagbandit.engine.simulation import Simulation
    from lagbandit.learners.catalogue import class_of
    from lagbandit.worlds.game import Game

    name, cls = learner.__name__ if isinstance(learner, type) else learner, class_of(learner, params)
    check_learner(name, cls)
    if strays := params.keys() - parameters_of(cls):
        raise unknown(f"parameter of {name}", min(strays), parameters_of(cls))
    try:
        table, waits = np.asarray(losses), np.asarray(delays)
    except ValueError as error:
        raise InputError(f"losses must be a T x K table and delays a list of T numbers: {error}") from None
    if table.ndim != 2:
        raise InputError(f"losses must be a T x K table, not of shape {table.shape}.")
    horizon = validate.count("The number of rounds (rows of losses)", len(table), 1, limits.HORIZON)
    arms = validate.count("The number of arms (columns of losses)", table.shape[1], 2, limits.ARMS)
    if waits.ndim == 0:
        waits = np.broadcast_to(waits, horizon)
    elif waits.shape == (horizon, 1):  # a data frame with one column
        waits = waits[:, 0]
    game = Game(arms, horizon, lambda _: table, waits, _checkpoints(curves, horizon))
    game.losses  # noqa: B018  # reading them checks them
    return Simulation(name, cls, game, params, seed)
