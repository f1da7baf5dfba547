"""Writes a table as LaTeX, for the booktabs package."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from tabulate import DataRow, TableFormat, tabulate

from lagbandit.analysis import formatting

if TYPE_CHECKING:
    from lagbandit.analysis.report.tables.table import ReportTable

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
    | {"‡": r"\ddag{}", "√": r"$\surd$", "∞": r"$\infty$", "≈": r"$\approx$", "≠": r"$\neq$"}
    | _GREEK
    | {c.upper(): _GREEK[c].title() for c in "γδθλξπσφψω"}
)
_BOLD = r"\textbf{{{}}}"
# tabulate's own `latex_booktabs` would escape our text a second time, so it lays out only the rows.
_ROW = DataRow("", " & ", r" \\")
_ROWS = TableFormat(None, None, None, None, _ROW, _ROW, 0, None)

# Rough sizes, in characters of \small type, by which `fitted` decides where to wrap.
PER_INCH = 13
GAP = 1.5  # between two columns
LONGEST_WORD = 16  # in a heading; a longer word may be broken


def escaped(text: str) -> str:
    """Returns LaTeX that prints the text as it stands, except that T=2^16 is raised and √(...) gets a bar."""
    tex = re.sub(r"(?<==)2\\textasciicircum\{\}(\d+)", r"$2^{\1}$", text.translate(_TEX))
    return re.sub(r"\$\\surd\$\(((?:[^()]|\([^()]*\))*)\)", r"$\\sqrt{\\mbox{\1}}$", tex)


def escaped_label(label: str) -> str:
    """Escapes a label that the user gave, in which $...$ stays a formula."""
    parts = formatting.MATHS.split(label)
    return "".join(part if index % 2 else escaped(part) for index, part in enumerate(parts))


def render(table: "ReportTable") -> str:
    """Returns a `tabular` of the table's natural width, under a comment with its caption."""
    alignment = "".join(column.alignment[0] for column in table.shown)
    body = _block([escaped(column.heading) for column in table.shown], table.texts(escaped, _BOLD))
    cut = [rf"\multicolumn{{{len(alignment)}}}{{l}}{{{escaped(table.cut)}}} \\"] if table.cut else []
    comment = formatting.line(f"% {table.caption} Needs the booktabs package.")
    lines = [comment, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *body, r"\bottomrule", *cut]
    return "\n".join([*lines, r"\end{tabular}", ""])


def paragraph(text: str, inches: float) -> str:
    """Returns plain text in small type and of this width, to go under a table."""
    box = rf"\parbox{{{inches:g}in}}{{\footnotesize\raggedright {escaped(text)}}}"
    return f"\\par\\smallskip\\noindent{box}\n" if text else ""


def fitted(table: "ReportTable", inches: float, caption: str | None, label: str | None) -> str:
    r"""Returns a table of names and numbers that is at most `inches` wide. With a `caption` it floats.

    Long names wrap, and columns that do not fit continue underneath. LaTeX measures the result, and shrinks
    it if it is still too wide.
    """
    lines = [
        r"{\small\setlength{\tabcolsep}{0.4em}%",
        rf"\resizebox{{\ifdim\width>{inches:g}in {inches:g}in\else\width\fi}}{{!}}{{%",
        *_wrapped_tabular(table, PER_INCH * inches),
        "}}",
    ]
    if caption is None:
        comment = formatting.line(f"% {table.note} Needs booktabs and graphicx.")
        return "\n".join([comment, r"\noindent", *lines, ""])
    sentence = caption if caption.rstrip()[-1:] in ".?!:" else f"{caption.rstrip()}."
    head = [r"\begin{table}", r"\centering", rf"\caption{{{escaped_label(sentence)} {escaped(table.note)}}}"]
    return "\n".join([*head, *([rf"\label{{{label}}}"] if label else []), *lines, r"\end{table}", ""])


def _wrapped_tabular(table: "ReportTable", width: float) -> list[str]:
    """Returns the lines of a `tabular` of about `width` characters, with its columns in blocks."""
    headings, rows = [column.heading for column in table.shown[1:]], table.texts(str, "{}")
    name_width = min(0.35 * width, max(len(row[0]) for row in rows))
    room = width - name_width - GAP
    longest_word = max(len(word) for heading in headings for word in heading.split() or [""])
    needed = max(min(longest_word, LONGEST_WORD), *(len(text) for row in rows for text in row[1:]))
    blocks = math.ceil(len(headings) / max(1, int(room / (needed + GAP))))
    across = math.ceil(len(headings) / blocks)

    names = [_stacked(row[0], name_width, "l", table.labels) for row in rows]
    headings = [_stacked(heading, room / across - GAP, "r", table.labels) for heading in headings]
    numbers = [row[1:] for row in table.texts(lambda text: escaped(text.replace("-", "−")), _BOLD)]
    lines = [rf"\begin{{tabular}}{{l{'r' * across}}}"]
    for start in range(0, len(headings), across):
        block = slice(start, start + across)
        body = [[name, *row[block]] for name, row in zip(names, numbers, strict=True)]
        lines += [r"\midrule" if start else r"\toprule", *_block(["", *headings[block]], body)]
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _block(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns the lines of a heading, a rule and some rows, all of which are LaTeX already."""
    heading, *lines = tabulate([headings, *rows], (), _ROWS, stralign=None, disable_numparse=True).split("\n")
    return [heading, r"\midrule", *lines]


def _stacked(name: str, width: float, side: str, labels: Collection[str]) -> str:
    """Returns a name as LaTeX, in lines of at most `width` characters. A formula is never broken."""
    has_maths = any(label in name and formatting.MATHS.search(label) for label in labels)
    if has_maths:
        name = formatting.MATHS.sub(lambda found: found[0].replace(" ", "\N{NBSP}"), name)
    lines = textwrap.wrap(
        name, max(int(width), 1), break_long_words=not has_maths, break_on_hyphens=not has_maths
    )
    escape = escaped_label if has_maths else escaped
    text = r"\\".join(escape(line.replace("\N{NBSP}", " ")) for line in lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if len(lines) > 1 else text
