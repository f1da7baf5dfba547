"""What `profile` does: describes one sequence of delays, compares learners on it, and recommends one."""

import logging
from dataclasses import replace
from math import e, floor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from lagbandit.analysis.profile import page
from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.recommendation import UNIFORM, Recommendation, choose
from lagbandit.analysis.results import Results, analyse
from lagbandit.cell import Problem
from lagbandit.config import description
from lagbandit.config.axes import Axes
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import check_fit, feedback_of, knowledge_of
from lagbandit.engine.contract import Contract
from lagbandit.engine.guarantees import guarantee
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError, RunError
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete, runner_for
from lagbandit.plugins.inputs import without_secrets
from lagbandit.plugins.scope import plugins_of
from lagbandit.profiling.default_learners import FOR_CONVERSIONS, LISTED, TUNED
from lagbandit.profiling.delay_summary import Profile, summarise, useful_delays
from lagbandit.profiling.scenarios import RecordedData, game_and_source, scenarios
from lagbandit.profiling.tuning import Tuner, threshold_parameter, tuned_learner
from lagbandit.store import generated_files
from lagbandit.store.folder import Folder
from lagbandit.sweep.worker import one_line
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

log = logging.getLogger("lagbandit")


def profile(
    arguments: Arguments, simulation: bool = True, silence: str | None = None
) -> tuple[Profile, Results | None, str]:
    """Writes the profile into its folder. Returns it, the results behind it, and the path of its page."""
    flags = {"no_simulation": not simulation, "silence": silence}
    request = read_request("profile", arguments, flags, default_axes={"learner": LISTED})
    out = description.results_folder(request)
    with TemporaryDirectory(prefix="lagbandit-") as scratch:
        axes, source = game_and_source(
            request, _only_problem(request, request.grids[0].axes), silence, Path(scratch)
        )
        problem = _only_problem(request, axes)
        game = draw(problem, request.payload.files)
        delays = _as_recorded(game, RecordedData.of(problem, request))
        # The threshold at which Skipper's theorem is least. Rounded down, it skips the same rounds.
        beta = floor(1000 * delays.thresholds.best(4 * e, e / 2).threshold) / 1000

        names = _learner_names(request, game, FOR_CONVERSIONS if source.conversions else LISTED)
        grids = [Grid("profile", axes | {"learner": [name]}) for name in names]
        for name in names:  # a learner that skips is listed again, at that threshold
            parameter = threshold_parameter(request, name)
            if parameter and (key := f"learner.{parameter}") not in axes:
                grids.append(Grid("profile", axes | {"learner": [name], key: [beta]}))
        planned = _plan_what_fits(request, grids)
        with plugins_of((each.cell for each in planned), request.payload):
            learners = pl.DataFrame(
                [_guarantee_row(each, game) for each in planned], infer_schema_length=None
            )

        results = recommendation = None
        if simulation:
            about = description.about(replace(request, grids=[_as_played(request, axes, names)]))
            with runner_for(request, out) as runner:
                if source.unexplained_silence is None:
                    tuner = Tuner(
                        request, runner, out, about, planned[0].seeds, problem.seed, useful_delays(delays)
                    )
                    recommendation = _recommend(tuner, axes, source, game)
                results = analyse(complete(runner, out, about, planned))
            learners = learners.with_columns(
                cell=pl.Series([each.cell.id for each in planned])
            )  # as verified
            regrets = results.summary.select("cell", "seeds", "error", "^regret_(mean|low|high)$")
            learners = learners.join(regrets, on="cell", maintain_order="left")

    described = summarise(delays, source, beta, learners, request.argv, recommendation)
    places = generated_files.write(Folder(out), "profile", page.files(described))
    return described, results, f"{out.rstrip('/')}/{places['profile.html']}"


