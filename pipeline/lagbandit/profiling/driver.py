"""What `profile` does: describes a log and its delays, compares learners on them, and recommends one."""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from lagbandit.analysis.profile import page
from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.ranking import UNIFORM
from lagbandit.analysis.profile.result import Profile
from lagbandit.analysis.profile.untuned import Untuned
from lagbandit.analysis.profile.waiting import Waiting
from lagbandit.analysis.results import Results, analyse
from lagbandit.cell import Problem
from lagbandit.config import description
from lagbandit.config.axes import Axes
from lagbandit.config.cell_builder import Planned
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import check_fit, feedback_of
from lagbandit.engine.guarantees import guarantee
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError, RunError
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete, runner_for
from lagbandit.plugins.inputs import without_secrets
from lagbandit.plugins.scope import plugins_of
from lagbandit.profiling.advising import recommend
from lagbandit.profiling.default_learners import FOR_CONVERSIONS, LISTED, TUNED
from lagbandit.profiling.delay_summary import recorded_game, summarise, useful_delays
from lagbandit.profiling.recorded import RecordedData
from lagbandit.profiling.source import arms_are_assumed, axes_and_source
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
    out, given = description.results_folder(request), _only_problem(request, request.grids[0].axes)
    recorded, results = RecordedData.of(given, request.payload.files), None
    with TemporaryDirectory(prefix="lagbandit-") as scratch:
        axes, source = axes_and_source(request, given, recorded, silence, Path(scratch))
        game = None if source.obstacle else _game(request, axes)
        described = _described(request, given, recorded, source, game)
        if game is not None:
            described, results = _with_learners(described, request, axes, game, recorded, simulation)
    places = generated_files.write(Folder(out), "profile", page.files(described))
    return described, results, f"{out.rstrip('/')}/{places['profile.html']}"


def _described(
    request: Request, problem: Problem, recorded: RecordedData, source: DataSource, game: Game | None
) -> Profile:
    """Returns the profile of the data alone. The game, if there is one, gives delays that no log has."""
    only_events = source.conversions or source.silence_is_reported
    if recorded.delays is not None and (game is None or recorded.plays_have_delays or only_events):
        game = recorded_game(problem, recorded.delays, only_events)
    if game is None:
        return Profile(request.argv, source)
    waiting = recorded.waiting()
    if recorded.delays is None:
        delays = useful_delays(game)
        waiting = Waiting(delays, recorded.times, within_game=len(set(delays[:1000])) > 1)
    assumed = arms_are_assumed(request.grids[0].axes, recorded)
    return Profile(request.argv, source, waiting, summarise(game, only_events, assumed))


def _with_learners(
    described: Profile, request: Request, axes: Axes, game: Game, recorded: RecordedData, simulation: bool
) -> tuple[Profile, Results | None]:
    """Returns the profile with the learners' guarantees and, after a simulation, the recommendation."""
    source, waiting, out = described.source, described.waiting, description.results_folder(request)
    assert described.delays is not None
    names = _learner_names(request, game, FOR_CONVERSIONS if source.conversions else LISTED)
    grids = [Grid("profile", axes | {"learner": [name]}) for name in names]
    for name in [] if source.conversions else names:  # one that skips is listed again, at the best threshold
        parameter = threshold_parameter(request, name)
        if parameter and (key := f"learner.{parameter}") not in axes:
            grids.append(Grid("profile", axes | {"learner": [name], key: [described.delays.beta]}))
    planned = _plan_what_fits(request, grids)
    with plugins_of((each.cell for each in planned), request.payload):
        learners = pl.DataFrame([_guarantee_row(each, game) for each in planned], infer_schema_length=None)
    options = request.builder.options("learner", axes | {"learner": names})
    descriptions = {option.name: option.description for option in options}
    untuned = Untuned(learners, source.losses, game.losses.worst_regret, descriptions)
    if not simulation:
        return replace(described, untuned=untuned), None

    about, advice = description.about(replace(request, grids=[_as_played(request, axes, names)])), None
    with runner_for(request, out) as runner:
        if waiting is not None:
            # A window that is short for one arm would win only by hiding that arm's conversions.
            is_by_arm = source.conversions and recorded.plays_have_delays
            delays = recorded.delays_of_slowest_arm() if is_by_arm else waiting.delays
            seeds, seed = planned[0].seeds, planned[0].cell.problem.seed
            tuner = Tuner(request, runner, out, about, seeds, seed, delays, source.conversions)
            names = _learner_names(request, game, FOR_CONVERSIONS if source.conversions else TUNED)
            grids = [Grid("profile", axes | {"learner": [name]}) for name in names if name != UNIFORM.name]
            candidates = [each.cell.learner for each in _plan_what_fits(request, grids)]
            advice = recommend(tuner, candidates, axes, source, waiting, game)
        results = analyse(complete(runner, out, about, planned))
    learners = learners.with_columns(cell=pl.Series([each.cell.id for each in planned]))  # as verified
    regrets = results.summary.select("cell", "seeds", "error", "^regret_(mean|low|high)$")
    untuned = replace(untuned, learners=learners.join(regrets, on="cell", maintain_order="left"))
    return replace(described, untuned=untuned, recommendation=advice), results


def _as_played(request: Request, axes: Axes, learners: list[str]) -> Grid:
    """Returns the grid that the sweep's record describes. A file that we will delete has no path there."""
    if axes.get("delays.path", [""])[0] in request.builder.sources.temporary:
        axes = axes | {"delays.path": ["(a temporary file)"]}
    return Grid("profile", axes | {"learner": learners})


def _only_problem(request: Request, axes: Axes) -> Problem:
    """Returns the one problem that the axes describe, and refuses axes that describe several."""
    problems = {each.cell.problem for each in request.builder.cells(_uniform_grid(axes))}
    if request.study.name or len(problems) != 1:
        raise InputError("profile describes one game. Give no study, and one value for all but the learner.")
    if (problem := problems.pop()).switches:
        raise InputError("profile compares learners with one best arm, so it takes no switches. Use `run`.")
    return problem


def _game(request: Request, axes: Axes) -> Game:
    """Returns the game of the axes, after the checks that any sweep gets."""
    return draw(plan(request, [_uniform_grid(axes)])[0].cell.problem, request.payload.files)


def _uniform_grid(axes: Axes) -> Grid:
    return Grid("profile", axes | {"learner": [UNIFORM.name], "seeds": [1]})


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
    """Returns the learner's row of `Untuned.learners`: what it must know, and its theorem on this game."""
    learner = planned.cell.learner
    cls = learner.load()
    tuned = tuned_learner(learner)
    try:
        bound = guarantee(Simulation(learner.name, cls, game, learner.arguments), "theorem")
    except Exception as error:
        if learner.built_in or isinstance(error, InputError):
            raise
        raise RunError(f"learner={learner.name} failed: {one_line(error)}") from error
    return {
        "cell": planned.cell.id,
        "name": learner.name,
        "learner": " ".join([learner.name, *(f"{name}={value}" for name, value in tuned.settings.items())]),
        "feedback": feedback_of(cls),
        "knows": ["its threshold", *tuned.knows]
        if tuned.threshold_parameter in tuned.settings
        else [*tuned.knows],
        "theorem": bound.value,
        "reason": bound.reason and without_secrets(bound.reason),
    }
