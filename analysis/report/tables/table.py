"""A table, and its forms as CSV, Markdown and LaTeX. Users' text stays text in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report.tables import escapes
from lagbandit.analysis.stats import outcomes

_HEADINGS = {
    "learner_label": "learner",
    "problem_label": "problem",
    "arms": "K",
    "horizon": "T",
    "order_formula": "order",
}


class Column(NamedTuple):
    name: str
    heading: str
    kind: str  # "number", "verdict", "formula", "command" or "text"


class Entry(NamedTuple):
    text: str
    value: float | None  # to sort by
    kind: str = "text"


@dataclass(frozen=True)
class Listing:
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
            if not column.name.endswith(("_low", "_high", "single_run", "drawn_table"))
            and not column.is_null().all()
            if column.name != "instance" or column.max()
        ]

    @cached_property
    def rows(self) -> list[list[Entry]]:
        shown = self.frame.head(self.limit).iter_rows(named=True)
        return [[_entry(row, column) for column in self.columns] for row in shown]

    @cached_property
    def cells(self) -> list[str | None]:
        """For each row shown, the cell that it is about, if it is about one."""
        shown = self.frame.head(self.limit)
        return shown["cell"].to_list() if "cell" in shown else [None] * shown.height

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
        return escapes.csv(self.frame)

    def markdown(self) -> str:
        rows = [[escapes.markdown(text) for text in row] for row in self._texts()]
        numeric = [column.kind == "number" for column in self.columns]
        return escapes.markdown_table(rows, numeric, f"{self.title}. {self.note} {self.cut}".strip())

    def latex(self) -> str:
        alignment = "".join("r" if column.kind == "number" else "l" for column in self.columns)
        heading, *rows = (" & ".join(map(escapes.tex, row)) + r" \\" for row in self._texts())
        comment = formatting.line(f"% {self.title}. {self.note} Needs the booktabs package.")
        cut = [rf"\multicolumn{{{len(alignment)}}}{{l}}{{{escapes.tex(self.cut)}}} \\"] if self.cut else []
        body = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", *cut]
        return "\n".join([comment, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])

    def _texts(self) -> list[list[str]]:
        return [[column.heading for column in self.columns], *([e.text for e in row] for row in self.rows)]


def _heading(name: str) -> str:
    if name.endswith("_ratio"):
        return f"regret / {formatting.line(name.removesuffix('_ratio'))}"
    if name.endswith("_cells"):
        return "on cells"
    if name.endswith("_uniform"):
        return "uniform passes"
    if name.endswith(("_verdict", "_sense")):
        return " ".join(formatting.line(name).rsplit("_", 1))
    return _HEADINGS.get(name, name.replace("_", " "))


def _kind(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "number"
    return next((kind for kind in ("verdict", "formula", "command") if column.name.endswith(kind)), "text")


def _entry(row: dict[str, Any], column: Column) -> Entry:
    value = row[column.name]
    if value is None:
        return Entry("", None)
    if column.kind == "number":
        if column.name == "regret" and row.get("single_run"):
            return Entry(f"{formatting.number(value)} (a single run)", value, "number")
        low, high = row.get(f"{column.name}_low"), row.get(f"{column.name}_high")
        if low is not None and high is None:  # a high quantile of too few runs
            return Entry(f"{formatting.number(value)} [{formatting.number(low)}, no limit]", value, "number")
        draw = " (one draw)" if column.name == "regret" and row.get("drawn_table") else ""
        return Entry(formatting.estimate(value, low, high) + draw, value, "number")
    if isinstance(value, bool):
        return Entry("yes" if value else "no", None)
    if column.kind == "verdict":
        return Entry(value, outcomes.OUTCOMES.index(value), "verdict")
    return Entry(formatting.line(value), None, column.kind)
