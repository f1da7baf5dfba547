"""Logs as people export them. Each is read right, or gets a question whose answers work."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from lagbandit import InputError
from support.internals import NEVER, read_plays
from support.reading import read_log

PLAYS, DELAYS = "losses=log", "delays=log"
REWARD, SALES, TIMES = (
    "arm=v outcome=y kind=reward",
    "arm=v action=at feedback=back",
    "action=at feedback=back",
)
DAY = "2026-03-02 "
UNIX = 1_772_445_600
USERS = (
    f"v,at,back / A,{DAY}10:00,{DAY}12:30 / A,{DAY}10:05,{DAY}12:30 / B,{DAY}11:00, / B,{DAY}11:30,{DAY}11:40"
)
USERS += f" / A,{DAY}11:50, / B,{DAY}12:00,{DAY}12:30"
ONCE_EACH = [(0, 1, 4), (1, 0, NEVER), (1, 1, 0), (0, 0, NEVER)]


def with_users(name):
    lines = USERS.split(" / ")
    return " / ".join(f"{line},{who}" for line, who in zip(lines, [name, 1, 1, 2, 3, 4, 1], strict=True))


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("v,y / A,no / B,YES / A,Yes / B,n", REWARD, [(0, 1), (1, 0), (0, 0), (1, 1)]),
        ("v,y / none,0 / discount,1 / Never,1", REWARD, [(2, 1), (1, 0), (0, 0)]),
        # With a flag beside a time, only conversions are reported, whichever way round the flag is.
        ("v,at,y,back / A,0,0, / B,1,1,3.5 / A,2,0, / B,3,0,", f"{SALES} outcome=y kind=reward", None),
        ("v,at,y,back / A,0,1, / B,1,0,3.5 / A,2,1, / B,3,1,", f"{SALES} outcome=y kind=loss", None),
        ("v,at,y,back / A,0,, / B,1,1,3.5 / A,2,, / B,3,,", f"{SALES} outcome=y kind=reward unknown=0", None),
        # With a refund, having no sale is not the worst outcome, so it is reported after the longest wait.
        (
            "v,at,y,back / A,0,0, / B,1,3,3.5 / A,2,-1,2.5 / B,3,0,",
            f"{SALES} outcome=y kind=reward rescale=true",
            [(0, 0.75, 2), (1, 0, 2), (0, 1, 0), (1, 0.75, 2)],
        ),
        # Where only deaths have a time, survival is known after the longest wait for one.
        (
            "v,at,back / A,0, / B,1,3.5 / A,2, / B,3,",
            f"{SALES} kind=loss",
            [(0, 0, 2), (1, 1, 2), (0, 0, 2), (1, 0, 2)],
        ),
    ],
)
def test_what_is_read_with_no_question(read, text, options, rows):
    conversions = [(0, 0, NEVER), (1, 1, 2), (0, 0, NEVER), (1, 0, NEVER)]
    assert read(PLAYS, text, *options.split()).array == (rows or conversions)


@pytest.mark.parametrize(
    ("target", "text", "options", "answers"),
    [
        (PLAYS, "v,y / A,Won / B,lost / A,lost", REWARD, {"ones=[won]": [(0, 0), (1, 1), (0, 1)]}),
        (
            PLAYS,
            "v,y / A,0 / ,1 / B,1 / NA,0",
            REWARD,
            {"unnamed=drop": [(0, 1), (1, 0)], "unnamed=keep": [(1, 1), (0, 0), (2, 0), (3, 1)]},
        ),
        (
            PLAYS,
            "v,at,died / A,0, / B,1,1.5",
            "arm=v action=at feedback=died",
            {"kind=loss": [(0, 0, 0), (1, 1, 0)]},
        ),
        (PLAYS, with_users("Customer ID"), SALES, {"user=Customer_ID": ONCE_EACH}),
        (PLAYS, with_users("Kunde"), SALES, {"user=Kunde": ONCE_EACH}),
        (
            PLAYS,
            "v,visitors,y / A,3,2 / B,2,0",
            REWARD,
            {
                "count=visitors": [(0, 0), (0, 0), (0, 1), (1, 1), (1, 1)],
                "count=none rescale=true": [(0, 0), (1, 1)],
            },
        ),
        (
            PLAYS,
            "Tag,v,Besucher,y / 1,A,3,2 / 1,B,2,0 / 2,A,1,1 / 2,B,1,1",
            f"{REWARD} rescale=true action=Tag",
            {"count=Besucher": [(0, 0), (0, 0), (0, 1), (1, 1), (1, 1), (0, 0), (1, 0)]},
        ),
        (
            DELAYS,
            f"at,back / {DAY}10:00,2026-03-02 / {DAY}15:00,2026-03-03 / 2026-03-03 09:00,",
            TIMES,
            {"end_of_day=true": [1, 1, NEVER]},
        ),
        (
            DELAYS,
            "at,back / 123025,10226 / 123125, / 10126,10126",
            TIMES,
            {"time_format=%m%d%y": [2, NEVER, 0]},
        ),
        (
            DELAYS,
            f"at,min_to_sale / {UNIX},2.5 / {UNIX + 60}, / {UNIX + 120},0",
            "action=at elapsed=min_to_sale",
            {"feedback_unit=min": [2, NEVER, 0]},
        ),
        (
            DELAYS,
            "at,wait / 46083.5,50000 / 46084,  / 46084.5,60",
            "action=at elapsed=wait",
            {"action_unit=d feedback_unit=s": [1, NEVER, 0]},
        ),
        (PLAYS, "v,y / A,#DIV/0! / A,0 / B,1", REWARD, {"first_row=3": [(0, 1), (1, 0)]}),
        (DELAYS, "at,wait / 0,2.5 / 1,-1 / 2,0", "action=at elapsed=wait", {"missing=[-1]": [2, NEVER, 0]}),
    ],
)
def test_each_answer_to_a_question_works(read, target, text, options, answers):
    asked, group = read(target, text, *options.split()), target.partition("=")[0]
    assert asked.status == 2
    for answer, rows in answers.items():
        assert " ".join(f"{group}.{option}" for option in answer.split()) in asked.said
        assert read(target, None, *options.split(), *answer.split()).array == rows


@pytest.mark.parametrize("start", [UNIX, 100, "2026-03-02 10:0"])
@pytest.mark.parametrize("negative", ["refuse", "clip"])
def test_waits_given_as_times_point_to_elapsed(read, start, negative):
    actions = [f"{start}{i}" if isinstance(start, str) else start + i for i in range(5)]
    text = "at,wait / " + " / ".join(
        f"{at},{wait}" for at, wait in zip(actions, [1, 2, 3, 4, 5], strict=True)
    )
    asked = read(DELAYS, text, "action=at", "feedback=wait", f"negative={negative}")
    assert asked.status == 2 and "delays.elapsed=wait" in asked.said and "clip" not in asked.said


def test_a_wait_may_be_written_as_on_a_clock(read):
    text = f"at,wait / {DAY}10:00,0 days 00:02:30 / {DAY}10:01, / {DAY}10:02,0:00:00"
    assert read(DELAYS, text, "action=at", "elapsed=wait").array == [2, NEVER, 0]


def test_a_few_kinds_of_client_are_not_users(read):
    rows = (f"{'AB'[i % 2]},{i % 3 // 2},{['ios', 'web', 'android'][i % 3]}" for i in range(60))
    assert len(read(PLAYS, "v,y,client / " + " / ".join(rows), *REWARD.split()).array) == 60


def test_a_column_of_durations_needs_no_unit(tmp_path):
    at = pl.Series(["2026-03-02 10:00", "2026-03-02 10:01", "2026-03-02 10:02"]).str.to_datetime()
    waits = [timedelta(seconds=150), None, timedelta(0)]
    pl.DataFrame({"at": at, "wait": waits}).write_parquet(path := tmp_path / "log.parquet")
    assert read_log(path, "at", elapsed="wait").tolist() == [2, NEVER, 0]


@pytest.mark.parametrize("spell", ["{:.5E}".format, lambda time: float(f"{time:.5e}"), np.float32])
def test_times_that_a_spreadsheet_rounded_are_refused(save, spell):
    rows = (f"{float(spell(UNIX + 20 * i))},{float(spell(UNIX + 20 * i + 50))}\n" for i in range(40))
    with pytest.raises(InputError, match="rounded"):
        read_log(save("at,back\n" + "".join(rows)), "at", "back")


@pytest.mark.parametrize("ending", ["", ".0", "10", "1030", "103000"])
def test_a_date_in_digits_is_a_date(save, ending):
    text = f"v,at,back\nA,20251230{ending},20260101{ending}\nB,20251231{ending},\n"
    times = read_plays(save(text), arm="v", action="at", feedback="back").times
    assert times.in_words(times.waits[0]) == "2 days"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("v,at,back / A,0, / B,1,", SALES, "no row has feedback"),
        ("v,visitors,y / A,900,20.5 / B,100,4.5", f"{REWARD} rescale=true", "a row for each play"),
        ("v,y / A,0 / B,1", f"{REWARD} without=[C]", "'C'"),
        ("v,y,propensity / A,0,0.1 / B,1,0.2", REWARD, "losses.propensity=propensity"),
        ("v,at,back / A,0,1 / B,1,2", SALES, "losses.outcome"),
        ("v,y / A,won / B,lost", f"{REWARD} ones=[wun]", "'won'"),
        ("v,n,y / A,3,4 / B,2,0", f"{REWARD} count=n", "row 2, column 'y'"),
        ("v,n,y / A,30,1 / A,70,0 / B,20,1 / B,80,0", f"{REWARD} count=n", "multiply"),
        ("v,n,y / A,30,2 / A,70,0 / B,20,1", f"{REWARD} count=n", "losses.action"),
        ("v,n,y / A,1e9,2 / B,20,1", f"{REWARD} count=n", "limit"),
        ("v,y,propensity / A,0,0.5 / B,1,50", REWARD, "row 3, column 'propensity'"),
        (f"v,at,back / A,{DAY}10:00,{DAY}11:00 / B,{DAY}10:30,", f"{SALES} within=7", "7d"),
        ("v,y / A,0 / B,1", f"{REWARD} within=7d", "losses.within"),
        ("v,y / A,0 / B,1", f"{REWARD} min_rows=2", "2 arms"),
    ],
)
def test_refusals_name_the_cause(read, text, options, cause):
    refused = read(PLAYS, text, *options.split())
    assert refused.status == 2 and cause in refused.said
