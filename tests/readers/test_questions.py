"""Tables that could be read two ways. Each gets a question, and each answer that it offers works."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagbandit
from lagbandit import InputError
from support.internals import NEVER
from support.reading import read_delays, read_losses

LOSSES, DELAYS, BY_ARM, LOG = "losses=file", "delays=file", "delays=table", "delays=log"
TIMES = "action=sent feedback=back"
MODELS = "day,model,error,latency / 1,a,.1,.5 / 1,b,.2,.6 / 2,a,.3,.7 / 2,b,.4,.8"


def offered(said, group, answer):
    """Returns the options of `answer`, after checking that the message has them just so."""
    assert " ".join(f"{group}.{option}" for option in answer.split()) in said, said
    return answer.split()


@pytest.mark.parametrize(
    ("target", "text", "options", "answers"),
    [
        (
            LOSSES,
            MODELS,
            "",
            {
                "round=day arm=model value=error": [[0.1, 0.2], [0.3, 0.4]],
                "columns=[error,latency]": [[0.1, 0.5], [0.2, 0.6], [0.3, 0.7], [0.4, 0.8]],
            },
        ),
        (
            LOSSES,
            "Tag,Sorte,Zeit (s),Güte / 1.2.25,a,1,0 / 1.2.25,b,1,1 / 2.2.25,a,0,0 / 2.2.25,b,0,1",
            "date_order=dmy",
            {
                "round=Tag arm=Sorte value=4": [[0, 1], [0, 1]],
                "columns=[Zeit_s,4]": [[1, 0], [1, 1], [0, 0], [0, 1]],
            },
        ),
        (
            LOSSES,
            "dose,0.1,0.2 / p1,1,0 / p2,0,1",
            "",
            {"header=1": [[1, 0], [0, 1]], "header=none": [[0.1, 0.2], [1, 0], [0, 1]]},
        ),
        (
            LOSSES,
            "a,b / 0,4 / -999,1 / 1,2",
            "rescale=true",
            {
                "missing=[-999] incomplete=drop": [[0, 1], [0.25, 0.5]],
                "outliers=keep": (np.array([[999, 1003], [0, 1000], [1000, 1001]]) / 1003).tolist(),
            },
        ),
        (
            LOSSES,
            "A,B,volume / 1,2,400 / 3,5,801",
            "rescale=true",
            {"columns=[A,B]": [[0, 0.25], [0.5, 1]]},
        ),
        (
            LOSSES,
            "t,u,v / .1,1,0 / .2,0,1 / .3,1,1",
            "",
            {
                "columns=[u,v]": [[1, 0], [0, 1], [1, 1]],
                "columns=[t,u,v]": [[0.1, 1, 0], [0.2, 0, 1], [0.3, 1, 1]],
            },
        ),
        (
            LOSSES,
            "on,a,b / 2025-01-01,0,1 / 2025-01-02,1,0 / Summe,1,1",
            "",
            {"last_row=3": [[0, 1], [1, 0]], "last_row=4": [[0, 1], [1, 0], [1, 1]]},
        ),
        (DELAYS, "0 / 3 / 0 / 1", "", {"header=1": [3, 0, 1], "header=none": [0, 3, 0, 1]}),
        (DELAYS, '"" / 3 / 1', "", {"header=1": [3, 1], "header=none": [NEVER, 3, 1]}),
        (BY_ARM, "dose,5,10 / p1,1,0 / p2,4,1", "", {"header=1": [[1, 0], [4, 1]]}),
        (BY_ARM, "day,night,dusk / 3,1,2 / 1,5,0", "", {"columns=[day,night,dusk]": [[3, 1, 2], [1, 5, 0]]}),
        (
            LOG,
            "sent,back / 1700000000,1700000015000 / 1700000010, / 1700000020,1700000021000",
            TIMES,
            {"action_unit=s feedback_unit=ms": [1, NEVER, 0], "action_unit=s feedback_unit=s": [2, NEVER, 0]},
        ),
        (
            LOG,
            "sent,back / 1000,3 / 2000,2 / 4000,9",
            f"{TIMES} negative=clip",
            {"action_unit=ms feedback_unit=s": [1, 0, 0]},
        ),
    ],
)
def test_each_answer_to_a_question_works(read, target, text, options, answers):
    asked = read(target, text, *options.split())
    assert asked.status == 2
    for answer, expected in answers.items():
        chosen = offered(asked.said, target.partition("=")[0], answer)
        assert read(target, text, *options.split(), *chosen).array == expected


def test_a_log_of_plays_is_sent_to_its_own_reader(read):
    text = "step,option,cost / 1,0,0.3 / 2,1,0.5 / 3,0,0.2"
    asked = read(LOSSES, text)
    assert asked.status == 2 and "losses=log" in asked.said and "losses.round" not in asked.said
    chosen = offered(asked.said, "losses", "arm=option outcome=cost kind=loss")
    assert read("losses=log", text, *chosen).array == [(0, 0.3), (1, 0.5), (0, 0.2)]


@pytest.mark.parametrize(
    ("text", "options", "answer", "losses"),
    [
        (
            "ad,y / a,2 / b,-999 / b,4",
            "outcome=y kind=loss rescale=true",
            "missing=[-999] unknown=0",
            [0.5, 0, 1],
        ),
        (
            "ad,sent,back / a,2025-01-01,9999-12-31 / b,2025-01-02,2025-01-03",
            TIMES,
            "missing=[9999-12-31]",
            [False, True],
        ),
    ],
)
def test_a_placeholder_in_a_log_of_plays(read, text, options, answer, losses):
    given = ["arm=ad", *options.split()]
    chosen = offered(read("losses=log", text, *given).said, "losses", answer)
    assert [row[1] for row in read("losses=log", text, *given, *chosen).array] == losses


@pytest.mark.parametrize(
    ("text", "rescale", "place"),
    [
        ("day,pump,wear,noise / 1,0,.1,.2 / 1,1,.3,.4 / 2,0,.2,.2 / 2,1,.5,.1", False, "'pump'"),
        (
            "when,pump,wear,noise / 2025-01-01,a,.1,.2 / 2025-01-02,b,.3,.4 / 2025-01-03,a,0,0",
            False,
            "'pump'",
        ),
        ("step,k,y / 1,0,.3 / 2,1,.5 / 3,0,.2 / 4,1,.1 / 5,1,.6 / 6,0,.7 / 7,0,.9", False, "'k'"),
        ("step,pump,broke / 1,2,0 / 2,1,1 / 3,2,0 / 4,3,1", True, "'pump'"),
        ("step,treatment,y / 1,0,1 / 2,1,1 / 3,0,0", False, "'treatment'"),
        ("price_a,price_b,volume_a,volume_b / 1.5,2.5,3.1,2.2 / 1.6,2.4,3.3,2.1", True, "'volume_a'"),
        ("arm,first,second / A,0,1 / B,1,1", False, "'arm'"),
        ("a,b,open / 0.1,0.2,TRUE / 0.3,0.4,FALSE", False, "'open'"),
        ("a,b,c / 0,1,#DIV/0! / 1,0,#DIV/0!", False, "'c'"),
        (",a,b / .3,.1,.2 / .1,.5,.5 / .6,.2,.2", False, "'1'"),
        ("day,night,dusk / 0,1,0 / 2,0,1 / 1,1,0 / 0,0,1", False, "'day'"),
        ("apple,cherry,date / 3,5,1 / 7,2,9 / 4,4,2", True, "'date'"),
        ("first_date,film,walk / 30,50,10 / 70,20,90 / 40,40,20", True, "'first_date'"),
        ("T,VZ,S / 30.1,50.2,10.3 / 30.4,50.1,10.2 / 30.9,49.2,10.4", True, "'T'"),
        ("a,b,c / 1,5,2 / 2,3,7 / 3,9,1", True, "'a'"),
        ('A,B,Umsatz / 101.5,120.5,"1,234,567" / 102.5,121.5,"2,234,567"', True, "'Umsatz'"),
        (
            "A,B,shares / 101.5,120.5,900 / 102.5,121.5,450 / 103.1,119.2,700 / 101.1,118.2,820",
            True,
            "'shares'",
        ),
        ("0.1,0.2 / 1,0 / 0,1", False, "row 1"),
        ("0.1,0.5 / 0.37,0.82 / 0.11,0.45", False, "row 1"),
        ("0.1,0.2,0.3 / 0.5,0.1,0.9 / 0.2,0.2,0.4", False, "row 1"),
        ("False,True / 0.3,0.1 / 0.2,0.6", False, "row 1"),
        ("a,b / 1,2 / 9999,3 / 2,5", True, "row 3"),
        ("a,b / 11,12 / 32767,13 / 12,15", True, "row 3"),
        ("a,b / 4,2 / -1,3 / 2,5 / 1,1 / 3,4", True, "row 3"),
        ("a,b / 4,2 / 98,3 / 2,5 / 1,99 / 3,4", True, "row 5"),
        ("a,b / 101.5,99.2 / 0,98.3 / 102.2,97.5 / 103.1,99.1 / 101.3,98.4", True, "row 3"),
    ],
)
def test_a_table_of_losses_with_two_meanings_is_refused(save, text, rescale, place):
    with pytest.raises(InputError, match=rf"{re.escape(place)}.*losses\.\w+="):
        read_losses(save(text.replace(" / ", "\n")), rescale=rescale)


@pytest.mark.parametrize(
    ("target", "text", "options", "named"),
    [
        (DELAYS, "2024 / 3 / 0 / 1", "", "delays.header=1"),
        (DELAYS, "period,age / 3,40 / 1,52 / 7,33", "", "delays.column"),
        (DELAYS, "wait,age / 00:03:00,40 / 00:01:00,52", "", "delays.column"),
        (BY_ARM, "round,arm,delay / 1,0,3 / 1,1,4 / 2,0,1 / 2,1,0", "", "'arm'"),
        (
            LOG,
            "sent,back / 1700000000,1700000005 / 1700000010,1700000015000 / 1700000020,1700000021",
            TIMES,
            "row 3",
        ),
    ],
)
def test_delays_with_two_meanings_are_refused(read, target, text, options, named):
    asked = read(target, text, *options.split())
    assert asked.status == 2 and named in asked.said, asked.said


def test_the_users_word_for_missing_is_no_header(save):
    assert read_delays(save("pending\n3\npending\n"), missing=["pending"]).tolist() == [NEVER, 3, NEVER]


@pytest.mark.parametrize("kind", ["uniform", "binary", "prices", "ratings", "heavy_tail"])
def test_ordinary_tables_get_no_question(tmp_path, kind):
    rng, shape = np.random.default_rng(0), (30, 3)
    values = {
        "uniform": rng.random(shape),
        "binary": rng.integers(0, 2, shape),
        "prices": (rng.normal(1, 0.02, shape).cumprod(axis=0) * [20, 90, 300]).round(2),
        "ratings": rng.integers(1, 6, shape),
        "heavy_tail": rng.pareto(1.5, shape),
    }[kind]
    rescale = kind not in ("uniform", "binary")
    expected = (values - values.min()) / np.ptp(values) if rescale else values
    frame, days = (
        pd.DataFrame(values, columns=["x", "T", "first_date"]),
        pd.date_range("2025-01-01", periods=30),
    )
    indexes = [
        rng.permutation(30),
        days.rename("date"),
        pd.RangeIndex(0, 300, 10, name="step"),
        pd.Index(rng.permutation(30) + 1000, name="user_id"),
        pd.MultiIndex.from_arrays([days, days.day_name()], names=["date", "weekday"]),
    ]
    frame = frame.set_axis(["a", "b", "c"], axis=1) if kind == "ratings" else frame
    texts = [frame.to_csv(), frame.to_csv(header=False), frame.to_csv(header=False, index=False)]
    for text in [*texts, *(frame.set_axis(index).to_csv() for index in indexes)]:
        (path := tmp_path / "a.csv").write_text(text)
        assert read_losses(path, rescale=rescale) == pytest.approx(expected), text[:80]


def planned(losses):
    return lagbandit.run(learner="uniform", losses=losses, seeds=1, cluster="inline").summary


def test_a_frames_columns_are_never_left_out_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arms = {name: [0.5, 0.25, 1] for name in ("t", "first_date", "user_id")}
    assert planned(pl.DataFrame({"nth": [1, 2, 3], **arms}))["arms"].to_list() == [3]
    with pytest.raises(InputError, match=r"'t'.*losses\.columns=\[t,a,b\]"):
        planned(pl.DataFrame({"t": [2, 5, 7], "a": [0, 1, 0], "b": [1, 1, 0]}))


def test_the_index_of_a_long_frame_is_not_passed_over():
    index = pd.MultiIndex.from_product([[1, 2], ["a", "b"]], names=["day", "pump"])
    with pytest.raises(InputError, match=r"losses\.round=day losses\.arm=pump"):
        planned(pd.DataFrame(np.eye(4, 2), index, ["wear", "noise"]))
