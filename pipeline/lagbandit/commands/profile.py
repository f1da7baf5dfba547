"""Describe a log or its delays, and recommend a learner, its settings and a threshold.

  lagbandit profile delays=log delays.path=log.csv delays.action=sent delays.feedback=answered arms=5
  lagbandit profile losses=log losses.path=log.csv losses.arm=item losses.outcome=click losses.kind=reward
  lagbandit profile delays=pareto learner=skipper,dada_exp3 losses=bernoulli

It takes the overrides of `run`. It tunes the learners that suit the game, unless you choose them.
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console

from lagbandit.analysis.profile import terminal
from lagbandit.commands import exit_status, flags
from lagbandit.config.request import Arguments
from lagbandit.profiling import driver
from lagbandit.profiling.source import SILENCES


def arguments(parser: ArgumentParser) -> None:
    flags.add_overrides(parser)
    parser.add_argument(
        "--no-simulation", action="store_true", help="give the statistics and guarantees only"
    )
    parser.add_argument(
        "--silence",
        type=str.lower,
        choices=SILENCES,
        help="what a row with no feedback is: a failure to convert, or an outcome that was lost",
    )


def main(args: Namespace, console: Console) -> int:
    given = Arguments(args.overrides, args.config_dir)
    profile, results, page = driver.profile(given, simulation=not args.no_simulation, silence=args.silence)
    terminal.show(profile, console, page)
    return exit_status.of_results(results) if results else exit_status.Exit.DONE
