"""Analyse a sweep again from its stored traces alone. It works during a run, too.

lagbandit report results/paper
lagbandit report results/paper --bound "2*sqrt((K*T+D)*ln(K))"
"""

from argparse import ArgumentParser, Namespace
from io import BytesIO

from rich.console import Console

from lagbandit.analysis.results import Results, analyse, exit_status
from lagbandit.commands import shared
from lagbandit.store.folder import Folder
from lagbandit.store.reading import read

TABLES = ("summary", "verdicts", "scaling")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="DIR", help="a results folder, or s3://bucket/prefix")
    shared.add_bound(parser, "a conjecture to judge like a theorem, with no new simulation")
    parser.add_argument(
        "--all", action="store_true", help="cover every sweep in the folder, not only the latest"
    )


def main(args: Namespace, console: Console) -> int:
    results = analyse(read(args.out, everything=args.all), shared.named_bounds(args.bound))
    return publish(results, args.out, console)


def publish(results: Results, out: str, console: Console) -> int:
    """Write the tables and the report into the folder, show the verdicts, and return the exit status."""
    # Importing seaborn takes seconds, which a refusal or a dry run should not wait for.
    from lagbandit.analysis.report import page, terminal
    from lagbandit.analysis.report.ledger.judging import judge
    from lagbandit.analysis.report.view import View

    folder = Folder(out)
    for name in TABLES:
        getattr(results, name).write_parquet(buffer := BytesIO())
        folder.write(f"{name}.parquet", buffer.getvalue())
    ledger = judge(view := View(results))
    before, written = folder.read_json("report.json") or [], []
    for name, data in page.files(view, ledger):
        folder.write(name, data)
        written.append(name)
    folder.write_json("report.json", written)
    for name in {*folder.names("figures"), *folder.names("tables")}.intersection(before).difference(written):
        folder.delete(name)  # drawn by an earlier report, so it could be taken for part of this one
    terminal.show(view, ledger, console)
    console.out(f"Report: {out.rstrip('/')}/report.html")
    return exit_status(results) or int(any(claim.breaks_a_bound for claim in ledger))
