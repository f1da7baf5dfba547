"""Simulate a sweep, check its bounds and write its report. Running it again resumes.

  lagbandit run                     the paper's claims (study=paper)
  lagbandit run study=quick out=results/quick
  lagbandit run learner=skipper,skipper_doubling delays.d=0,10,100 horizon=1e4,1e5
  lagbandit run losses=file losses.path=returns.csv delays=file delays.path=waits.csv

config groups (`lagbandit list` shows their options and parameters):
  study, learner, losses, delays, and cluster (auto, local, attach, slurm or inline)
other keys (`--cfg job` shows their values):
  arms, horizon, switches, seeds, instances, seed, checkpoints, audit, confidence, budget, settle,
  precision, max_seeds, grids, part, out
"""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from datetime import timedelta
from math import inf

import yaml
from rich.console import Console
from rich.filesize import decimal

from lagbandit.analysis import formatting
from lagbandit.commands import flags
from lagbandit.commands.conclusion import conclude
from lagbandit.commands.exit_status import Exit, of_outcome
from lagbandit.config.description import full_config, results_folder
from lagbandit.config.request import Arguments
from lagbandit.engine.grouping import Grouping
from lagbandit.invocation import with_variables
from lagbandit.running import driver
from lagbandit.store.folder import check_out
from lagbandit.sweep.runner import Forecast


def arguments(parser: ArgumentParser) -> None:
    flags.add_overrides(parser)
    flags.add_bound(parser, 'a conjecture to judge like a theorem, such as "2*sqrt((K*T+D)*ln(K))"')
    parser.add_argument("--cfg", "-c", choices=["job"], help="print the configuration, and stop")
    parser.add_argument(
        "--dry-run", action="store_true", help="print the cells and what they will cost, and stop"
    )


def main(args: Namespace, console: Console) -> int:
    request = driver.read(
        Arguments(args.overrides, args.config_dir), args.bound, args.probability, args.average, args.claim
    )
    out = results_folder(request)
    check_out(out)
    if args.cfg:
        config = full_config(request)
        config["out"] = with_variables(out, config) if "${" in str(config["out"]) else out
        plain = json.loads(json.dumps(config, default=repr))
        console.out(yaml.safe_dump(plain, sort_keys=False, allow_unicode=True), end="")
        return Exit.DONE
    if args.dry_run:
        console.out(_described(*driver.forecast(request, out)))
        return Exit.DONE
    if request.part:
        failed = driver.run_part(request, request.part, out).failed
        console.out("When all parts have ended, run the command without `part` for the verdicts.")
        return of_outcome(failed=failed > 0)
    return conclude(driver.run(request, out), out, console)


def _described(forecast: Forecast, budget: float) -> str:
    cores = f"on {forecast.cpus} core(s)" if forecast.cpus else "on one core, to be shared by the cluster's"
    limit = "as many as it takes" if budget == inf else f"up to {formatting.duration(budget)} of one core"
    more = f"\nSeeds:  more where a verdict needs them, {limit}" if budget else ""
    return (
        f"Cells:  {forecast.cells:,}, of which {forecast.done:,} already done\n"
        f"Time:   about {timedelta(seconds=round(forecast.seconds))} {cores}, after start-up\n"
        f"Memory: about {decimal(forecast.memory)} for the largest task\n"
        f"Disk:   about {decimal(forecast.disk)} more{more}"
    ) + "".join(_grouping_line(*each) for each in forecast.groupings.items())


def _grouping_line(grouping: Grouping, cells: Counter[str]) -> str:
    way = f"up to {grouping.width} seeds at a time, since their arrivals are the same"
    if grouping.width == 1:
        way = f"one seed at a time, since {grouping.reason}"
    elif grouping.learns_apart:
        way = f"up to {grouping.width} seeds at a time, which learn one by one, since their arrivals differ"
    return f"\nSpeed:  {cells.total():,} cell(s) of {', '.join(cells)} play {way}"
