"""The quick way to make a table of dictionaries, against Polars' own."""

import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from support.internals import rows

RUN = pl.Struct({"seed": pl.Int32, "curve": pl.List(pl.Float64)})
SCHEMA = pl.Schema({"names": pl.List(pl.String), "cell": pl.String, "runs": pl.List(RUN)})


def lists_of(entries):
    return st.none() | st.lists(entries, max_size=3)


runs = st.fixed_dictionaries(
    {"seed": st.integers(0, 99)}, optional={"curve": lists_of(st.floats() | st.integers(0, 9))}
)
cells = st.fixed_dictionaries(
    {"cell": st.text("ab")}, optional={"names": lists_of(st.text("ab")), "runs": lists_of(runs)}
)


@given(st.lists(cells, max_size=4))
def test_lists_may_be_missing_empty_or_nested(given_rows):
    assert_frame_equal(rows.table(given_rows, SCHEMA), pl.DataFrame(given_rows, SCHEMA), check_exact=True)
