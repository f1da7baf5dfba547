"""Describe one sequence of delays, and say which learner and which threshold suit it.

  lagbandit profile delays=log delays.path=log.csv delays.action=sent delays.feedback=answered arms=5
  lagbandit profile delays=pareto learner=skipper,dada_exp3 losses=bernoulli

It takes the overrides of `run`. It compares the bandit learners that have a guarantee, unless you choose.
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console

from lagbandit import exits
from lagbandit.analysis.profile import output
from lagbandit.commands import shared
from lagbandit.config.request import Request
from lagbandit.core import profiling


def arguments(parser: ArgumentParser) -> None:
    shared.add_overrides(parser)
    parser.add_argument(
        "--no-simulation", action="store_true", help="give the statistics and guarantees only"
    )


def main(args: Namespace, console: Console) -> int:
    request = Request(args.overrides, args.config_dir, defaults={"learner": profiling.LEARNERS})
    out = request.out("profile")
    profile, results, page = profiling.profile(request, out, args.command, simulate=not args.no_simulation)
    output.show(profile, console)
    console.out(f"Page: {out.rstrip('/')}/{page}")
    return exits.of_results(results) if results else exits.Exit.DONE
