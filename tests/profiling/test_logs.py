"""What `profile` and `run` make of logs that mislead, and whether the page's numbers are the log's own."""

import html
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit

ROWS, MINUTE = 3000, 60
TIME = np.arange(ROWS) / ROWS
LOG = "losses=log losses.path=log.csv losses.arm=arm losses.action=at losses.feedback=back cluster=inline"
REWARDS = f"{LOG} losses.outcome=reward losses.kind=reward"
EXAMPLE = Path(__file__).parents[2] / "docs/examples/log.csv"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
DURATION = rf"([\d,.]+) ({'|'.join(SECONDS)})s?"


def write_log(rates, waits=(20, 20), new_share=0.5, conversions=False, exported=np.inf, seed=0):
    """An action a minute. `rates` and mean `waits`, in minutes, are those of the arms `old` and `new`."""
    rng = np.random.default_rng(seed)
    is_new = rng.random(ROWS) < new_share
    reward = rng.random(ROWS) < np.where(is_new, rates[1], rates[0])
    back = np.arange(ROWS) + rng.exponential(np.where(is_new, waits[1], waits[0]))
    came = (back < exported) & (reward | (not conversions))

    def clock(minutes):
        return pl.lit(datetime(2026, 3, 2)) + pl.duration(seconds=pl.Series((MINUTE * minutes).astype(int)))

    frame = pl.DataFrame({"arm": np.where(is_new, "new", "old"), "came": came, "reward": reward * 1}).select(
        "arm",
        at=clock(np.arange(ROWS)),
        back=pl.when("came").then(clock(back)),
        reward=pl.when("came").then("reward"),
    )
    frame.write_csv("log.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    return frame.with_columns(wait=(pl.col("back") - pl.col("at")).dt.total_seconds())


def described(line, **keys):
    given = dict(word.split("=") for word in line.split())
    params = {key: {"true": True}.get(value, value) for key, value in given.items() if "." in key}
    return lagbandit.profile(losses="log", params=params, cluster="inline", simulation=False, **keys)


def world(command, line):
    """The facts of the world that a sweep plays."""
    ran = command(f"run learner=uniform seeds=2 checkpoints=1 out=out {line}")
    assert ran.status == 0, ran.err
    return lagbandit.load("out").summary.row(0, named=True)


def test_a_ramp_is_compared_within_its_periods_by_profile_and_by_run(command):
    base = np.where(TIME < 0.47, 0.5, 0.1)
    frame = write_log([base, base + 0.12], new_share=np.where(TIME < 0.47, 0.1, 0.9))
    means = dict(frame.group_by("arm").agg(pl.col("reward").mean()).rows())
    assert means["old"] > means["new"] + 0.1
    found = described(REWARDS)
    assert found.best_arm == "new" and {"Shares", "Changes"} <= found.log_reasons.keys()
    played = world(command, REWARDS)
    gap = found.arms["mean"][0] - found.arms["mean"][1]
    assert played["best_arm"] == 0 and played["uniform_regret"] == pytest.approx(ROWS * gap / 2, rel=0.05)


def test_a_young_log_names_no_arm_and_each_way_on_works(command):
    write_log([0.2, 0.3], waits=[20, ROWS], conversions=True, exported=ROWS)
    found = lagbandit.profile(losses=pl.read_csv("log.csv"), params=columns(LOG), cluster="inline")
    assert found.best_arm is None and found.recommendation is None and found.question is None
    assert found.arms.filter(arm="new")["wait_90"].item() is None
    refused = command(f"run learner=uniform {LOG}")
    assert refused.status == 2 and "young" in refused.err
    for way_on in re.findall(r"losses\.\w+=\w+", refused.err):
        assert command(f"run learner=uniform --dry-run {LOG} {way_on}").status == 0
    soon = described(f"{LOG} losses.within=10h")
    assert soon.best_arm == "old" and soon.arms["mean"][1] == pytest.approx(0.3 * -np.expm1(-0.2), abs=0.015)


def columns(line):
    return dict(word.split("=") for word in line.split() if word.startswith("losses.") and "path" not in word)


@pytest.mark.slow
def test_arms_that_change_are_said_to_and_are_simulated_changing(command):
    late = TIME >= 0.7
    frame = write_log([np.where(late, 0.2, 0.6), np.where(late, 0.6, 0.3)])
    found = described(REWARDS)
    assert found.best_arm is None and "changed" in found.verdict
    assert command(f"run learner=uniform,delayed_ucb seeds=8 out=out {REWARDS}").status == 0
    results = lagbandit.load("out")
    regrets = dict(results.summary.select("learner", "regret_mean").rows())
    by_period = frame.group_by(pl.Series(late), "arm").agg(pl.col("reward").mean()).sort("", "arm")["reward"]
    gaps = (by_period[1] - by_period[0], by_period[3] - by_period[2])
    assert regrets["uniform"] == pytest.approx(ROWS * (0.7 * gaps[0] + 0.3 * gaps[1]) / 2, rel=0.05)
    assert regrets["delayed_ucb"] < -100  # only by following the change can it beat both arms


def test_a_stray_arm_and_missing_delays_each_get_a_question(command, write):
    rng = np.random.default_rng(0)
    rows = [f"{arm},{int(rng.random() < rate)}" for arm, rate in [("A", 0.1), ("B", 0.3)] * 500]
    write("log.csv", "\n".join(["arm,reward", *rows, "undefined,1"]))
    line = "losses=log losses.path=log.csv losses.arm=arm losses.outcome=reward losses.kind=reward"
    assert "undefined" in described(line).question and command(f"run {line}").status == 2
    shown = command(f"profile {line} losses.min_rows=2 out=out")
    assert shown.status == 0 and "'B' is the best" in shown.out and "delays.d=" in shown.out
    assert not Path("out/traces").exists()


@pytest.mark.slow
def test_where_only_deaths_have_a_time_the_arm_with_fewer_is_best(command):
    write_log([0.5, 0.07], conversions=True, exported=ROWS)
    assert described(f"{LOG} losses.kind=loss").best_arm == "new"
    assert described(f"{LOG} losses.kind=reward").best_arm == "old"


@pytest.mark.slow
def test_the_instructions_for_amounts_are_those_of_the_learner_that_was_simulated(command):
    frame = write_log([0.3, 0.15], conversions=True)
    amount = pl.col("back").is_not_null() * pl.when(pl.col("arm") == "old").then(10).otherwise(50)
    found = lagbandit.profile(
        losses=frame.with_columns(reward=amount),
        params=columns(REWARDS) | {"losses.rescale": True},
        seeds=8,
        cluster="inline",
    )
    (steps,) = found.recommendation.next_steps.values()
    assert found.best_arm == "new" and "reward / 50" in steps["When a conversion comes"]
    assert "probability" in steps["When the wait ends"]


class Page:
    """The text of the page. Each check strikes out what it has checked, so that nothing goes unchecked."""

    def __init__(self, path="out/profile.html"):
        body = re.sub(r"(?s)<(style|script|figure|code)\b.*?</\1>", "", Path(path).read_text())
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    def take(self, pattern):
        found = re.findall(pattern, self.text)
        assert found, pattern
        self.text = re.sub(pattern, "", self.text)
        return found

    def unchecked(self):
        text = re.sub(r"95% (confidence|interval)|(50|90)% come within", "", self.text)
        return re.findall(rf".{{0,30}}(?:\d%|{DURATION.replace('(', '(?:')}).{{0,30}}", text)


def seconds(count, unit):
    return float(count.replace(",", "")) * SECONDS[unit]


def assert_share(waits, percent, time, tolerance):
    """The time has three digits, so the share must lie between those just below it and just above it."""
    waits = waits.drop_nulls()
    assert (
        (waits < 0.995 * time).mean() - tolerance
        <= int(percent) / 100
        <= (waits <= 1.005 * time).mean() + tolerance
    )


def check_waits(page, frame, tolerance):
    at, back = (frame[name].dt.epoch("s").to_numpy() for name in ("at", "back"))
    delays = np.searchsorted(at, back) - np.arange(1, len(at) + 1)
    for percent, count, unit, rounds in page.take(
        rf"(\d+)% (?:come )?within {DURATION} \(about ([\d,]+) rounds?\)"
    ):
        assert_share(frame["wait"], percent, seconds(count, unit), tolerance)
        early = (back <= at[-1]) & (at < at[len(at) // 2])  # their delays are not cut short by the end
        assert np.mean(delays[early] <= int(rounds.replace(",", ""))) >= int(percent) / 100 - 0.05
    late = np.sum(~(back[:-1] <= at[-1]) & (frame["counts_as_late"][:-1].to_numpy()))
    ((count, percent),) = page.take(r"Rounds left waiting ([\d,]+) rounds \(([\d.]+)%\)")
    assert (int(count.replace(",", "")), float(percent)) == pytest.approx(
        (late, 100 * late / len(at)), abs=0.006
    )
    return np.minimum(np.where(np.isnan(back), len(at), delays), np.arange(len(at))[::-1])


@pytest.mark.slow
def test_every_share_and_time_on_the_page_of_our_example_is_the_logs_own(command):
    line = f"delays=log delays.path={EXAMPLE} delays.action=shown_at delays.feedback=converted_at"
    assert command(f"profile {line} learner=delayed_ucb seeds=8 cluster=inline out=out").status == 0
    frame = pl.read_csv(EXAMPLE, try_parse_dates=True).select(at="shown_at", back="converted_at").sort("at")
    frame = frame.with_columns(wait=(pl.col("back") - pl.col("at")).dt.total_seconds(), counts_as_late=True)
    page = Page()
    assert "99% within 68.9 hours" in page.text and "10 (assumed)" in page.text
    ((count, unit),) = page.take(rf"wait up to {DURATION}")
    assert f"come within {count} {unit}" in page.text
    delays = check_waits(page, frame, 0.005)
    ((threshold, skipped, percent),) = page.take(r"b = ([\d,.]+), which skips ([\d,]+) rounds \(([\d.]+)%\)")
    assert int(skipped) == pytest.approx(np.sum(delays > float(threshold)), abs=1)
    assert float(percent) == pytest.approx(int(skipped) / 30, abs=0.006) and page.unchecked() == []


@pytest.mark.slow
def test_every_share_and_time_on_the_page_of_a_log_of_plays_is_the_logs_own(command):
    frame = write_log([0.2, 0.35], waits=[10, 120], conversions=True, exported=ROWS)
    frame = frame.with_columns(counts_as_late=pl.col("back").is_not_null())
    assert command(f"profile {LOG} seeds=8 out=out").status == 0
    page = Page()
    ((young, count, unit),) = page.take(rf"(\d+) of the 3,000 rows are too young .*? older than {DURATION}")
    assert int(young) == pytest.approx(seconds(count, unit) / MINUTE, rel=0.01)
    ((count_seen, unit_seen),) = page.take(rf"no new wave of feedback comes after a wait of {DURATION}")
    ages = frame.select("arm", age=(pl.col("at").max() - pl.col("at")).dt.total_seconds())
    follow_up = ages.group_by("arm").quantile(0.8)["age"].min()
    assert seconds(count_seen, unit_seen) == pytest.approx(follow_up, rel=0.01)
    old = frame[: -int(young)]
    assert_share(old.filter(arm="new")["wait"], 95, seconds(count, unit), 0.02)

    row = rf"(new|old) ([\d.]+) \[.*?\] ([\d,]+) (\d+) ([\d,]+) {DURATION} {DURATION}"
    for arm, mean, rows, fed, compared, *waits in page.take(row):
        own, own_old = frame.filter(arm=arm), old.filter(arm=arm)
        assert (rows, compared, fed) == (f"{own.height:,}", f"{own_old.height:,}", str(own["back"].count()))
        assert float(mean) == pytest.approx(own_old["back"].count() / own_old.height, abs=0.0005)
        assert f"{mean}, against" in page.text or f"against {mean}" in page.text
        assert_share(own_old["wait"], 50, seconds(*waits[:2]), 0.02)
        assert_share(own_old["wait"], 90, seconds(*waits[2:]), 0.02)
    ((count, unit),) = page.take(rf"wait up to {DURATION}")
    (percent,) = page.take(r"'new', the slowest arm, (\d+)% do")
    assert_share(old.filter(arm="new")["wait"], percent, seconds(count, unit), 0.02)
    check_waits(page, frame, 0.02)
    assert page.unchecked() == []


def test_the_periods_are_the_logs_own_and_a_wait_is_not_stretched_by_the_nights(command):
    """Actions come only in office hours, and each outcome an hour later."""
    late = TIME >= 0.5
    frame = write_log([np.where(late, 0.2, 0.6), 0.4])
    nights = pl.duration(hours=16 * (pl.int_range(ROWS) // 480))
    frame = frame.with_columns(at=pl.col("at") + nights).with_columns(
        back=pl.col("at") + pl.duration(hours=1)
    )
    frame.write_csv("log.csv")
    found = described(REWARDS, out="out")
    assert found.waiting.time_of(59) == 3600 and set(re.findall(DURATION, Page().text)) == {("1", "hour")}
    periods = pl.read_csv("out/tables/profile_periods.csv")
    assert periods["first_row"].unique().sort().to_list() == pytest.approx([1, 1501], abs=30)
    for first, last, arm, mean in periods.select("first_row", "last_row", "arm", "mean").rows():
        assert mean == pytest.approx(frame[first - 1 : last].filter(arm=arm)["reward"].mean())
        assert first == 1 or (f"{first:,} to {last:,}" in found.verdict and f"{mean:.3f}" in found.verdict)
