"""Simulate a sweep, check its bounds and write its report. Running it again resumes.

  lagbandit run                     the paper's claims (study=paper)
  lagbandit run study=quick out=results/quick
  lagbandit run learner=skipper,skipper_doubling delays.d=0,10,100 horizon=1e4,1e5
  lagbandit run losses=file losses.path=returns.csv delays=file delays.path=waits.csv

config groups (`lagbandit list` shows their options and parameters):
  study, learner, losses, delays, and cluster (local, attach or inline)
other keys (`--cfg job` shows their values):
  arms, horizon, seeds, instances, seed, checkpoints, audit, confidence, precision, max_seeds, grids, out
"""

import json
import logging
from argparse import ArgumentParser, Namespace
from datetime import timedelta

import yaml
from rich.console import Console
from rich.filesize import decimal

from lagbandit.analysis.precision import more_seeds
from lagbandit.analysis.results import analyse
from lagbandit.commands import shared
from lagbandit.commands.report import publish
from lagbandit.config.planner import Planned, plan_table
from lagbandit.config.request import Request
from lagbandit.store.folder import Folder
from lagbandit.store.reading import read
from lagbandit.store.schema import About, Stored, Sweep
from lagbandit.sweep.runner import Forecast, Runner

log = logging.getLogger("lagbandit")


def arguments(parser: ArgumentParser) -> None:
    shared.add_overrides(parser)
    shared.add_bound(parser, 'a conjecture to judge like a theorem, such as "2*sqrt((K*T+D)*ln(K))"')
    parser.add_argument("--cfg", "-c", choices=["job"], help="print the configuration, and stop")
    parser.add_argument(
        "--dry-run", action="store_true", help="print the cells and what they will cost, and stop"
    )


def main(args: Namespace, console: Console) -> int:
    request = Request(args.overrides, args.config_dir, shared.named_bounds(args.bound), default_study="paper")
    out = request.out("run")
    if args.cfg:
        plain = json.loads(json.dumps(request.config() | {"out": out}, default=repr))
        console.out(yaml.safe_dump(plain, sort_keys=False, allow_unicode=True), end="")
        return 0
    planned = request.plan()
    with Runner(out, request.cluster, request.planner.assets) as runner:
        if args.dry_run:
            console.out(_described(runner.forecast([(each.cell, each.seeds) for each in planned])))
            return 0
        about = request.about(args.command, min(each.seeds for each in planned))
        stored = complete(runner, out, about, planned)
        while request.precision and (more := more_seeds(stored, request.precision, request.max_seeds)):
            log.info("%s cells need more seeds to reach the precision.", f"{len(more):,}")
            for each in planned:
                each.seeds = more.get(each.cell.id, each.seeds)
            stored = complete(runner, out, about, planned)
    del request, planned, runner  # on a large sweep, the report needs the room
    return publish(analyse(stored), out, console)


def complete(
    runner: Runner, out: str, about: About, planned: list[Planned], level: int = logging.INFO
) -> Stored:
    """Publish these cells as the folder's sweep, simulate what is missing, and read them back."""
    sweep = Sweep(about, plan_table(planned))
    Folder(out).publish(sweep)
    outcome = runner.complete([(each.cell, each.seeds) for each in planned])
    log.log(level, "Cells: %s.", ", ".join(f"{count:,} {what}" for what, count in outcome._asdict().items()))
    return read(out, sweep)


def _described(forecast: Forecast) -> str:
    cores = f"on {forecast.cpus} core(s)" if forecast.cpus else "on one core, to be shared by the cluster's"
    return (
        f"Cells:  {forecast.cells:,}, of which {forecast.done:,} already done\n"
        f"Time:   about {timedelta(seconds=round(forecast.seconds))} {cores}, after start-up\n"
        f"Memory: about {decimal(forecast.memory)} for the largest task\n"
        f"Disk:   about {decimal(forecast.disk)} more"
    )
