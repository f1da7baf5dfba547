"""Search for the game with the largest regret / bound, and confirm it on fresh seeds.

  lagbandit worst-case learner=delayed_ucb delays=none arms=2 horizon=16384 --bound "sqrt(K*T*ln(T))"
  lagbandit worst-case learner=exp3 --bound "sqrt(2*K*T*ln(K))" --where "D <= 10*T"
  lagbandit worst-case learner=delayed_exp3 arms=2 horizon=65536 --terms
  lagbandit worst-case learner=mine.Mine arms=2 --claim "lemma_3=record.drift <= 2*eta*t"

Overrides pin what they name. Losses and delays that none mentions are searched, and so is any key that is
given a list of values or an interval(low,high). The hardest games are then followed to a larger T and K,
where the bound names them and --where allows.
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console

from lagbandit.analysis import formatting
from lagbandit.analysis.claims import BUILT_IN
from lagbandit.commands import exit_status, flags
from lagbandit.config.request import Arguments
from lagbandit.search.driver import worst_case


def arguments(parser: ArgumentParser) -> None:
    flags.add_overrides(parser)
    purpose = f"{', '.join(BUILT_IN)} or a formula (default: theorem)"
    parser.add_argument("--bound", action=flags.Once, metavar="BOUND", help=purpose)
    flags.add_claim(parser)
    parser.add_argument(
        "--where", action=flags.Once, default="", metavar="CONDITION", help='limits the games, as "D <= 10*T"'
    )
    parser.add_argument(
        "--trials", help="the most games to try at the given size (default: about a minute's worth)"
    )
    parser.add_argument(
        "--terms", action="store_true", help="also search against the bound without each term"
    )


def main(args: Namespace, console: Console) -> int:
    trials = [] if args.trials is None else [f"trials={args.trials}"]
    given = Arguments([*args.overrides, *trials], args.config_dir)
    findings = worst_case(given, bound=args.bound, where=args.where, terms=args.terms, claim=args.claim)
    style = "bold red" if findings.found or findings.failed else "bold"
    console.print(formatting.line(findings.conclusion), style=style)
    paragraphs = [[findings.main.description], findings.behaviour, findings.fragility]
    for sentences in filter(None, paragraphs):
        console.print("\n" + formatting.line(" ".join(sentences)))
    console.print("", *(formatting.line(f"- {remark}") for remark in findings.remarks), sep="\n")
    if findings.main.command:
        console.out(f"To play the game:\n  {findings.main.command}")
    console.out(f"Page: {findings.page}")
    return exit_status.of_outcome(found=findings.found, failed=findings.failed)
