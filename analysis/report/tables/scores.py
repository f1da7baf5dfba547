"""A table of learners by problems: mean regret ± its standard error, with the best and its ties in bold."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl
from markupsafe import Markup

from lagbandit import validate
from lagbandit.analysis import formatting
from lagbandit.analysis.labels import shortened
from lagbandit.analysis.report.selection import Columns, Selection, listed, refuse_crowd
from lagbandit.analysis.report.tables import escapes
from lagbandit.analysis.results import finals_of
from lagbandit.analysis.stats.comparisons import compare
from lagbandit.analysis.stats.intervals import moments, standard_error

ROWS, COLUMNS = 200, 100
TEXT_WIDTH = 5.5  # inches, as at NeurIPS
_PADDING = 0.8  # around a column of LaTeX, in ems
_WIDTHS = {  # of letters, in ems
    **dict.fromkeys(".,:[]il", 0.28),
    " ": 0.34,
    **dict.fromkeys("()jft", 0.39),
    **dict.fromkeys("0123456789_", 0.5),
    **dict.fromkeys("mw", 0.86),
    **dict.fromkeys("MW", 1.06),
}


@dataclass(frozen=True)
class Scores:
    """`frame` has a row for each entry: its `row`, `column`, `mean`, `error`, and whether it is `bold`.

    An entry has no mean if any of its `cells` `failed`.
    """

    frame: pl.DataFrame
    note: str
    _labels: tuple[str, ...] = ()  # the user's own, in which $...$ is a formula

    def __repr__(self) -> str:
        rows = self._rows(str, "*{}*".format)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
        return "\n".join([*lines, "", textwrap.fill(self.note.replace("Bold:", "Stars:"), 80)])

    def _repr_html_(self) -> str:
        heading, *rows = self._rows(Markup.escape, Markup("<b>{}</b>").format)
        head = "".join(f'<th scope="col">{text}</th>' for text in heading)
        body = "".join(
            f'<tr><th scope="row">{name}</th><td>{"</td><td>".join(row)}</td></tr>' for name, *row in rows
        )
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return f"{table}<p><small>{Markup.escape(self.note)}</small></p>"

    def to_csv(self) -> str:
        return escapes.csv(self.frame)

    def to_markdown(self) -> str:
        rows = self._rows(escapes.markdown, "**{}**".format)
        return escapes.markdown_table(rows, [False] + [True] * (len(rows[0]) - 1), self.note)

    def to_latex(
        self, width: float | None = None, caption: str | None = None, label: str | None = None
    ) -> str:
        """A `tabular` that needs booktabs. Columns that do not fit in `width` inches continue underneath.

        With a `caption`, written as a label is, it is a floating `table` whose caption ends with the `note`.
        """
        lines = [
            r"{\small\setlength{\tabcolsep}{0.4em}%",
            *self._tabular(7.2 * validate.number("width", width or TEXT_WIDTH, 2, 50)),
            "}",
        ]
        if caption is None:
            return "\n".join([formatting.line(f"% {self.note} Needs booktabs."), r"\noindent", *lines, ""])
        caption = f"{escapes.tex_label(caption)} {escapes.tex(self.note)}"
        head = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        return "\n".join([*head, *([rf"\label{{{label}}}"] if label else []), *lines, r"\end{table}", ""])

    def _tabular(self, ems: float) -> Iterator[str]:
        """Widths are in ems, of at most 10 points: the size of \\small in an 11-point paper."""
        heading, *rows = self._rows(str, str)
        entries = [row[1:] for row in self._rows(_tex_score, r"\textbf{{{}}}".format)[1:]]
        first = min(0.35 * ems, max(_ems(row[0]) for row in rows))
        room = ems - first - _PADDING
        longest_word = max(_ems(word) for text in heading for word in text.split() or [""])
        needed = max(min(longest_word, 9), *(1.15 * _ems(text) for row in rows for text in row[1:]))
        count = len(heading) - 1
        blocks = math.ceil(count / max(1, int(room / (needed + _PADDING))))
        across = math.ceil(count / blocks)
        yield rf"\begin{{tabular}}{{l{'r' * across}}}"
        for start in range(0, count, across):
            names = (
                self._stacked(text, room / across - _PADDING, "r")
                for text in heading[1:][start : start + across]
            )
            yield r"\midrule" if start else r"\toprule"
            yield " & ".join(["", *names]) + r" \\"
            yield r"\midrule"
            for row, scores in zip(rows, entries, strict=True):
                yield (
                    " & ".join([self._stacked(row[0], first, "l"), *scores[start : start + across]]) + r" \\"
                )
        yield r"\bottomrule"
        yield r"\end{tabular}%"

    def _stacked(self, name: str, ems: float, side: str) -> str:
        """A name as LaTeX, in lines no wider than that. A formula is never broken."""
        maths = any(label in name and formatting.MATHS.search(label) for label in self._labels)
        for letters in range(max(len(name), 1), 0, -1):
            whole = (
                formatting.MATHS.sub(lambda found: found[0].replace(" ", "\N{NBSP}"), name) if maths else name
            )
            lines = textwrap.wrap(whole, letters, break_long_words=not maths, break_on_hyphens=not maths)
            if all(_ems(line) <= ems for line in lines):
                break
        escape = escapes.tex_label if maths else escapes.tex
        text = r"\\".join(escape(line.replace("\N{NBSP}", " ")) for line in lines)
        return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if len(lines) > 1 else text

    def _rows(self, escape: Callable[[str], str], embolden: Callable[[str], str]) -> list[list[str]]:
        """The heading and the rows, each with its name first."""
        texts = {}
        for entry in self.frame.iter_rows(named=True):
            if entry["failed"]:
                text = "failed" + (
                    f" on {entry['failed']:,} of {entry['cells']:,}" if entry["cells"] > 1 else ""
                )
            else:
                text = _estimate(entry["mean"], entry["error"]) + ("†" if entry["single_run"] else "")
            texts[entry["row"], entry["column"]] = embolden(escape(text)) if entry["bold"] else escape(text)
        rows, columns = (self.frame[side].unique(maintain_order=True) for side in ("row", "column"))
        body = (
            [escape(shortened(row)), *(texts.get((row, column), "") for column in columns)] for row in rows
        )
        return [["", *(escape(shortened(column)) for column in columns)], *body]


def tabulate(selection: Selection, rows: Columns, columns: Columns) -> Scores:
    view = selection.view
    row, column, shared = selection.split(rows, columns)
    refuse_crowd(row, ROWS, "rows")
    refuse_crowd(column, COLUMNS, "columns")
    measure = selection.label("regret", view.measure(selection.cells.drop_nulls("regret_mean")))
    apart = (
        ["problem_label", "instance"]
        if "instance" in (*listed(rows), *listed(columns))
        else ["problem_label"]
    )
    cells = selection.cells.select(
        "position",
        "instance",
        "seeds",
        "single_run",
        "horizon",
        "drawn_table",
        failed=(pl.col("status") == "failed").sum().over("learner_label", *apart).cast(pl.Int64),
        cells=pl.len().over("learner_label", *apart).cast(pl.Int64),
        row_name=row.replace("", measure),
        column_name=column.replace("", measure),
        entry=pl.col("position").min().over("learner_label", *apart),
        contest=pl.col("position").min().over(apart),
    ).with_columns(averaged=pl.col("instance").n_unique().over("contest") > 1)
    cells = cells.with_columns(single=pl.col("single_run") & ~pl.col("averaged"))
    whole = cells.filter(failed=0)
    entries = cells.unique("entry", keep="first", maintain_order=True).join(
        _compared(whole, finals_of(view.results), view.about.confidence),
        "entry",
        "left",
        maintain_order="left",
    )
    frame = entries.select(
        pl.col("row_name").alias("row"),
        pl.col("column_name").alias("column"),
        "mean",
        pl.when(~pl.col("single")).then(standard_error).alias("error"),
        pl.col("bold").fill_null(False),
        single_run="single",
        cells="cells",
        failed="failed",
    )
    sample = formatting.spread((whole if whole.height else cells)["seeds"], "seed")
    if entries["averaged"].any():
        sample = f"{formatting.spread(entries.filter('averaged')['cells'], 'instance')} of {sample}"
    sample += view.draw(whole.filter(~pl.col("averaged")))
    note = f"Mean {measure} ± standard error over {sample}" + (f" ({shared})." if shared else ".")
    if frame["bold"].any():
        note += (
            f" Bold: each problem's least, and its ties by paired tests of the runs seen, at {view.level}."
        )
    if frame["single_run"].any():
        note += " † A single run on one drawn table, with no error."
    return Scores(frame, note, tuple(selection.labels.values()))


def _compared(cells: pl.DataFrame, finals: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """Each entry's moments over its instances, or a lone one's seeds, and whether it is `bold`."""
    unit = pl.when("averaged").then("instance").otherwise("seed")
    units = (
        cells.join(finals, left_on="position", right_on="row", maintain_order="left_right")
        .group_by(row="entry", seed=unit, maintain_order=True)
        .agg(pl.col("regret").mean())
    )
    entries = (
        cells.unique("entry", keep="first", maintain_order=True)
        .select("horizon", row="entry", problem="contest", single_run="single")
        .join(moments(units, "regret"), on="row", maintain_order="left")
    )
    ties = compare(entries.with_columns(regret_mean="mean"), units, confidence)
    bold = ties.select("row", bold=pl.col("ties") & (pl.col("rivals") > 0))
    return entries.join(bold, on="row").select("n", "mean", "m2", "bold", entry="row")


def _estimate(mean: float, error: float | None) -> str:
    """To the error's second digit, but with no decimals past the mean's third."""
    if error is None:
        return formatting.number(mean)
    places = max(2 - math.floor(math.log10(abs(mean) or 1)), 0)
    if error > 0:
        places = min(max(1 - math.floor(math.log10(error)), 0), places + 1, 6)
    return f"{mean:z,.{places}f} ± {error:,.{places}f}"


def _tex_score(text: str) -> str:
    return escapes.tex(text.replace("-", "−"))


def _ems(text: str) -> float:
    """At least the width of the text in Computer Modern, whose letters are wider than those of Times."""
    plain = formatting.MATHS.sub(
        lambda found: "M" * len(re.sub(r"\\[a-zA-Z]+", "x", found[0]).strip("$")), text
    )
    return sum(
        _WIDTHS.get(letter, 0.58 if letter.islower() and letter.isascii() else 0.86) for letter in plain
    )
