"""Describes one sequence of delays, compares the learners on it, and recommends one."""

import logging
from math import e, floor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from lagbandit.analysis.profile import output
from lagbandit.analysis.profile.origin import DataSource
from lagbandit.analysis.profile.recommendation import UNIFORM, Recommendation, chosen
from lagbandit.analysis.results import Results, analyse
from lagbandit.cell import Problem
from lagbandit.config import description
from lagbandit.config.axes import Axes
from lagbandit.config.planner import Planned
from lagbandit.config.request import Arguments, Request, read_request
from lagbandit.config.study import Grid
from lagbandit.engine.compatibility import check_fit, feedback_of, knowledge_of
from lagbandit.engine.guarantees import guarantee
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import InputError, LimitError
from lagbandit.planning.cells import plan
from lagbandit.planning.completing import complete, runner_for
from lagbandit.profiling.measure import Profile, measure, waits
from lagbandit.profiling.scenarios import Recorded, scenarios, settle
from lagbandit.profiling.tuning import Tuner, entrant_of
from lagbandit.store import outputs
from lagbandit.store.folder import Folder
from lagbandit.worlds.draw import draw
from lagbandit.worlds.game import Game

log = logging.getLogger("lagbandit")

# Unless the user chooses, these are listed as theory tunes them, and the rivals are tuned by trial.
LEARNERS = [
    *("uniform", "exp3", "delayed_exp3", "skipper", "skipper_doubling", "dada_exp3", "dada_exp3_skipping"),
    *("zimmert_seldin", "zimmert_seldin_skipping", "bold", "fixed_delay_exp3", "anonymous"),
]
RIVALS = ["thompson", "delayed_ucb", "exp3", "skipper", "dada_exp3_skipping", "zimmert_seldin_skipping"]
FOR_CONVERSIONS = ["uniform", "conversion_ucb", "conversion_klucb", "patient"]


def profile(
    arguments: Arguments, simulation: bool = True, silence: str | None = None
) -> tuple[Profile, Results | None, str]:
    """Writes the profile into its folder. Returns it, the results behind it, and the path of its page."""
    flags = {"no_simulation": not simulation, "silence": silence}
    request = read_request("profile", arguments, flags, default_axes={"learner": LEARNERS})
    out = description.results_folder(request)
    with TemporaryDirectory(prefix="lagbandit-") as scratch:
        axes, origin = settle(request, _only_problem(request, request.grids[0].axes), silence, Path(scratch))
        problem = _only_problem(request, axes)
        game = draw(problem, request.payload.files)
        delays = _as_recorded(game, Recorded.of(problem, request))
        # Where Skipper's theorem is least. Rounded down, it skips the same rounds.
        beta = floor(1000 * delays.thresholds.best(4 * e, e / 2).threshold) / 1000

        names = _learners(request, game, FOR_CONVERSIONS if origin.conversions else LEARNERS)
        grids = [Grid("profile", axes | {"learner": [name]}) for name in names]
        if "skipper" in names and "learner.beta" not in axes:
            grids.append(Grid("profile", axes | {"learner": ["skipper"], "learner.beta": [beta]}))
        planned = _plan_what_fits(request, grids)
        learners = pl.DataFrame([_guarantee(each, game) for each in planned], infer_schema_length=None)

        results = recommendation = None
        if simulation:
            about = description.about(request)
            with runner_for(request, out) as runner:
                if origin.unexplained_silence is None:
                    tuner = Tuner(request, runner, out, about, planned[0].seeds, problem.seed, waits(delays))
                    recommendation = _recommend(tuner, axes, origin, game)
                # These come last, and so are the folder's sweep.
                results = analyse(complete(runner, out, about, planned))
            regrets = results.summary.select("cell", "seeds", "error", "^regret_(mean|low|high)$")
            learners = learners.join(regrets, on="cell", maintain_order="left")

    described = measure(delays, origin, beta, learners, request.argv, recommendation)
    places = outputs.write(Folder(out), "profile", output.files(described))
    return described, results, f"{out.rstrip('/')}/{places['profile.html']}"


def _recommend(tuner: Tuner, axes: Axes, origin: DataSource, game: Game) -> Recommendation | None:
    request = tuner.request
    names = _learners(request, game, FOR_CONVERSIONS if origin.conversions else RIVALS)
    grids = [Grid("profile", axes | {"learner": [name]}) for name in names if name != "uniform"]
    rivals = [each.cell.learner for each in _plan_what_fits(request, grids)]
    own, *others = scenarios(axes, origin, game)

    log.info("Tuning on losses=%s.", own.losses)
    contest = tuner.contest(own, rivals)
    if contest.of(UNIFORM) is None or len(contest.standings) < 2:
        return None
    winner = chosen(contest, origin)
    threshold = tuner.threshold(own, winner)
    checks = []
    for scenario in others:
        log.info("Trying %s.", scenario.losses)
        checks.append(tuner.contest(scenario, rivals, winner))
    return Recommendation(origin, contest, checks, threshold, request.settings.confidence)


def _only_problem(request: Request, axes: Axes) -> Problem:
    planned = plan(request, [Grid("profile", axes | {"learner": ["uniform"], "seeds": [1]})])
    problems = {each.cell.problem for each in planned}
    if request.study.name or len(problems) != 1:
        raise InputError("profile describes one game. Give no study, and one value for all but the learner.")
    return problems.pop()


def _as_recorded(game: Game, recorded: Recorded) -> Game:
    """The game with its log's own delays. A world drawn from a log has each round's longest over the arms."""
    if recorded.delays is None or not recorded.log_has_delays:
        return game
    return Game(game.arms, game.horizon, game.environment, np.resize(recorded.delays, game.horizon))


def _learners(request: Request, game: Game, usual: list[str]) -> list[str]:
    """The user's, or else those of the usual ones that can play this game."""
    if "learner" in request.axes:
        return request.axes["learner"]
    names = []
    for option in request.planner.options("learner", {"learner": usual}):
        try:
            check_fit(option.name, option.callee, game.kind)
        except InputError:
            continue
        names.append(option.name)
    return names


def _plan_what_fits(request: Request, grids: list[Grid]) -> list[Planned]:
    fitting = []
    for grid in grids:
        try:
            plan(request, [grid])
        except LimitError as error:
            log.warning("%s is left out. %s", grid.axes["learner"][0], error)
        else:
            fitting.append(grid)
    return plan(request, fitting)


def _guarantee(planned: Planned, game: Game) -> dict[str, object]:
    learner = planned.cell.learner
    cls = learner.load()
    changed = [f"{name}={value}" for name, value in entrant_of(learner).settings.items()]
    bound = guarantee(Simulation(learner.name, cls, game, learner.arguments), "theorem")
    return {
        "cell": planned.cell.id,
        "name": learner.name,
        "learner": " ".join([learner.name, *changed]),
        "feedback": feedback_of(cls),
        "knows": ["its threshold"] if learner.arguments.get("beta") else knowledge_of(cls),
        "theorem": bound.value,
        "reason": bound.reason,
    }
