"""Draw a figure of a sweep's regret, for a paper. docs/reference/figures.md explains the options.

lagbandit plot results/mine --panels delays --label skipper Skipper --width 5.5 --out regret.pdf
lagbandit plot results/mine --x horizon --bound theorem --bound "sqrt(K*T)" --out growth.pdf
lagbandit plot results/mine --x delays.d --y ratio --bound rate --out ratio.pdf
"""

from argparse import SUPPRESS, ArgumentParser, Namespace
from io import BytesIO

from rich.console import Console

from lagbandit import validate
from lagbandit.commands import exit_status, flags, selection_flags
from lagbandit.store import named_files

FORMATS = (".pdf", ".png", ".svg", ".eps")

_DESIGN = {
    "x": "t (the default), a swept number such as horizon or delays.d, or learner",
    "y": "regret (the default), ratio (to each --bound), or another column of the traces, such as skipped",
    "xscale": "linear or log",
    "yscale": "linear or log",
    "title": "above the figure",
    "font": "an installed font, for characters that the usual ones lack",
}


def arguments(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the defaults are those of Results.plot
    selection_flags.add_arguments(parser)
    parser.add_argument("--out", "-o", required=True, metavar="FILE", help=f"ends in {', '.join(FORMATS)}")
    flags.add_force(parser)
    for name, purpose in _DESIGN.items():
        parser.add_argument(f"--{name}", help=purpose)
    for name in ("panels", "lines"):
        purpose = f"what tells {name} apart, such as delays, delays.d or learner"
        parser.add_argument(f"--{name}", type=selection_flags.names, metavar="COLUMN,...", help=purpose)
    parser.add_argument(
        "--bound", dest="bounds", action="append", metavar="NAME|FORMULA", help="a bound to draw or divide by"
    )
    parser.add_argument("--colour", action="append", nargs=2, metavar=("NAME", "COLOUR"), help="of a line")
    parser.add_argument("--palette", help="one of seaborn's, such as colorblind, for lines with no --colour")
    parser.add_argument("--width", type=_width, help="column, page, or inches")
    parser.add_argument("--height", type=float, help="of a panel, in inches")
    parser.add_argument("--across", type=int, help="how many panels stand side by side")
    parser.add_argument("--sharey", action="store_true", help="give all panels one y axis")
    parser.add_argument("--no-note", dest="note", action="store_false", help="leave out the line of method")


def main(args: Namespace, console: Console) -> int:
    suffix = validate.choice("kind of figure", selection_flags.suffix(args.out), FORMATS)
    results, chosen = selection_flags.load(args)
    names = [*_DESIGN, "panels", "lines", "bounds", "palette", "width", "height", "across", "sharey", "note"]
    design = {name: getattr(args, name) for name in names if name in args}
    if "colour" in args:
        design["colours"] = dict(args.colour)
    results.plot(**chosen, **design).savefig(drawn := BytesIO(), format=suffix.removeprefix("."))
    named_files.write(args.out, drawn.getvalue(), args.force)
    console.out(f"Figure: {args.out}")
    return exit_status.Exit.DONE


def _width(text: str) -> float | str:
    return text if text.isalpha() else float(text)
