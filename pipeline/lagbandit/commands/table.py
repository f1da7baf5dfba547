"""Tabulate a sweep's mean regret ± its standard error, with each problem's best and its ties in bold.

lagbandit table results/mine --columns delays
lagbandit table results/mine --columns delays --label skipper Skipper --out regret.tex
lagbandit table results/mine --bound rate --bound oracle_rate --bound "sqrt(K*T)"
"""

from argparse import ArgumentParser, Namespace

from rich.console import Console

from lagbandit import validate
from lagbandit.commands import exit_status, flags, selection_flags
from lagbandit.store import named_files

FORMATS = {".tex": "latex", ".md": "markdown", ".csv": "csv", ".txt": "text"}


def arguments(parser: ArgumentParser) -> None:
    selection_flags.add_arguments(parser)
    for name, default in (("rows", ["learner"]), ("columns", [])):
        purpose = f"what tells {name} apart, such as learner, delays or delays.d"
        parser.add_argument(
            f"--{name}", type=selection_flags.names, default=default, metavar="COLUMN,...", help=purpose
        )
    parser.add_argument(
        "--bound",
        dest="bounds",
        action="append",
        default=[],
        metavar="NAME|FORMULA",
        help="a bound to show, with the ratio of regret to it",
    )
    parser.add_argument("--no-ratios", dest="ratios", action="store_false", help="show only a bound's value")
    parser.add_argument(
        "--y",
        default="regret",
        help="regret (the default), ratio, or another column of the traces, such as skipped",
    )
    parser.add_argument("--format", choices=FORMATS.values(), help="by default text, or as --out ends")
    parser.add_argument("--out", "-o", metavar="FILE", help=f"ends in {', '.join(FORMATS)}")
    flags.add_force(parser)
    parser.add_argument("--width", type=float, help="the text width that LaTeX must fit, in inches (5.5)")
    parser.add_argument("--caption", help="makes the LaTeX a floating table")


def main(args: Namespace, console: Console) -> int:
    form = (
        args.format
        or FORMATS[validate.choice("kind of table", selection_flags.suffix(args.out or "-.txt"), FORMATS)]
    )
    results, chosen = selection_flags.load(args)
    scores = results.table(
        args.rows, args.columns, bounds=args.bounds, ratios=args.ratios, y=args.y, **chosen
    )
    text = {
        "latex": lambda: scores.to_latex(args.width, args.caption),
        "markdown": scores.to_markdown,
        "csv": scores.to_csv,
        "text": lambda: f"{scores}\n",
    }[form]()
    if args.out:
        named_files.write(args.out, text.encode(), args.force)
    console.out(f"Table: {args.out}\n" if args.out else text, end="")
    return exit_status.Exit.DONE
