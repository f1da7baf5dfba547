"""Keeps users' text as text in LaTeX, Markdown and CSV."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import formatting

_GREEK = {
    c: "$\\" + unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda") + "$"
    for c in "αβγδεζηθικλμνξπρστυφχψω"
}
_TEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # at the start of a row, these would be read as options of \\
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"≤": r"$\leq$", "≥": r"$\geq$", "±": r"$\pm$", "×": r"$\times$", "†": r"\dag{}", "−": "$-$"}
    | {"√": r"$\surd$", "∞": r"$\infty$", "≈": r"$\approx$", "≠": r"$\neq$"}
    | _GREEK
    | {c.upper(): _GREEK[c].title() for c in "γδθλξπσφψω"}
)
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # how a spreadsheet knows one


def tex(text: str) -> str:
    return re.sub(r"(?<==)2\\textasciicircum\{\}(\d+)", r"$2^{\1}$", text.translate(_TEX))


def tex_label(label: str) -> str:
    """A label of the user's own, in which $...$ stays a formula."""
    return "".join(
        part if index % 2 else tex(part) for index, part in enumerate(formatting.MATHS.split(label))
    )


def markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def markdown_table(rows: Sequence[Sequence[str]], numeric: Sequence[bool], note: str) -> str:
    """The rows are Markdown already, and the first is the heading."""
    rule = ["---:" if right else ":---" for right in numeric]
    lines = [f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]]]
    return "\n".join([*lines, "", markdown(note), ""])


def csv(frame: pl.DataFrame) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    guarded = frame.with_columns(cs.string().str.replace(_FORMULA, "'${1}"))
    return guarded.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv()
