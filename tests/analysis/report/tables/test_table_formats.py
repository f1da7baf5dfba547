"""A table's declared columns, and users' text in each format."""

import csv
import io
import re

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.internals import Column, ReportTable, formatting
from support.staged_sweeps import cell, claim, sweep

TEXTS = st.text(st.sampled_from([*"ab1 _*`[]()<>|\\&#$%^~{}=+-@!:/.\"',\n\té"]), min_size=1, max_size=12)
quick = settings(max_examples=200, deadline=None, derandomize=True)


def one_row(text, suffix):
    """Returns the file of a table whose only row has this text and the number -1.5."""
    frame = pl.DataFrame({"name": [text], "size": [-1.5]})
    files = dict(ReportTable("t", "Title", frame, [Column("name"), Column("size", "number")]).files())
    return files[f"tables/t.{suffix}"].decode()


@quick
@given(TEXTS)
def test_markdown_shows_a_name_as_written(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(one_row(text, "md"))
    cells = [tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "td_open"]
    assert {piece.type for pieces in cells for piece in pieces} == {"text"}
    assert ["".join(piece.content for piece in pieces) for pieces in cells] == [
        formatting.line(text).strip(),
        "-1.50",
    ]


@quick
@given(TEXTS)
def test_csv_never_starts_a_formula(text):
    _, (name, size) = csv.reader(io.StringIO(one_row(text, "csv"), newline=""))
    assert name in (text, f"'{text}")
    assert not name.lstrip().startswith(("=", "+", "-", "@"))
    assert size == "-1.5"


@quick
@given(TEXTS)
def test_latex_escapes_every_special_character(text):
    (row,) = re.findall(r"\\midrule\n(.*) & -1.50 \\\\\n", one_row(text, "tex"))
    assert not set(re.sub(r"\\text[a-z]+\{\}|\\[#$%&_{}]|\{[\[\]*]\}", "", row)) & set("\\#$%&_{}^~[]<>|")


def test_a_notebook_shows_names_as_text():
    name = "<i>x</i>"
    ledger = [{"claim": name, "checks": {"check": "bound", "of": name}}]
    results = sweep([cell(learner=name, claims=[claim("T", name)]), cell(losses=name)], ledger=ledger)
    for html in (results._repr_html_(), results.table()._repr_html_()):
        assert "&lt;i&gt;x" in html and "<i>" not in html


def test_only_declared_columns_with_values_are_shown_whatever_their_names():
    frame = pl.DataFrame(
        {
            "x_ratio": ["a"],
            "y": [2.0],
            "y_low": [1.0],
            "y_high": [3.0],
            "empty": [None],
            "zero": [0],
            "z": [1],
        }
    )
    columns = [Column("x_ratio"), Column("y", "number", "why", limits=True), Column("empty")]
    table = ReportTable("t", "Title", frame, [*columns, Column("zero", "number", hide_zeros=True)])
    assert [column.heading for column in table.shown] == ["x ratio", "why"]
    assert [entry.text for entry in table.rows[0]] == ["a", formatting.estimate(2, 1, 3)]
    assert pl.read_csv(dict(table.files())["tables/t.csv"]).columns == frame.columns
