"""`ReportTable`: a frame, and the columns in which a reader sees it. `formats/` writes it out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import polars as pl

from lagbandit.analysis import formatting
from lagbandit.analysis.report.tables.formats import csv, latex, text
from lagbandit.analysis.stats import outcomes

Row = Mapping[str, Any]
Kind = Literal["text", "number", "verdict", "formula", "command", "row_heading"]


class StyledText(NamedTuple):
    """A run of text in one style, which is "bold", "dim", or the tone of an outcome."""

    text: str
    style: str = ""


class TableEntry(NamedTuple):
    """What a table shows in one row and column."""

    spans: Sequence[StyledText]
    kind: Kind = "text"
    value: float | None = None  # by which the page sorts

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])


_BLANK = TableEntry(())


@dataclass(frozen=True)
class Column:
    """How a table shows the column `name` of its frame. A column that holds only nulls is left out."""

    name: str  # empty if `write` combines several columns of the frame
    kind: Kind = "text"
    title: str | None = None  # the heading, if that is not the name
    limits: bool = False  # whether the frame has confidence limits to show, as `name`_low and `name`_high
    write: Callable[[Row], str | Sequence[StyledText]] | None = (
        None  # gives a row's entry, in place of the value
    )
    hide_zeros: bool = False  # whether to leave out a column that holds only zeros

    @property
    def heading(self) -> str:
        return self.name.replace("_", " ") if self.title is None else self.title

    @property
    def alignment(self) -> Literal["left", "right"]:
        return "right" if self.kind == "number" else "left"

    def is_empty(self, frame: pl.DataFrame) -> bool:
        if not self.name:
            return False
        return not (frame[self.name].max() if self.hide_zeros else frame[self.name].count())

    def entry(self, row: Row) -> TableEntry:
        value = row.get(self.name)
        if self.name and value is None:
            return _BLANK
        if self.kind == "verdict":
            return TableEntry([verdict(row[self.name])], "verdict", outcomes.OUTCOMES.index(row[self.name]))
        written = self.write(row) if self.write else self._formatted(row)
        spans = [StyledText(written)] if isinstance(written, str) else written
        return TableEntry(spans, self.kind, value if self.kind == "number" else None)

    def _formatted(self, row: Row) -> str:
        value = row[self.name]
        if self.kind == "number":
            return with_limits(row, self.name) if self.limits else formatting.number(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if self.kind == "command" else formatting.line(value)


def verdict(outcome: str, text: str = "") -> StyledText:
    """Returns an outcome, or other `text` about it, in that outcome's tone."""
    return StyledText(text or outcome, outcomes.TONES[outcome])


def with_limits(row: Row, name: str) -> str:
    """Returns a row's value of `name`, with its confidence limits if it has any."""
    value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    if low is not None and high is None:  # a high quantile of too few runs
        return f"{formatting.number(value)} [{formatting.number(low)}, no limit]"
    return formatting.estimate(value, low, high)


@dataclass(frozen=True)
class ReportTable:
    """CSV holds the whole frame. Every other format shows `columns` of its first `limit` rows, rounded."""

    name: str  # of its files
    title: str
    frame: pl.DataFrame
    columns: Sequence[Column]
    note: str = ""
    limit: int = 200
    whole: tuple[int, bytes] | None = None  # the height and the CSV of a frame that `trimmed` has cut
    labels: Sequence[str] = ()  # the user's own, in which $...$ is a formula

    def trimmed(self) -> "ReportTable":
        """Returns a table that reads the same, but holds the rows that it does not show only as CSV."""
        if self.frame.height <= self.limit:
            return self
        copied = self.frame[list(range(self.limit))]  # a slice would keep the whole frame in memory
        return replace(self, frame=copied, whole=(self.frame.height, csv.render(self.frame)))

    @cached_property
    def shown(self) -> list[Column]:
        """The columns that have something to show. Verdicts follow the first, so that they stay in view."""
        filled = [column for column in self.columns if not column.is_empty(self.frame.head(self.limit))]
        return filled[:1] + sorted(filled[1:], key=lambda column: column.kind != "verdict")

    @cached_property
    def rows(self) -> list[list[TableEntry]]:
        rows = self.frame.head(self.limit).iter_rows(named=True)
        return [[column.entry(row) for column in self.shown] for row in rows]

    @cached_property
    def cells(self) -> list[str | None]:
        """For each row shown, the id of the cell that the row is about, if it is about one."""
        shown = self.frame.head(self.limit)
        return shown["cell"].to_list() if "cell" in shown else [None] * shown.height

    @property
    def caption(self) -> str:
        return f"{self.title}. {self.note}" if self.title else self.note

    @property
    def cut(self) -> str:
        """A sentence on the rows that are not shown, if there are any."""
        height = self.whole[0] if self.whole else self.frame.height
        if height <= self.limit:
            return ""
        return f"The first {self.limit:,} of {height:,} rows. All are in tables/{self.name}.csv."

    @cached_property
    def words(self) -> str:
        """All of its text, from which a page finds the terms to explain."""
        entries = {
            entry.text for row in self.rows for entry in row if entry.kind not in ("number", "command")
        }
        marks = {entry.text.partition("(")[2] for row in self.rows for entry in row if entry.kind == "number"}
        return "\n".join([self.caption, *(column.heading for column in self.shown), *entries, *marks])

    @property
    def verdicts(self) -> str:
        """The text of its verdicts, and of its counts of verdicts."""
        places = [
            n for n, each in enumerate(self.shown) if each.kind == "verdict" or each.name.endswith("_cells")
        ]
        return " ".join({row[place].text for row in self.rows for place in places})

    @property
    def csv(self) -> bytes:
        return self.whole[1] if self.whole else csv.render(self.frame)

    def texts(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """Returns the rows as text in some format, given its `escape` and its template for `bold` text."""

        def written(span: StyledText) -> str:
            return bold.format(escape(span.text)) if span.style == "bold" else escape(span.text)

        return [["".join(map(written, entry.spans)) for entry in row] for row in self.rows]

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Yields the path and content of each of the table's files."""
        yield f"tables/{self.name}.csv", self.csv
        yield f"tables/{self.name}.md", text.markdown(self).encode()
        yield f"tables/{self.name}.tex", latex.render(self).encode()
