"""Search for the losses and delays with the largest regret / bound, and confirm the winner on fresh seeds.

  lagbandit worst-case learner=skipper horizon=1e5
  lagbandit worst-case learner=exp3 arms=2 horizon=65536 delays.d=256 --bound "sqrt(2*K*T*ln(K))"

Overrides pin what they name. The other families and parameters of losses and delays are searched, and so is
any key that is given a list of values or an interval(low,high).
"""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from shlex import join
from typing import Any

import optuna
import yaml
from rich.console import Console

from lagbandit import checks, limits
from lagbandit.analysis.results import Results, analyse
from lagbandit.analysis.verdicts import BUILT_IN
from lagbandit.commands import shared
from lagbandit.commands.conclusion import conclude
from lagbandit.config.planner import Planned
from lagbandit.config.request import Request
from lagbandit.config.search import Space
from lagbandit.config.study import Grid
from lagbandit.core.planning import plan
from lagbandit.core.sweeping import complete
from lagbandit.errors import InputError
from lagbandit.store.folder import Folder
from lagbandit.store.schema import About
from lagbandit.sweep.runner import Runner

log = logging.getLogger("lagbandit")

BATCH = 16  # the trials simulated at once. It is fixed, so that the search is the same on any cluster.
CONFIRMING = 4  # times the seeds of a trial
STUDY = "study/worst_case.yaml"

Point = dict[str, Any]


def arguments(parser: ArgumentParser) -> None:
    shared.add_overrides(parser)
    purpose = f"{', '.join(BUILT_IN)} or a formula (default: theorem)"
    parser.add_argument("--bound", default="theorem", metavar="BOUND", help=purpose)
    parser.add_argument("--trials", type=int, default=320, help="the cells to try (default: 320)")


def main(args: Namespace, console: Console) -> int:
    claims = {} if args.bound in BUILT_IN else shared.named_bounds([args.bound])
    request = Request(args.overrides, args.config_dir, claims, searching=True)
    if request.study.name:
        raise InputError("worst-case takes no study. Pin what you want with overrides, such as learner=exp3.")
    trials, out = checks.count("--trials", args.trials, 1, limits.TRIALS), request.out("worst-case")
    with Runner(out, request.cluster, request.planner.assets) as runner:
        search = Search(request, next(iter(claims), args.bound), runner, out, request.about(args.command, 1))
        winner, found = search.best(trials)
        defaults = request.sources.defaults
        seed, seeds = (int(winner.get(key, defaults[key])) for key in ("seed", "seeds"))
        fresh = winner | {"seed": seed + 1, "seeds": min(CONFIRMING * seeds, limits.SEEDS)}
        _, results = search.play([fresh])

    study = {
        "title": f"The worst case found for {args.bound}",
        "confidence": request.confidence,
        "grids": [fresh | {"claims": claims}],
    }
    Folder(out).write(STUDY, yaml.safe_dump(study, sort_keys=False, allow_unicode=True).encode())
    status = conclude(results, out, console)
    console.out(
        f"\nWorst of {trials} trials, with ratio {found:.3g}: "
        + " ".join(f"{k}={v}" for k, v in winner.items())
    )
    for row in results.verdicts.filter(bound=search.bound).drop_nulls(["ratio_low"]).iter_rows(named=True):
        console.out(
            "On {seeds} fresh seeds, regret / {bound} = {ratio:.3g} "
            "[{ratio_low:.3g}, {ratio_high:.3g}]: {verdict}".format(**row)
        )
    replay = join([f"study={out}/{STUDY}", *(f"--config-dir={folder}" for folder in args.config_dir)])
    console.out(f"Replay it{', from a local copy' * out.startswith('s3://')}: lagbandit run {replay}")
    return status


class Search:
    def __init__(self, request: Request, bound: str, runner: Runner, out: str, about: About) -> None:
        self.request, self.bound, self.runner, self.out = request, bound, runner, out
        self.about = replace(about, title="The worst case found", looks=1)

    def best(self, trials: int) -> tuple[Point, float]:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=trials // 2, constant_liar=True)
        study, space = optuna.create_study(direction="maximize", sampler=sampler), Space(self.request)
        tried: list[tuple[Point, float]] = []
        for start in range(0, trials, BATCH):
            batch = [study.ask() for _ in range(min(BATCH, trials - start))]
            points = [space.suggest(trial) for trial in batch]
            cells, results = self.play(points)
            verdicts = results.verdicts.filter(bound=self.bound)
            ratios = verdicts.rows_by_key("cell", named=True, unique=True)
            for trial, point, planned in zip(batch, points, cells, strict=True):
                found = [ratio for each in planned if (ratio := ratios[each.cell.id]["ratio"]) is not None]
                if found:
                    tried.append((point, sum(found) / len(found)))
                study.tell(trial, tried[-1][1] if found else float("-inf"))
            log.info(
                "Trial %d of %d: the largest ratio is %.3g.", start + len(batch), trials, study.best_value
            )
        if not tried:
            why = results.summary["error"].drop_nulls().first() or verdicts["reason"].first()
            raise InputError(f"The bound had no value on any trial. {why!s}")
        return max(tried, key=lambda each: each[1])

    def play(self, points: list[Point]) -> tuple[list[list[Planned]], Results]:
        """The cells of each point, one for each instance, and their results."""
        claims = self.request.grids[0].claims
        grids = [
            Grid("worst_case", {key: [value] for key, value in point.items()}, claims) for point in points
        ]
        cells = [plan(self.request, [grid]) for grid in grids]
        planned = plan(self.request, grids)
        return cells, analyse(complete(self.runner, self.out, self.about, planned, logging.DEBUG))
