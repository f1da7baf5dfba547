"""A table, and its forms as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from lagbandit.analysis import outcomes, words

_HEADINGS = {"player": "learner", "game": "problem", "arms": "K", "horizon": "T", "order_formula": "order"}
_TEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # at the start of a row, these would be read as options of \\
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "≤": r"$\leq$", "±": r"$\pm$"}
)


class Column(NamedTuple):
    name: str
    heading: str
    kind: str  # "number", "verdict", "formula" or "text"


class Entry(NamedTuple):
    text: str
    value: Any  # to sort by


@dataclass(frozen=True)
class Table:
    """CSV holds the whole frame. The other forms show its first `limit` rows, rounded.

    They fold `x_low` and `x_high` into the column `x`, and leave out `hidden` and empty columns.
    """

    name: str
    title: str
    frame: pl.DataFrame
    note: str = ""
    limit: int = 200
    hidden: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> list[Column]:
        return [
            Column(column.name, _heading(column.name), _kind(column))
            for column in self.frame.head(self.limit).drop(self.hidden)
            if not column.name.endswith(("_low", "_high")) and not column.is_null().all()
            if column.name != "instance" or column.max()
        ]

    @cached_property
    def rows(self) -> list[list[Entry]]:
        shown = self.frame.head(self.limit).iter_rows(named=True)
        return [[_entry(row, column) for column in self.columns] for row in shown]

    @property
    def cut(self) -> str:
        """What the forms for reading leave out, if anything."""
        if self.frame.height <= self.limit:
            return ""
        return f"The first {self.limit:,} of {self.frame.height:,} rows. All are in tables/{self.name}.csv."

    def files(self) -> Iterator[tuple[str, bytes]]:
        for suffix, text in {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}.items():
            yield f"tables/{self.name}.{suffix}", text.encode()

    def csv(self) -> str:
        """A leading apostrophe keeps a spreadsheet from running text as a formula."""
        return self.frame.with_columns(cs.string().str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")).write_csv()

    def markdown(self) -> str:
        rule = ["---:" if column.kind == "number" else ":---" for column in self.columns]
        heading, *rows = ([_markdown(text) for text in row] for row in self._texts())
        lines = [f"| {' | '.join(row)} |" for row in [heading, rule, *rows]]
        return "\n".join([*lines, "", _markdown(f"{self.title}. {self.note} {self.cut}".strip()), ""])

    def latex(self) -> str:
        alignment = "".join("r" if column.kind == "number" else "l" for column in self.columns)
        heading, *rows = (" & ".join(t.translate(_TEX) for t in row) + r" \\" for row in self._texts())
        comment = words.line(f"% {self.title}. {self.note} Needs the booktabs package.")
        cut = [rf"\multicolumn{{{len(alignment)}}}{{l}}{{{self.cut.translate(_TEX)}}} \\"] if self.cut else []
        body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", *cut]
        return "\n".join([comment, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])

    def _texts(self) -> list[list[str]]:
        return [[column.heading for column in self.columns], *([e.text for e in row] for row in self.rows)]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~^@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def _heading(name: str) -> str:
    if name.endswith("_ratio"):
        return f"regret / {name.removesuffix('_ratio')}"
    if name.endswith("_cells"):
        return "on cells"
    return _HEADINGS.get(name, name.replace("_", " "))


def _kind(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "number"
    return next((kind for kind in ("verdict", "formula") if column.name.endswith(kind)), "text")


def _entry(row: dict[str, Any], column: Column) -> Entry:
    value = row[column.name]
    if value is None:
        return Entry("", None)
    if column.kind == "number":
        return Entry(
            words.estimate(value, row.get(f"{column.name}_low"), row.get(f"{column.name}_high")), value
        )
    if isinstance(value, bool):
        return Entry("yes" if value else "no", None)
    return Entry(words.line(value), outcomes.OUTCOMES.index(value) if column.kind == "verdict" else None)
