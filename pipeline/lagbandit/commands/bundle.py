"""Write what a referee needs to reproduce the latest sweep of a folder, as a zip file.

  lagbandit bundle results/mine --out mine.zip              in the folder where the sweep was run
  lagbandit bundle results/reproduced --check bundle.json   what the referee runs last

It holds the command, the config, the versions, and your YAML, plug-ins and input files, which are checked
against the stored digests. Its README.md says what to run.
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console
from rich.filesize import decimal

from lagbandit.analysis.formatting import counted
from lagbandit.bundling import driver
from lagbandit.bundling.comparison import compare
from lagbandit.bundling.manifest import Manifest
from lagbandit.bundling.replanning import in_words
from lagbandit.commands import exit_status, flags
from lagbandit.errors import InputError
from lagbandit.store import named_files

LISTED = 10  # cells


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a results folder, or s3://bucket/prefix")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--out", "-o", default="bundle.zip", metavar="FILE.zip", help="by default bundle.zip")
    action.add_argument(
        "--check", metavar="bundle.json", help="compare the traces in DIR with those of an unpacked bundle"
    )
    parser.add_argument(
        "--include",
        action="append",
        default=[],
        metavar="PATH",
        help="another file or folder to add, such as a hidden one, or one that Polars reads",
    )
    flags.add_force(parser)


def main(args: Namespace, console: Console) -> int:
    if args.check is not None:
        return _check(args.folder, Manifest.read(args.check), console)
    if not args.out.lower().endswith(".zip"):
        raise InputError(f"A bundle is a zip file, so --out must end in .zip. It is '{args.out}'.")
    bundle = driver.make(args.folder, args.include)
    named_files.write(args.out, bundle.data, args.force)
    console.out(f"Bundle: {args.out} ({decimal(len(bundle.data))}), for {bundle.manifest.size_in_words}")
    for place, data in sorted(bundle.user_files.items()):
        console.out(f"Added: {place} ({decimal(len(data))})")
    if bundle.manifest.variables:
        console.out(f"Named, without their values: {', '.join(bundle.manifest.variables)}")
    console.out(
        f"Tried in an empty folder: the first seed of {bundle.cells_tried:,} of "
        f"{counted(len(bundle.manifest.cells), 'cell')}. No other run was tried."
    )
    return exit_status.Exit.DONE


def _check(folder: str, manifest: Manifest, console: Console) -> int:
    different, lacking, versions = compare(folder, manifest)
    if not different and not lacking:
        console.out(f"The traces are the same as the author's, to the bit: {manifest.size_in_words}.")
        return exit_status.Exit.DONE
    cells = counted(len(manifest.cells), "cell")
    console.out(
        f"Of {cells}, the traces differ in {len(different):,}, and are incomplete in {len(lacking):,}."
    )
    for row in different[:LISTED]:
        console.out(f"Different: {row['cell']} ({in_words(row)})")
    for row in lacking[:LISTED]:
        why = row["error"] or "{seeds} of {seeds_wanted} seeds".format(**row)
        console.out(f"Not compared: {row['cell']} ({in_words(row)}): {why}")
    for name, (theirs, ours) in versions.items():
        console.out(f"The author had {name} {theirs}, and you have {ours}.")
    return exit_status.of_outcome(found=bool(different), failed=bool(lacking))
