"""Files that are easy to misread, through the command line. In their text, " / " ends a line."""

import json
import pickle
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
import scipy.io

import lagbandit
from support.internals import NEVER, main

LOSSES, DELAYS, LOG = "losses=file", "delays=file", "delays=log"
TABLE = [[0.1, 0.2], [0.3, 0.4], [1, 0]]
TIMES = "action=sent feedback=back"
LONG = "round,arm,reward / 2,b,0.4 / 10,a,1 / 1,b,0.2 / 1,a,0.1 / 2,a,0.3 / 10,b,0"
RATINGS = "a,b / -10,0 / 99,5 / 10,-5"


@pytest.mark.parametrize(
    ("target", "text", "options", "expected"),
    [
        (DELAYS, "north, / south, / east,3 / west,1", "header=none", [NEVER, NEVER, 3, 1]),
        (DELAYS, "Waits / north, / east,3 / west,1", "header=none", [NEVER, 3, 1]),
        (DELAYS, "delay / 2 / -1.0 / ? / 0", "missing=[-1,?]", [2, NEVER, NEVER, 0]),
        (LOSSES, "ROW,b / 0.1,0.2 / 0.3,0.4 / 1,0", "", TABLE),
        (LOSSES, "IDX,b / 0.1,0.2 / 0.3,0.4 / 1,0", "", TABLE),
        (LOSSES, "arm 1,arm 2 / 0,4 / 1,2 / 2,0", "rescale=true", [[0, 1], [0.25, 0.5], [0.5, 0]]),
        (LOSSES, "a,id,row / 1,0,0 / 0,1,1 / 0,1,0", "", [[1, 0, 0], [0, 1, 1], [0, 1, 0]]),
        (LOSSES, "a,b / 1,0.1,0.2 / 2,0.3,0.4 / 3,1,0", "", TABLE),
        (LOSSES, '"a","b" / "Fiat 128",0.1,0.2 / "Volvo",0.3,0.4 / "Lotus",1,0', "", TABLE),
        (LOSSES, "a,b / 0.1,0.2 / 0.3,0.4 / 1,0 /  / Copyright 2025 Acme, Inc.", "", TABLE),
        (LOSSES, "a;b / 0,1;0,2 / 0,3;0,4 / 1;0 / Prices are delayed", "", TABLE),
        (LOSSES, "Price,Close,Close / Ticker,A,B / Date,, / 2025-01-01,0.1,0.2", "columns=[A,B]", TABLE[:1]),
        (LOSSES, "Price,Close,Close / Ticker,A,B / Date,, / 2025-01-01,0.1,0.2", "", TABLE[:1]),
        (LOSSES, "Price,Close,Close / Ticker,A,B / Date,, / 2025-01-01,0.1,0.2", "header=2", TABLE[:1]),
        (LOSSES, "a,b / TRUE,FALSE / false,False / True,true", "kind=reward", [[0, 1], [1, 1], [0, 0]]),
        (LOSSES, "value,growth / 0.1,0.2 / 0.1,0.2 / 1,0", "", [[0.1, 0.2], [0.1, 0.2], [1, 0]]),
        (LOSSES, "symbol,control,treatment / A,0,1 / A,1,1 / A,0,0", "", [[0, 1], [1, 1], [0, 0]]),
        (LOSSES, LONG, "round=round arm=arm value=reward", TABLE),
        (LOSSES, LONG, "round=1 arm=2 value=3 columns=[b,a]", [row[::-1] for row in TABLE]),
        (LOSSES, LONG + " / 3,a,0.5", "round=round arm=arm value=reward incomplete=drop", TABLE),
        (LOSSES, RATINGS, "rescale=true missing=[99] incomplete=drop", [[0, 0.5], [1, 0.25]]),
        (LOG, "sent,back / 2025-01-01,1970-01-01 00:00:00", f"{TIMES} missing=[1970-01-01]", [NEVER]),
    ],
)
def test_read(read, target, text, options, expected):
    result = read(target, text, *options.split())
    assert (result.status, result.array) == (0, expected), result.said


