"""Describe one sequence of delays, and say which learner and which threshold suit it.

  lagbandit profile delays=log delays.path=log.csv delays.action=sent delays.feedback=answered arms=5
  lagbandit profile delays=pareto learner=skipper,dada_exp3 losses=bernoulli

It takes the overrides of `run`. It compares the bandit learners that have a guarantee, unless you choose.
"""

import logging
from argparse import ArgumentParser, Namespace
from math import e, floor

import polars as pl
from rich.console import Console

from lagbandit.analysis.profile import output
from lagbandit.analysis.profile.measure import measure
from lagbandit.analysis.results import analyse, exit_status
from lagbandit.cell import parameters_of
from lagbandit.commands import shared
from lagbandit.commands.run import complete
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.study import Grid
from lagbandit.engine.bounds import guarantee
from lagbandit.engine.match import Match, feedback_of, knowledge_of
from lagbandit.errors import InputError, LimitError
from lagbandit.problems.draw import draw
from lagbandit.problems.game import Game
from lagbandit.store.folder import Folder
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

LEARNERS = [
    *("uniform", "exp3", "delayed_exp3", "skipper", "skipper_doubling", "dada_exp3", "dada_exp3_skipping"),
    *("zimmert_seldin", "zimmert_seldin_skipping", "bold", "fixed_delay_exp3", "anonymous"),
]


def arguments(parser: ArgumentParser) -> None:
    shared.add_overrides(parser)
    parser.add_argument(
        "--no-simulation", action="store_true", help="give the statistics and guarantees only"
    )


def main(args: Namespace, console: Console) -> int:
    request = Request(args.overrides, args.config_dir, defaults={"learner": LEARNERS})
    axes, out = request.grids[0].axes, request.out("profile")
    problems = {each.cell.problem for each in _planned(request, {"learner": ["uniform"], "seeds": [1]})}
    if request.study.name or len(problems) != 1:
        raise InputError("profile describes one game. Give no study, and one value for all but the learner.")
    (problem,) = problems
    game = draw(problem, request.planner.assets.arrays)
    # Where Skipper's theorem is least. Rounded down, it skips the same rounds.
    beta = floor(1000 * game.thresholds.best(4 * e, e / 2).threshold) / 1000

    wanted = [{"learner": [name]} for name in axes["learner"]]
    if "skipper" in axes["learner"] and "learner.beta" not in axes:
        wanted.append({"learner": ["skipper"], "learner.beta": [beta]})
    request.planner.planned.clear()
    for more in wanted:
        try:
            _planned(request, more)
        except LimitError as error:
            log.warning("%s is left out. %s", more["learner"][0], error)
    planned = list(request.planner.planned.values())

    learners, status = pl.DataFrame([_guarantee(each, game) for each in planned], infer_schema_length=None), 0
    if not args.no_simulation:
        with Runner(out, request.cluster, request.planner.assets) as runner:
            results = analyse(complete(runner, out, request.about(args.command, 1), planned))
        regrets = results.summary.select("cell", "seeds", "error", "^regret_(mean|low|high)$")
        learners, status = learners.join(regrets, on="cell", maintain_order="left"), exit_status(results)

    profile = measure(game, problem.losses.name, beta, learners, args.command)
    output.show(profile, console)
    folder = Folder(out)
    for name, data in output.files(profile):
        folder.write(name, data)
    console.out(f"Page: {out.rstrip('/')}/profile.html")
    return status


def _planned(request: Request, more: dict[str, list]) -> list[Planned]:
    return request.planner.add(Grid("profile", request.grids[0].axes | more))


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
