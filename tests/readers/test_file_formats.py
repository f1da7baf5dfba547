import csv
import gzip
import io
import runpy
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import NEVER, delimited_text
from support.reading import read_delays, read_log, read_losses

ROOT = Path(__file__).parents[2]
quick = settings(max_examples=50, deadline=None, derandomize=True, database=None)
tables = st.lists(st.lists(st.floats(0, 1), min_size=3, max_size=3), min_size=3, max_size=6)
styles = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
        "end": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "index": st.sampled_from([None, "", "Round"]),
        **{flag: st.booleans() for flag in ["title", "empty_row", "shout", "bom", "gzip"]},
    }
)


def saved_as(save, style, names, rows):
    separator, decimal = style["marks"]
    rows = [[str(cell).replace(".", decimal) for cell in row] for row in rows]
    names = [f" {name.upper()} " if style["shout"] else name for name in names]
    if names and style["index"] is not None:
        names, rows = [style["index"], *names], [[i, *row] for i, row in enumerate(rows)]
    if style["empty_row"]:
        rows.insert(1, [""] * len(rows[0]))
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=style["end"], quoting=style["quoting"])
    writer.writerows([["Export"], []] * style["title"] + [names] * bool(names) + rows)
    path = save("\ufeff" * style["bom"] + out.getvalue(), "data.csv" + ".gz" * style["gzip"])
    if style["gzip"]:
        path.write_bytes(gzip.compress(path.read_bytes()))
    return path


@quick
@given(tables, styles, st.sampled_from([["a", "b", "c"], []]))
def test_losses_survive_any_style(save, table, style, names):
    assert read_losses(saved_as(save, style, names, table)).tolist() == table


@quick
@given(st.lists(st.none() | st.integers(0, 10**6), min_size=3, max_size=8), styles)
def test_delays_survive_any_style(save, delays, style):
    rows = [["north", "" if delay is None else float(delay)] for delay in delays]
    path = saved_as(save, style, ["site", "wait"], rows)
    assert read_delays(path, "wait").tolist() == [NEVER if delay is None else delay for delay in delays]


@settings(quick, max_examples=25)
@given(styles)
def test_a_log_survives_any_style(save, style):
    rows = [["2025-01-02 10:00", ""], ["2025-01-01 10:00", "2025-01-03 09:00"], ["2025-01-03 10:00", "NULL"]]
    path = saved_as(save, style, ["sent at", "back at"], rows)
    assert read_log(path, "sent_at", "back_at").tolist() == [1, NEVER, NEVER]


@settings(quick, max_examples=20)
@given(st.lists(st.text('a ,"\n', max_size=4), min_size=2, max_size=8), st.integers(1, 30))
def test_rows_and_their_numbers_do_not_depend_on_where_blocks_end(save, notes, size):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([["delay", "note"], *enumerate(notes)])
    good = out.getvalue()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited_text, "BLOCK_CHARACTERS", size)
        assert read_delays(save(good), "delay").tolist() == list(range(len(notes)))
        with pytest.raises(InputError, match=f"row {len(good.splitlines()) + 2}, column 'delay'"):
            read_delays(save(good + "\n-1,a\n"), "delay")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(save, encoding):
    path = save("café\tthé\n0.5\t1\n", encoding=encoding)
    with pytest.raises(InputError, match=r"losses\.encoding="):
        read_losses(path)
    assert read_losses(path, ["thé", "café"], encoding=encoding).tolist() == [[1, 0.5]]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_a_workbook(tmp_path):
    noon, one, two = (datetime(2025, 4, 3, hour) for hour in (12, 13, 14))
    rows = [["Title"], [], ["sent", "back", "a", "b"], [one, None, 1 / 3, 1e-12], [], [noon, two, 1, 0]]
    path = workbook(tmp_path / "book.xlsx", data=rows, empty=[])
    assert read_losses(path).tolist() == [[1 / 3, 1e-12], [1, 0]]
    assert read_log(path, "sent", "back").tolist() == [1, NEVER]
    with pytest.raises(InputError, match="row 4, column 'a'"):
        read_delays(path, "a")


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "book.xlsx", old=[["delay"], [1]], new=[["delay"], [2]])
    with pytest.raises(InputError, match=r"\(old, new\).*delays\.sheet="):
        read_delays(path)
    assert read_delays(path, sheet="New").tolist() == [2]