@pytest.mark.parametrize(
    ("target", "text", "options", "advice", "expected"),
    [
        (DELAYS, "north, / south, / east,3 / west,1", "", "first_row=1", [NEVER, NEVER, 3, 1]),
        (DELAYS, "Waits, / , / east,3 / west,1", "header=none", "first_row=2", [3, 1]),
        (DELAYS, "delay / 2 / -1 / 0", "", "missing=[-1]", [2, NEVER, 0]),
        (LOSSES, "101,205 / 0.1,0.2 / 0.3,0.4 / 1,0", "rescale=true", "header=1", TABLE),
        (DELAYS, 'Report / "" / wait / 3 / 1', "", "header=3", [3, 1]),
        (LOSSES, "2024,2025 / 1,2 / 3,4 / 10,0", "rescale=true", "header=1", TABLE),
        (LOSSES, "a,b / x,1,2 / y,3,4 / z,10,0", "rescale=true", "decimal=point", TABLE),
        (LOSSES, "a,b / ms,ms / 0.1,0.2 / 0.3,0.4 / 1,0", "", "first_row=3", TABLE),
        (LOSSES, "a,b / 0.1,0.2 / 0.3,0.4 / 1,0 / END", "", "last_row=4", TABLE),
        (LOSSES, "day,a,b / x,0.1,0.2 / y,0.3,0.4 / z,1,0 / Total,1.4,0.6", "", "last_row=4", TABLE),
        (LOSSES, RATINGS, "rescale=true missing=99", "incomplete=drop", [[0, 0.5], [1, 0.25]]),
        (LOG, "sent,back / 0,-1 / 2,2 / 5,-1 / 7,8", TIMES, "missing=[-1]", [NEVER, 0, NEVER, 0]),
        (LOG, "sent,back / 1,3 / ,2 / 2,2 / NA,", TIMES, "untimed=drop", [1, 0]),
        (LOG, "sent,back / 1,9 / 5,4 / 6,6", TIMES, "negative=drop", [1, 0]),
        (LOG, "sent,back / 1,9 / 5,4 / 6,6", TIMES, "negative=clip", [2, 0, 0]),
        (LOG, "sent,back / 1022025, / 31012025,2022025", TIMES, "time_format=%d%m%Y", [1, NEVER]),
    ],
)
def test_asked_and_then_read(read, target, text, options, advice, expected):
    asked = read(target, text, *options.split())
    assert asked.status == 2 and advice in asked.said, asked.said
    assert read(target, text, *options.split(), advice).array == expected


@pytest.mark.parametrize(
    ("target", "text", "options", "status", "message"),
    [
        (LOSSES, "arm,nth,cost / a,0,3 / b,1,3 / a,2,9", "rescale=true", 2, "arm=arm"),
        (LOSSES, LONG, "", 2, "losses.round=round losses.arm=arm losses.value=reward"),
        (LOSSES, "round,arm,reward / 1,0,1 / 1,1,0 / 2,0,0 / 2,1,1", "", 2, "losses.arm=arm"),
        (
            LOSSES,
            "day,pump,cost / 1,7,3 / 1,8,4 / 2,7,1 / 2,8,9 / 3,7,2 / 3,8,2",
            "rescale=true",
            2,
            "arm=pump",
        ),
        (LOSSES, "when,banner,slot,click / 1,3,1,0 / 2,5,2,1 / 3,3,1,0", "rescale=true", 2, r"\blog\b"),
        (LOSSES, "ad,clicked,price / red,1,0.3 / blue,0,0.2 / red,0,0.5", "", 2, r"\blog\b"),
        (LOSSES, "t,arm,loss / 1,a,0 / 2,b,1 / 3,a,1", "round=t arm=arm value=loss", 2, r"\blog\b"),
        (
            LOSSES,
            LONG + " / 3,a,0.5",
            "round=round arm=arm value=reward",
            2,
            "'b'.* 3 of 4 .*incomplete=drop",
        ),
        (LOSSES, LONG + " / 2,a,0.5", "round=round arm=arm value=reward", 2, "row 8, column 'arm': 'a'"),
        (LOSSES, LONG + " / 3,A,0.5", "round=round arm=arm value=reward", 2, "'A', 'a'"),
        (LOSSES, LONG, "arm=arm", 2, "losses.round.*losses.value"),
        (LOSSES, "AAL,ROW / 1,7 / 4,2 / 3,5", "rescale=true", 2, "'ROW'.*losses.columns=.*AAL,ROW"),
        (LOSSES, RATINGS, "rescale=true outliers=keep", 0, "-10 to 99"),
        (LOG, "sent,back / 1,3 / ,2 / 2,2 / NA,", TIMES, 2, "2 of 4 .*untimed=drop"),
        (LOG, "sent,back / 1,3 / ,2 / 2,2 / NA,", f"{TIMES} untimed=drop", 0, "2 of 4"),
        (LOG, "sent,back / 1,9 / 5,4 / 6,6", f"{TIMES} negative=clip", 0, "1 of 3"),
        (LOG, "sent,back / 10,11000 / 11,12000 / 12,12500", TIMES, 2, "feedback_unit=ms"),
        (LOG, "sent,back / 10000,11 / 11000,12 / 12000,13", TIMES, 2, "action_unit=ms"),
        (LOG, "sent,back / 2025-10-26 02:30 CET,", f"{TIMES} time_format=%F_%R_%Z", 2, "%Z"),
        (DELAYS, 'delay,note / 1,"oops / 2,fine / 3,"a b"', "", 2, "row 2: .*quote"),
    ],
)
def test_the_message_names_the_place_or_the_option(read, target, text, options, status, message):
    result = read(target, text, *options.split())
    assert result.status == status and re.search(message, result.said), result.said


