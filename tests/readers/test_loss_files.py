import logging
import re

import numpy as np
import pytest

from lagbandit import InputError
from support.internals import LimitError
from support.internals import lagbandit_limits as limits
from support.reading import read_losses

CLEAN = "a,b\n0.1,0.2\n0.3,0.4\n1,0\n"
LOSSES = [[0.1, 0.2], [0.3, 0.4], [1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "a, b\n.1, 2e-1\n .3 , +0.4\n1.0, 0",
        'a,b\n"0,1","0,2"\n"0,3","0,4"\n1,0\n',
        "a,b,\n0.1,0.2,\n0.3,0.4\n1,0,\n",
        "sep=;\na;b\n0,1;0,2\n0,3;0,4\n1;0\n",
        "Results, 2025\n\na,b\n0.1,0.2\n0.3,0.4\n1,0\n",
        "# a b\n1e-01 2e-01\n3e-01 4e-01\n1e+00 0e+00\n",
        '"a" "b"\n"1" 0.1 0.2\n"2" 0.3 0.4\n"3" 1 0\n',
        ",0,1\n0,0.1,0.2\n1,0.3,0.4\n2,1,0\n",
        'a,note,b\n0.1,"two\nlines, and a comma",0.2\n0.3,5" disk,0.4\n1,,0\n',
        'a,note,b\n0.1,"Hello" she said,0.2\n0.3,"",0.4\n1,,0\n',
        CLEAN.replace("\n", "\r"),
    ],
)
def test_a_table_as_people_save_it(save, text):
    assert read_losses(save(text)).tolist() == LOSSES


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", [7, 2, 5]),
        ("Unnamed: 0", [7, 2, 5]),
        ("user_id", [7, 2, 5]),
        ("X", [1, 2, 3]),
        ("Date", [45000, 45003, 45001]),
        ("when", [20250131, 20250105, 20250201]),
        ("when", ["31.01.2025", "05.01.2025", "01.02.2025"]),
        ("site", ["north", "south", "east"]),
    ],
)
def test_an_index_date_or_text_column_is_no_arm(save, caplog, name, cells):
    text = "".join(f"{cell},{line}\n" for cell, line in zip([name, *cells], CLEAN.split(), strict=True))
    with caplog.at_level(logging.INFO, "lagbandit"):
        assert read_losses(save(text), rescale=True).tolist() == LOSSES
    assert re.search(rf"\ba, b\b.* {name or 1}\b", caplog.text)


def test_a_counter_after_the_first_column_is_asked_about_if_it_could_be_an_arm(save):
    path = save("a,nth,b\n" + "".join(f"0.5,{row},1\n" for row in range(5)))
    with pytest.raises(InputError, match=r"column 'nth'.*losses\.columns=\[a,nth,b\]"):
        read_losses(path, rescale=True)
    assert read_losses(path).tolist() == [[0.5, 1]] * 5
    assert read_losses(path, ["a", "nth"], rescale=True)[:, 1].tolist() == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("text", ["T,F\n0.3,0.1\n0.1,0.2\n0.2,0.5\n", "x,y\n3,4\n1,2\n3,1\n"])
def test_an_arm_with_the_name_of_an_index_is_kept(save, text):
    assert read_losses(save(text), rescale=True).shape == (3, 2)


@pytest.mark.parametrize("columns", [["Arm B", "arm_a"], [" ARM B", "Arm-A"], [3, 1]])
def test_columns_come_in_the_order_asked(save, columns):
    assert read_losses(save("arm_a,other,Arm B \n0.1,9,0.2\n"), columns).tolist() == [[0.2, 0.1]]


def test_rewards_and_rescaling(save):
    assert read_losses(save("a,b\n0.25,1\n"), kind="reward").tolist() == [[0.75, 0]]
    path = save("a,b,c\n-2,0,99\n6,2,99\n")
    assert read_losses(path, ["a", "b"], "loss", True).tolist() == [[0, 0.25], [1, 0.5]]
    assert read_losses(path, ["a", "b"], "reward", True).tolist() == [[1, 0.75], [0, 0.5]]


@pytest.mark.parametrize("cell", ["NaN", "", "inf", "1.5", "-0.1", "#DIV/0!", "50%"])
def test_a_bad_cell_is_refused_with_its_row_and_column(save, cell):
    with pytest.raises(InputError, match="row 5, column 'b'"):
        read_losses(save(f"Title\na,b\n0.1,0.2\n\n0.3,{cell}\n0.5,0.6\n"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        ("a\n0.1\n", {}, "losses.columns="),
        (CLEAN + "0.5\n", {}, "row 5: .*2.*1.*last_row=4"),
        (CLEAN + "0,5,0,6\n", {}, "row 5: .*2.*4.*last_row=4"),
        (CLEAN + '0.5,"0.6\n0.7,0.8\n', {}, "row 5: .* quotes"),
        ("day,a,b\nMon,0.1,0.2\nTue,0.1,0.2\nTotal,0.2,0.4\n", {}, "row 4: 'Total'.*last_row=3"),
        ("a,b\n3,3\n", {"rescale": True}, "losses.rescale=false"),
        ("alpha,beta\n0,1\n", {"columns": ["alpah", "beta"]}, "'alpha'"),
        ("a,a,b\n0,1,0\n", {"columns": ["a", "b"]}, "1 and 2.*'a'"),
        (CLEAN, {"columns": ["a", "A"]}, "a, A"),
        (CLEAN, {"kind": "rewards"}, "losses.kind.*'reward'"),
        (CLEAN, {"rescale": "no"}, "losses.rescale"),
        (CLEAN, {"header": 0}, "losses.header"),
        (CLEAN, {"sheet": "one"}, "losses.sheet"),
        (CLEAN, {"encoding": "utf-9"}, "losses.encoding"),
    ],
)
def test_refusals_name_the_cause(save, text, options, message):
    with pytest.raises(InputError, match=message):
        read_losses(save(text), **options)


@pytest.mark.parametrize(
    ("text", "option", "value", "expected"),
    [
        ("0,1\n1,0\n", "header", 1, [[1, 0]]),
        ("0,1\n1,0\n", "header", "none", [[0, 1], [1, 0]]),
        ("Trial 3, final\na,b\n0,1\n", "header", 2, [[0, 1]]),
        ("a;b\n1.000;2.000\n0;500\n", "decimal", "comma", [[0.5, 1], [0, 0.25]]),
        ("a;b\n1.000;2.000\n0;4\n", "decimal", "point", [[0.25, 0.5], [0, 1]]),
    ],
)
def test_the_option_that_a_message_names_settles_it(save, text, option, value, expected):
    with pytest.raises(InputError, match=f"losses.{option}={value}"):
        read_losses(save(text), rescale=True)
    assert read_losses(save(text), rescale=True, **{option: value}).tolist() == expected


def test_a_row_wider_than_the_csv_module_allows_a_cell(save):
    line = ",".join(["0.25"] * 30_000)
    assert np.all(read_losses(save(f"{line}\n{line}\n"), [1, 30_000]) == 0.25)


@pytest.mark.parametrize(("limit", "value"), [("ARMS", 1), ("HORIZON", 2), ("FILE_BYTES", 10)])
def test_limits(save, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError, match=rf"\b{value}\b"):
        read_losses(save(CLEAN))