def test_a_failed_formula_is_not_a_missing_delay(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["delay", 1, 2])
        sheet.write_formula("A4", "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match="row 4, column 'delay'"):
        read_delays(tmp_path / "book.xlsx")


@pytest.mark.parametrize("index", [None, [7, 2, 5], pd.Index([7, 2, 5], name="user")])
def test_parquet_from_pandas(tmp_path, index):
    table = [[0.5, 0.25], [1, 0], [0.75, 0.5]]
    pd.DataFrame(table, index).to_parquet(tmp_path / "[a].parquet")
    assert read_losses(tmp_path / "[a].parquet", rescale=True).tolist() == table


def test_parquet_columns_of_other_types_are_no_arms(tmp_path):
    others = {
        "tags": [[1], [2, 3]],
        "site": pl.Series(["1a", "north"], dtype=pl.Categorical),
        "took": [timedelta(1)] * 2,
    }
    pl.DataFrame({"a": [0.5, 1.0], **others, "b": [True, False]}).write_parquet(tmp_path / "a.parquet")
    assert read_losses(tmp_path / "a.parquet").tolist() == [[0.5, 1], [1, 0]]


def test_typed_dates_and_a_named_array(tmp_path):
    days = np.array(
        [("2025-01-02", "NaT"), ("2025-01-01", "2025-01-03")], [("sent", "M8[D]"), ("back", "M8[s]")]
    )
    np.save(tmp_path / "a.npy", days)
    pl.DataFrame({"sent": days["sent"].copy(), "back": days["back"].astype("M8[D]")}).write_parquet(
        tmp_path / "a.pq"
    )
    for name, zone in product(["a.npy", "a.pq"], [None, "Europe/Paris"]):
        assert read_log(tmp_path / name, "sent", "back", time_zone=zone).tolist() == [1, NEVER]


def test_typed_times_in_different_zones(tmp_path):
    times = pl.Series([datetime(2025, 1, 1, 12), datetime(2025, 1, 1, 14)])
    zones = {"sent": "UTC", "back": "America/New_York"}
    frame = pl.DataFrame({name: times.dt.replace_time_zone(zone) for name, zone in zones.items()})
    frame.write_parquet(tmp_path / "log.parquet")
    assert read_log(tmp_path / "log.parquet", "sent", "back").tolist() == [1, 0]


@pytest.mark.parametrize("dtype", ["f8", ">f4", "f2", "u1", bool])
def test_arrays(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.eye(3, 2, dtype=dtype))
    assert read_losses(tmp_path / "a.npy").tolist() == np.eye(3, 2).tolist()


def test_an_array_of_delays(tmp_path):
    np.save(tmp_path / "a.npy", [2, np.nan, 0])
    assert read_delays(tmp_path / "a.npy").tolist() == [2, NEVER, 0]


@pytest.mark.parametrize(
    ("array", "message"), [(np.zeros((2, 2, 2)), r"\(2, 2, 2\)"), (np.eye(2, dtype=object), "objects")]
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        read_losses(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "npy", "xlsx"])
def test_a_damaged_file(save, suffix):
    with pytest.raises(InputError, match=rf"data\.{suffix}: .*\(.+\)"):
        read_losses(save("a,b\n0,1\n", f"data.{suffix}"))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv.*delays\.path"):
        read_delays(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_delays(tmp_path)


def test_the_examples_read_as_they_were_generated():
    script = runpy.run_path(str(ROOT / "scripts" / "make_examples.py"))
    rng = np.random.default_rng(0)
    log, losses = script["log"](rng), script["losses"](rng)
    delays = read_log(script["EXAMPLES"] / "log.csv", "shown_at", "converted_at")
    assert (len(delays), np.sum(delays == NEVER)) == (log.height, log["converted_at"].null_count())
    expected = losses.drop("date").to_numpy()
    assert read_losses(script["EXAMPLES"] / "losses.csv") == pytest.approx(expected, abs=5e-4)