@pytest.mark.slow
def test_a_placeholder_for_never_is_advised_and_reaches_the_results(read):
    asked = read(LOG, "sent,back / 0,-1 / 2,2 / 5,-1 / 7,8 / 9,-1", *TIMES.split())
    assert "delays.missing=[-1]" in asked.said and "clip" not in asked.said
    log = "delays=log delays.path=data.csv delays.action=sent delays.feedback=back delays.missing=[-1]"
    assert main(["run", "learner=uniform", "seeds=2", "cluster=inline", *log.split(), "out=out"]) == 0
    assert lagbandit.load("out").summary["total_delay"].to_list() == [6]


@pytest.mark.parametrize(
    "spelling", ["%d/%b/%Y:%H:%M:%S +0000", "%Y%m%dT%H%M%SZ", "%d%b%Y:%H:%M:%S", "%d%m%Y", "%j.%Y-%H%M%S.%f"]
)
def test_any_spelling_of_a_time_is_read_given_its_format(read, spelling):
    days = [f"{datetime(2025, 1, 30, 13) + timedelta(days=day):{spelling}}" for day in range(5)]
    text = f"sent,back / {days[2]},{days[4]} / {days[0]},{days[3]} / {days[1]}, / {days[3]},{days[3]}"
    assert "delays.time_format=" in read(LOG, text, *TIMES.split()).said
    given = spelling.replace("+0000", "%z")
    assert read(LOG, text, *TIMES.split(), f"time_format={given}").array == [2, NEVER, 1, 0]


def test_a_rising_first_column_of_an_array_is_asked_about(read):
    array = np.column_stack([np.arange(12) * 3, np.arange(12) % 5, np.arange(12) % 2])
    np.save("a.npy", array)
    assert "losses.columns=" in read(LOSSES, None, "rescale=true", name="a.npy").said
    assert read(LOSSES, None, "rescale=true", "columns=[1,2,3]", name="a.npy").array == (array / 33).tolist()


RECORDS = [{"wait": 3, "site": "a, b"}, {"site": "c"}, {"wait": 1.0, "site": None}, {"wait": float("nan")}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps({"count": 4, "data": RECORDS})),
        ("a.json", '{"wait": [3, null, 1, "NA"]}'),
        ("a.json", "[3, null, 1, null]"),
        ("a.json", '[["site", "wait"], ["a", 3], ["b", null], ["c", 1], ["d", null]]'),
        *((name, "\n".join(map(json.dumps, RECORDS))) for name in ("a.jsonl", "a.json", "a.log")),
    ],
)
def test_json(read, name, text):
    assert read(DELAYS, text, name=name).array == [3, NEVER, 1, NEVER]


def test_a_damaged_line_of_json_is_refused_by_its_number(read):
    refused = read(DELAYS, '{"wait": 3} /  / {"wait": 1} / {"wait": oops}', name="a.jsonl")
    assert refused.status == 2 and "line 4 " in refused.said


def test_a_format_that_is_not_read_is_named(read, tmp_path):
    scipy.io.savemat("a.mat", {"losses": np.eye(2)})
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(np.eye(2)))
    assert "MATLAB" in read(LOSSES, None, name="a.mat").said
    assert "pickle" in read(LOSSES, None, name="a.pkl").said


def test_a_path_with_a_comma(read):
    assert read(DELAYS, "delay / 3 / 1", name="waits, final.csv").array == [3, 1]
