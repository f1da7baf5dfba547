"""Analyse a sweep again from its stored traces alone. It works during a run, too.

lagbandit report results/paper
lagbandit report results/paper --bound "2*sqrt((K*T+D)*ln(K))"
lagbandit report results/mine --bound "4*sqrt(K*T*ln(K))" --probability 0.95
lagbandit report results/mine --claim "lemma_3=record.drift <= 2*eta*t"
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console

from lagbandit.analysis.claims import typed_claims
from lagbandit.analysis.results import load
from lagbandit.commands import flags
from lagbandit.commands.conclusion import conclude


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", help="a results folder, or s3://bucket/prefix")
    flags.add_bound(parser, "a conjecture to judge like a theorem, with no new simulation")
    parser.add_argument(
        "--all", action="store_true", help="cover every sweep in the folder, not only the latest"
    )


def main(args: Namespace, console: Console) -> int:
    claims = typed_claims(args.bound, args.probability, args.average, args.claim)
    results = load(args.out, args.all, claims)
    return conclude(results, args.out, console)
