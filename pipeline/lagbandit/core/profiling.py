"""Describes one sequence of delays, and compares the learners on it."""

import logging
from collections.abc import Sequence
from math import e, floor

import polars as pl

from lagbandit.analysis.profile import output
from lagbandit.analysis.profile.measure import Profile, measure
from lagbandit.analysis.results import Results, analyse
from lagbandit.cell import parameters_of
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.core.planning import plan
from lagbandit.core.sweeping import complete, runner_for
from lagbandit.engine.bounds import guarantee
from lagbandit.engine.fit import feedback_of, knowledge_of
from lagbandit.engine.match import Match
from lagbandit.errors import InputError, LimitError
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game
from lagbandit.store import outputs
from lagbandit.store.folder import Folder

log = logging.getLogger("lagbandit")

LEARNERS = [
    *("uniform", "exp3", "delayed_exp3", "skipper", "skipper_doubling", "dada_exp3", "dada_exp3_skipping"),
    *("zimmert_seldin", "zimmert_seldin_skipping", "bold", "fixed_delay_exp3", "anonymous"),
]


def profile(
    request: Request, out: str, command: Sequence[str], simulate: bool = True
) -> tuple[Profile, Results | None, str]:
    """Write the profile into the folder, and return it with the results behind it and its page's name."""

    def grid(more: dict[str, list]) -> Grid:
        return Grid("profile", axes | more)

    axes = request.grids[0].axes
    problems = {each.cell.problem for each in plan(request, [grid({"learner": ["uniform"], "seeds": [1]})])}
    if request.study.name or len(problems) != 1:
        raise InputError("profile describes one game. Give no study, and one value for all but the learner.")
    (problem,) = problems
    game = draw(problem, request.planner.assets.arrays)
    # Where Skipper's theorem is least. Rounded down, it skips the same rounds.
    beta = floor(1000 * game.thresholds.best(4 * e, e / 2).threshold) / 1000

    grids = [grid({"learner": [name]}) for name in axes["learner"]]
    if "skipper" in axes["learner"] and "learner.beta" not in axes:
        grids.append(grid({"learner": ["skipper"], "learner.beta": [beta]}))
    planned = plan(request, [each for each in grids if _fits(request, each)])

    learners = pl.DataFrame([_guarantee(each, game) for each in planned], infer_schema_length=None)
    results = None
    if simulate:
        with runner_for(request, out) as runner:
            results = analyse(complete(runner, out, request.about(command, 1), planned))
        regrets = results.summary.select("cell", "seeds", "error", "^regret_(mean|low|high)$")
        learners = learners.join(regrets, on="cell", maintain_order="left")

    described = measure(game, problem.losses.name, beta, learners, list(command))
    places = outputs.write(Folder(out), "profile", output.files(described))
    return described, results, places["profile.html"]


def _fits(request: Request, grid: Grid) -> bool:
    try:
        plan(request, [grid])
    except LimitError as error:
        log.warning("%s is left out. %s", grid.axes["learner"][0], error)
        return False
    return True


def _guarantee(planned: Planned, game: Game) -> dict[str, object]:
    learner = planned.cell.learner
    cls = learner.load()
    declared = parameters_of(cls)
    chosen = [
        f"{name}={value}" for name, value in learner.arguments.items() if value != declared[name].default
    ]
    bound = guarantee(Match(learner.name, cls, game, learner.arguments), "theorem")
    return {
        "cell": planned.cell.id,
        "name": learner.name,
        "learner": " ".join([learner.name, *chosen]),
        "feedback": feedback_of(cls),
        "knows": ["its threshold"] if learner.arguments.get("beta") else knowledge_of(cls),
        "theorem": bound.value,
        "reason": bound.reason,
    }