def _as_played(request: Request, axes: Axes, learners: list[str]) -> Grid:
    """Returns the grid that the sweep's record describes. A file that we will delete has no path there."""
    if axes.get("delays.path", [""])[0] in request.builder.sources.temporary:
        axes = axes | {"delays.path": ["(a temporary file)"]}
    return Grid("profile", axes | {"learner": learners})


def _recommend(tuner: Tuner, axes: Axes, source: DataSource, game: Game) -> Recommendation | None:
    """Tunes the learners and returns the advice, or None if none could be compared with uniform play."""
    request = tuner.request
    names = _learner_names(request, game, FOR_CONVERSIONS if source.conversions else TUNED)
    grids = [Grid("profile", axes | {"learner": [name]}) for name in names if name != UNIFORM.name]
    candidates = [each.cell.learner for each in _plan_what_fits(request, grids)]
    own, *others = scenarios(axes, source, game)

    log.info("Tuning on losses=%s.", own.losses)
    ranking = tuner.rank(own, candidates)
    if ranking.of(UNIFORM) is None or len(ranking.scores) < 2:
        return None
    winner = choose(ranking, source)
    threshold = tuner.wait_advice(own, winner)
    other_rankings = []
    for scenario in others:
        log.info("Trying %s.", scenario.losses)
        other_rankings.append(tuner.rank(scenario, candidates, winner))
    return Recommendation(source, ranking, other_rankings, threshold, request.settings.confidence)


def _only_problem(request: Request, axes: Axes) -> Problem:
    """Returns the one problem that the axes describe, and refuses axes that describe several."""
    planned = plan(request, [Grid("profile", axes | {"learner": [UNIFORM.name], "seeds": [1]})])
    problems = {each.cell.problem for each in planned}
    if request.study.name or len(problems) != 1:
        raise InputError("profile describes one game. Give no study, and one value for all but the learner.")
    return problems.pop()


def _as_recorded(game: Game, recorded: RecordedData) -> Game:
    """Returns the game with the log's own delays, and not each round's longest delay over the arms."""
    if recorded.delays is None or not recorded.log_has_delays:
        return game
    return Game(game.arms, game.horizon, game.environment, np.resize(recorded.delays, game.horizon))


def _learner_names(request: Request, game: Game, defaults: list[str]) -> list[str]:
    """Returns the user's learners, or else those of the defaults that can play this game."""
    if "learner" in request.axes:
        return request.axes["learner"]
    names = []
    for option in request.builder.options("learner", {"learner": defaults}):
        try:
            check_fit(option.name, option.callee, game.kind)
        except InputError:
            continue
        names.append(option.name)
    return names


def _plan_what_fits(request: Request, grids: list[Grid]) -> list[Planned]:
    """Plans the grids, and leaves out with a warning any that exceeds a limit."""
    fitting = []
    for grid in grids:
        try:
            plan(request, [grid])
        except LimitError as error:
            log.warning("%s is left out. %s", grid.axes["learner"][0], error)
        else:
            fitting.append(grid)
    return plan(request, fitting)


def _guarantee_row(planned: Planned, game: Game) -> dict[str, object]:
    """Returns the learner's row of `Profile.learners`: what it must know, and its theorem on this game."""
    learner = planned.cell.learner
    cls = learner.load()
    changed = [f"{name}={value}" for name, value in tuned_learner(learner).settings.items()]
    threshold = Contract(cls).threshold_parameter
    try:
        bound = guarantee(Simulation(learner.name, cls, game, learner.arguments), "theorem")
    except Exception as error:
        if learner.built_in or isinstance(error, InputError):
            raise
        raise RunError(f"learner={learner.name} failed: {one_line(error)}") from error
    return {
        "cell": planned.cell.id,
        "name": learner.name,
        "learner": " ".join([learner.name, *changed]),
        "feedback": feedback_of(cls),
        "knows": ["its threshold"] if threshold and learner.arguments.get(threshold) else knowledge_of(cls),
        "theorem": bound.value,
        "reason": bound.reason and without_secrets(bound.reason),
    }
