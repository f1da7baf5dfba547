"""The Python interface. Imports wait for the call, so that `load` never needs the engine or Numba."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lagbandit import limits, messages, validate
from lagbandit.errors import InputError

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import ArrayLike

    from lagbandit.analysis.claims import TypedBounds
    from lagbandit.analysis.profile.result import Profile
    from lagbandit.analysis.results import Results
    from lagbandit.analysis.search.findings import Findings
    from lagbandit.checking.driver import Checked
    from lagbandit.config.request import Arguments
    from lagbandit.config.sources import Folders

log = logging.getLogger("lagbandit")

Params = Mapping[str, Any] | None  # the dotted config keys, such as "delays.d"

CURVE = ("seed", "t", "regret", "realised_regret", "best_arm_probability")


def run(
    *,
    params: Params = None,
    bound: TypedBounds = (),
    claim: TypedBounds = (),
    probability: float | None = None,
    average: bool = False,
    config_dir: Folders = (),
    **keys: Any,
) -> Results:
    """What `lagbandit run` does. Keywords are the config's top-level keys, and a list is a sweep.

    A learner may be a class, and losses or delays a function, an array or a data frame. With `part`,
    it writes no report, and returns the whole sweep as far as it has come.
    """
    from lagbandit.analysis.report.publishing import publish
    from lagbandit.analysis.report.view import View
    from lagbandit.config.description import results_folder
    from lagbandit.running import driver

    with _call(keys, params, config_dir) as arguments:
        request = driver.read(arguments, bound, probability, average, claim)
        out = results_folder(request)
        if request.part:
            driver.run_part(request, request.part, out)
            return load(out)
        results = driver.run(request, out)
        if errors := results.summary["error"].drop_nulls().to_list():
            log.warning("%s of the cells failed. The first: %s", f"{len(errors):,}", errors[0])
        log.info("Report: %s/%s", out.rstrip("/"), publish(View(results, out), out))
    return results


def worst_case(
    *,
    bound: str | None = None,
    claim: TypedBounds = (),
    where: str = "",
    terms: bool = False,
    params: Params = None,
    config_dir: Folders = (),
    **keys: Any,
) -> Findings:
    """What `lagbandit worst-case` does, with the keywords of `run`. `trials` caps the games tried."""
    from lagbandit.search import driver

    with _call(keys, params, config_dir) as arguments:
        findings = driver.worst_case(arguments, bound, where, terms, claim)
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
    from lagbandit.checking import driver

    with _call({"learner": learner, **keys}, params, config_dir) as arguments:
        if like is None or isinstance(like, str):
            return driver.check(arguments, like, bound)
        with _call({"learner": like}, None, config_dir) as other:
            return driver.check(arguments, other, bound)


def profile(
    *,
    simulation: bool = True,
    silence: str | None = None,
    params: Params = None,
    config_dir: Folders = (),
    **keys: Any,
) -> Profile:
    """What `lagbandit profile` does, with the keywords of `run`. See `arms` and `recommendation`.

    `silence` says what a row with no feedback is: a "failure" to convert, or an outcome that was "lost".
    """
    from lagbandit.profiling import driver

    with _call(keys, params, config_dir) as arguments:
        described, _, page = driver.profile(arguments, simulation, silence)
        if obstacle := described.source.obstacle:
            log.warning("%s", " ".join([obstacle.headline, *obstacle.ways_on.values()]))
        log.info("Page: %s", page)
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
    `regret`, `realised_regret` and what the learner's `record()` gives. With `curves` there is a row for each
    seed and recorded round `t`: these are log-spaced, 32 or as many as you say, or the rounds that you list,
    and they end with T. With `switches`, regret is against the best sequence of arms with at most that
    many switches.

    >>> simulate("uniform", [[0, 1], [0, 1]], [1, 0], seeds=2)["regret"].to_list()
    [1.0, 1.0]
    """
    import polars as pl

    from lagbandit.cell import records_among
    from lagbandit.running.in_memory import play_confirmed, simulation_of

    count = validate.count("seeds", seeds, 1, limits.SEEDS)
    simulation = simulation_of(learner, losses, delays, params, validate.count("seed", seed), curves)
    traces = play_confirmed(simulation, range(count)).traces
    columns = ("seed", "regret", "realised_regret") if curves is False else CURVE
    return pl.DataFrame({column: traces[column] for column in (*columns, *records_among(traces))})


def bounds(learner: str | type, losses: ArrayLike, delays: ArrayLike, **params: Any) -> dict[str, float]:
    """`rate` and `oracle_rate` on this game, and the learner's `theorem` and `sharp` where they apply.

    >>> sorted(bounds("exp3", [[0, 1], [0, 1]], [1, 0]))
    ['oracle_rate', 'rate', 'sharp']
    """
    from lagbandit.engine.guarantees import guarantee
    from lagbandit.running.in_memory import simulation_of

    simulation = simulation_of(learner, losses, delays, params)
    stated = {name: guarantee(simulation, name).value for name in ("theorem", "sharp")}
    applicable = {name: value for name, value in stated.items() if value is not None}
    return {"rate": simulation.game.rate, "oracle_rate": simulation.game.oracle_rate, **applicable}


def load(out: str | PathLike[str], everything: bool = False) -> Results:
    """The latest sweep in a results folder or under an s3:// prefix, or with `everything` all its sweeps."""
    from lagbandit.analysis import results

    return results.load(fspath(out), everything)


@contextmanager
def _call(keys: Mapping[str, Any], params: Params, config_dir: Folders) -> Iterator[Arguments]:
    """Sets up logging, plug-in imports and a temporary folder for one call, and restores them afterwards."""
    from lagbandit.config.python_keywords import Keywords
    from lagbandit.config.request import Arguments
    from lagbandit.plugins.scope import one_command

    values = {key: value for key, value in keys.items() if value is not None}
    if not isinstance(params, Mapping | None):
        raise InputError(f'params is a mapping such as {{"delays.d": [10, 100]}}, not {params!r:.80}.')
    if twice := values.keys() & (params or {}).keys():
        raise InputError(f"{min(twice)} is given both as a keyword and in params.")
    with ExitStack() as stack:
        if not log.hasHandlers():
            stack.enter_context(messages.shown())
        stack.enter_context(one_command())
        scratch = stack.enter_context(TemporaryDirectory(prefix="lagbandit-"))
        yield Arguments(Keywords({**values, **(params or {})}, Path(scratch)), config_dir)
