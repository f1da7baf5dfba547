from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import NEVER, read_plays
from support.reading import read_log

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
ticks = st.integers(0, 12)  # few, so that ties are common
logs = st.lists(st.tuples(ticks, st.none() | ticks), min_size=1, max_size=20)


def count(log):
    rounds = sorted(log, key=lambda row: row[0])
    return [
        NEVER if feedback is None else sum(action < feedback for action, _ in rounds[t + 1 :])
        for t, (_, feedback) in enumerate(rounds)
    ]


def written(log, spell=str):
    return "sent;back\n" + "".join(f"{spell(a)};{'' if f is None else spell(f)}\n" for a, f in log)


def read(path, *arguments, **options):
    return read_log(path, "sent", "back", *arguments, **options).tolist()


def test_the_rule_on_paper(save):
    assert read(save(written([(20, 20), (10, 30), (30, None), (10, 21), (40, 99)]))) == [2, 1, 0, NEVER, 0]


@quick
@given(logs, st.sampled_from([0, -6, 0.5, 1_700_000_000_000_000_000]))
def test_numbers_against_a_plain_count(save, log, start):
    assert read(
        save(written(log, lambda tick: start + tick)), "clip", action_unit="ns", feedback_unit="ns"
    ) == count(log)


@quick
@given(logs, st.randoms(use_true_random=False))
def test_mixed_offsets_and_precisions_against_a_plain_count(save, log, random):
    def spell(tick):
        time = datetime(2025, 3, 30, tzinfo=UTC) + timedelta(milliseconds=250 * tick)
        zone = timezone(timedelta(minutes=random.choice([0, 60, -300, 330])))
        return time.astimezone(zone).isoformat(random.choice("T ")).replace("+00:00", "Z")

    assert read(save(written(log, spell)), "clip") == count(log)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d %H:%M", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S,123"),
        *("%d.%m.%Y %H:%M", "%d-%m-%Y", "%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %H:%M", "%d/%b/%y %I:%M %p"),
        *("%d %B %Y", "%d-%b-%y", "%b %d, %Y", "%A, %B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT"),
    ],
)
def test_date_spellings(save, spelling):
    log = [(3, 9), (0, 4), (7, None), (1, 1), (5, 12), (11, 12)]
    text = written(log, lambda tick: f"{datetime(2024, 12, 20) + timedelta(hours=107 * tick):{spelling}}")
    assert read(save(text)) == count(log)


def test_an_ambiguous_date_needs_an_order(save):
    path = save(written([("03/04/2025", "06/06/2025"), ("04/03/2025", None)]))
    with pytest.raises(InputError, match=r"'03/04/2025'.*date_order=dmy.*date_order=mdy"):
        read(path)
    assert read(path, date_order="dmy") == [NEVER, 0]
    assert read(path, date_order="mdy") == [1, NEVER]


def test_one_date_settles_the_order_of_all(save):
    assert read(save(written([("03/04/2025", "13/06/2025"), ("04/03/2025", None)]))) == [NEVER, 0]


def test_times_with_and_without_a_zone_need_one(save):
    path = save(written([("2025-01-01 12:00", "2025-01-01 13:30Z"), ("2025-01-01 14:00", None)]))
    with pytest.raises(InputError, match=r"delays\.time_zone=UTC"):
        read(path)
    assert read(path, time_zone="UTC") == [0, NEVER]
    assert read(path, time_zone="Europe/Paris") == [1, NEVER]


def test_feedback_before_its_action(save):
    path = save(written([(5, 9), (7, 6), (1, 0)]))
    with pytest.raises(InputError, match=r"2 of 3 .*row 3.*delays\.negative=clip"):
        read(path)
    assert read(path, "clip") == [0, 1, 0]


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        ([(1, 2), ("", 3)], {}, "row 3, column 'sent'.*untimed=drop"),
        ([(1, 2), (2, "inf")], {}, "row 3, column 'back': 'inf'"),
        ([(1, None), (2, "2025-01-01")], {}, "row 3, column 'back': '2025-01-01'(?!.*header=)"),
        ([("2025-02-28", "2025-02-30")], {}, "row 2, column 'back': '2025-02-30'"),
        ([("2025-02-28 10:00 CET", None)], {}, "row 2, column 'sent'.*CET.*offset"),
        ([("13/01/2025", None), ("01/13/2025", None)], {}, "row 3.*date_order=dmy"),
        ([("2025-10-26 02:30", None)], {"time_zone": "Europe/Paris"}, "row 2, column 'sent'.*Europe/Paris"),
        ([(1, 2)], {"time_zone": "Europe/Pari"}, "'Europe/Paris'"),
        ([(1, 2)], {"negative": "zero"}, "clip, drop, refuse"),
    ],
)
def test_refusals_name_the_cause(save, log, options, message):
    with pytest.raises(InputError, match=message):
        read(save(written(log)), **options)


def test_action_and_feedback_are_two_columns(save):
    with pytest.raises(InputError, match="sent, SENT"):
        read_log(save(written([(1, 2)])), "sent", "SENT")


def test_what_a_log_tells_besides_its_delays(save):
    rows = ["10:02,10:01,9,1", ",10:09,9,1", "10:00,10:05,10,TRUE", "10:04,,9,", "10:06,10:06,10,0"]
    path = save("sent,back,ad,click\n" + "\n".join(rows).replace("10:", "2025-01-01 10:"))
    given = {"action": "sent", "feedback": "back", "negative": "drop", "untimed": "drop"}
    plays = read_plays(path, arm="ad", outcome="click", kind="reward", **given).evidence.plays
    assert plays.times.delays == pytest.approx([1, float("nan"), 0], nan_ok=True)
    assert plays.times.waits == pytest.approx([300, float("nan"), 0], nan_ok=True)
    assert (plays.arm_names, plays.arms.tolist()) == (("9", "10"), [1, 0, 1])
    assert plays.outcomes == pytest.approx([1, float("nan"), 0], nan_ok=True)


@pytest.mark.parametrize("other", ["Red", "red.", "\uff52ed"])
def test_an_arm_that_is_spelled_two_ways_is_not_two_arms(save, other):
    with pytest.raises(InputError, match=f"column 'ad': .*{other}"):
        read_plays(save(f"ad,click\nred,1\nblue,0\n{other},0\n"), "ad", "click", "reward")


def test_an_accent_is_the_same_however_it_is_composed(save):
    log = read_plays(save("ad,click\ncaf\u00e9,1\ncafe\u0301,0\ntea,0\n"), "ad", "click", "reward")
    assert log.evidence.plays.arm_names == ("caf\u00e9", "tea")
