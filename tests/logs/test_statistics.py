"""The statistics of a log, each against the truth that made the log."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support.internals import ArmComparison, LogFindings, Waits, read_plays


@pytest.fixture
def findings(tmp_path):
    """Returns what is made of a log with these columns. `at` is the time of an action, and `y` its reward."""

    def of(options=None, **columns):
        pl.DataFrame(columns, nan_to_null=True).write_parquet(path := tmp_path / "log.parquet")
        named = {"action": "at", "feedback": "back", "outcome": "y"}
        given = {option: name for option, name in named.items() if name in columns}
        world = read_plays(path, arm="arm", **{"kind": "reward"} | given | (options or {}))
        return LogFindings(ArmComparison(world.evidence, 0.95), world.doubts)

    return of


def by_arm(found, column):
    return found.arms.sort("arm")[column].to_numpy()


def test_equal_arms_are_seldom_told_apart_or_said_to_change(findings):
    rng = np.random.default_rng(0)
    logs = [findings(arm=rng.integers(k, size=1500), y=rng.random(1500) < 0.2) for k in [2, 10] * 60]
    most = stats.binom.ppf(0.99, len(logs), 0.05)  # more would show that the risk is above 5%
    assert 0 < sum(log.best_arm is not None or log.comparison.arms_differ for log in logs) <= most
    assert sum(log.changes or log.comparison.evidence.shares_change for log in logs) <= most


@pytest.mark.slow
def test_intervals_cover_the_truth_under_a_ramp_with_censoring(findings):
    rng, at, covered = np.random.default_rng(1), np.arange(3000), []
    for _ in range(60):
        arm = (rng.random(3000) < np.linspace(0.1, 0.9, 3000)) * 1
        back = at + rng.exponential(np.where(arm, 200, 5))
        back[(rng.random(3000) > np.where(arm, 0.3, 0.2)) | (back > 3000)] = np.nan
        found = findings(arm=arm, at=at, back=back)
        covered += [*(by_arm(found, "mean_low") < [0.2, 0.3]) & (by_arm(found, "mean_high") > [0.2, 0.3])]
        assert (by_arm(found, "mean_high") - by_arm(found, "mean_low")).max() < 0.2
    assert np.mean(covered) >= 0.92


def test_shares_that_follow_the_time_of_day_do_not_make_a_winner(findings):
    rng, at = np.random.default_rng(2), np.arange(6000)
    is_night = at % 200 < 100
    arm = (rng.random(6000) < np.where(is_night, 0.8, 0.2)) * 1
    y = rng.random(6000) < np.where(is_night, 0.1, 0.5) + 0.1 * arm
    assert y[arm == 0].mean() > y[arm == 1].mean() + 0.1
    assert findings(arm=arm, at=at, y=y).best_arm == "1"


def test_propensities_undo_a_choice_by_the_kind_of_user(findings):
    rng = np.random.default_rng(3)
    is_loyal = rng.random(6000) < 0.5
    chance = np.where(is_loyal, 0.15, 0.85)
    arm = (rng.random(6000) < chance) * 1
    y = rng.random(6000) < np.where(is_loyal, 0.5, 0.1) + 0.1 * arm
    found = findings(arm=arm, y=y, propensity=np.where(arm, chance, 1 - chance))
    assert found.best_arm == "1" and by_arm(found, "mean") == pytest.approx([0.3, 0.4], abs=0.03)
    with pytest.raises(ValueError, match=r"losses\.propensity=none"):
        findings(arm=arm, y=y, propensity=np.where(is_loyal, 0.15, 0.7))  # not of the row's own arm


@pytest.mark.parametrize("shape", ["exponential", "pareto"])
def test_censored_waits_are_estimated_or_said_to_be_unknown(shape):
    rng, ages = np.random.default_rng(4), np.linspace(100, 0, 20_000)
    draws = rng.exponential(1, 20_000) if shape == "exponential" else rng.pareto(1, 20_000)
    known = []
    for scale in (1, 10, 100):
        waits = np.where((rng.random(20_000) < 0.3) & (scale * draws <= ages), scale * draws, np.nan)
        estimate = Waits.censored(waits, ages)
        assert estimate.total + estimate.beyond > 0.28
        for share in (0.5, 0.9):
            if (time := estimate.known_quantile(share)) is not None:
                assert np.mean(scale * draws <= time) == pytest.approx(
                    share, abs=0.1 if share < 0.9 else 0.04
                )
            known.append(time is not None)
    assert known[:3] == [True] * 3 and known[4:] == [False] * 2


def young_log():
    """Arm 1 is the best, but so slow that it has shown the fewest conversions."""
    rng, at = np.random.default_rng(5), np.arange(3000.0)
    arm = rng.integers(2, size=3000)
    back = at + rng.exponential(np.where(arm, 3000, 100))
    back[(rng.random(3000) > np.where(arm, 0.3, 0.2)) | (back > 3000)] = np.nan
    return {"arm": arm, "at": at, "back": back}


@pytest.mark.parametrize(("column", "count"), [("at", 8), ("back", 1), ("back", 8)])
def test_mistyped_times_do_not_make_a_young_log_old(findings, column, count):
    log = young_log()
    log[column][np.flatnonzero(np.isnan(log["back"]))[:count]] = 80_000 + np.arange(count)
    found = findings(**log)
    assert found.best_arm is None and "young" in found.verdict


@pytest.mark.parametrize("time", [lambda at: at, lambda at: 3000, lambda at: at + 5000])
def test_a_time_beside_a_flag_of_0_may_not_be_feedback(findings, time):
    """It is the time of the action, of the export, or of the end of a window."""
    log = young_log()
    y = ~np.isnan(log["back"])
    log["back"] = np.where(y, log["back"], time(log["at"]))
    assert "young" in findings({"action_unit": "s", "feedback_unit": "s"}, y=y, **log).verdict
    assert (
        findings({"zeros": "reported", "action_unit": "s", "feedback_unit": "s"}, y=y, **log).best_arm != "1"
    )


def test_failures_that_are_reported_like_successes_keep_their_times(findings):
    rng, at = np.random.default_rng(14), np.arange(3000)
    back = at + rng.exponential(20, 3000)
    y = np.where(back < 3000, rng.random(3000) < 0.85, np.nan)
    found = findings(arm=at % 2, at=at, y=y, back=np.where(back < 3000, back, np.nan))
    assert not found.outcome.is_event and not found.doubts


@pytest.mark.parametrize(("days", "named"), [(32, None), (35, None), (70, "1")])
def test_a_second_wave_of_conversions_counts_however_few_rows_show_it(findings, days, named):
    """After a free trial of 30 days, arm 1 converts again."""
    rng, at = np.random.default_rng(10), np.linspace(0, days, 8000)
    arm, draw = rng.integers(2, size=8000), rng.random(8000)
    back = at + np.where(arm & (draw > 0.1), 30, rng.exponential(0.2, 8000))
    back[(draw > np.where(arm, 0.3, 0.15)) | (back > days)] = np.nan
    found = findings(arm=arm, at=at, back=back)
    assert found.best_arm == named and bool(found.doubts) == (named is None)


def test_a_retired_arm_does_not_hide_the_rest_of_the_log(findings):
    rng, at = np.random.default_rng(11), np.arange(8000)
    arm = np.where(at < 2000, rng.integers(3, size=8000), rng.integers(2, size=8000))
    y = rng.random(8000) < np.choose(arm, [np.where(at < 2000, 0.35, 0.1), 0.2, 0.05])
    (doubt,) = (asked := findings(arm=arm, at=at, y=y)).doubts
    assert asked.best_arm is None and "losses.without=['2']" in doubt.remedy
    assert findings({"without": ["2"]}, arm=arm, at=at, y=y).comparison.best_arm_changes
    assert findings({"shared_time": True}, arm=arm, at=at, y=y).best_arm == "0"


def test_a_column_of_times_is_used_though_it_was_not_named(findings):
    rng, at = np.random.default_rng(12), np.random.default_rng(13).permutation(4000)
    arm = (rng.random(4000) < np.where(at < 2000, 0.1, 0.9)) * 1
    columns = {"arm": arm, "y": rng.random(4000) < np.where(at < 2000, 0.6, 0.25) + 0.15 * arm}
    for shown in (1_772_445_600 + at, np.datetime64("2026-03-02", "ms") + 60_000 * at):
        assert findings(timestamp=shown, **columns).best_arm == "1"
    assert findings({"action": "none"}, timestamp=shown, **columns).best_arm == "0"


@pytest.mark.parametrize("days", [1, 7])
@pytest.mark.parametrize("better", "az")
def test_counts_name_the_best_arm_in_any_order(findings, days, better):
    rows = {"at": np.repeat(range(days), 2), "arm": [better, "m"] * days, "y": [400, 200] * days}
    assert findings({"count": "n"}, n=[10_000] * 2 * days, **rows).best_arm == better


def test_an_arm_with_no_conversion_may_only_be_slow(findings):
    at, arm = np.arange(1000), np.arange(1000) % 2
    back = np.where((arm == 0) & (at % 10 == 0), at + 1, np.nan)
    assert findings(arm=arm, at=at, back=back).best_arm is None
    assert findings({"complete": True}, arm=arm, at=at, back=back).best_arm == "0"


def test_a_flag_with_no_time_that_fades_for_one_arm_may_be_a_slow_arm(findings):
    rng, at = np.random.default_rng(6), np.arange(6000)
    arm = rng.integers(2, size=6000)
    y = (rng.random(6000) < np.where(arm, 0.3, 0.2)) & (at + rng.exponential(np.where(arm, 6000, 10)) < 6000)
    found = findings(arm=arm, at=at, y=y)
    assert found.best_arm is None and found.doubts
    assert findings({"complete": True}, arm=arm, at=at, y=y).best_arm == "0"


def test_an_export_of_finished_rows_alone_leaves_out_the_youngest(findings):
    """Failures take long to come, so the last rows that the export has are nearly all successes."""
    rng, at = np.random.default_rng(7), np.arange(4000)
    arm, y = rng.integers(2, size=4000), rng.random(4000) < 0.3
    back = at + np.where(y, 3, 800)
    columns = {"arm": arm, "at": at, "y": y, "back": back}
    found = findings(**{name: each[back < 4000] for name, each in columns.items()})
    whole = [y[(arm == each) & (at < 3200)].mean() for each in (0, 1)]
    assert not found.changes and by_arm(found, "mean") == pytest.approx(whole, abs=0.002)


def test_arms_that_were_never_played_side_by_side_are_not_compared(findings):
    rng, at = np.random.default_rng(8), np.arange(2000)
    columns = {"arm": at // 1010, "y": rng.random(2000) < np.where(at < 1010, 0.2, 0.4)}
    assert findings(at=at, **columns).best_arm is None
    assert findings({"steady": True}, at=at, **columns).best_arm == "1"
    assert findings(**columns).best_arm == "1"  # a file that is sorted by arm says nothing of time


def test_one_huge_outcome_makes_no_winner(findings):
    rng, arm = np.random.default_rng(9), (np.arange(2000) % 20 == 0) * 1
    y = rng.random(2000)
    y[1000] = 5000
    assert findings({"rescale": True, "outliers": "keep"}, arm=arm, y=y).best_arm is None


@settings(max_examples=30)
@given(st.data())
def test_any_small_log_gets_findings_that_agree_with_its_rows(findings, data):
    row = st.tuples(st.sampled_from("abc"), st.integers(0, 30), st.none() | st.integers(0, 20))
    rows = [("a", 0, 1), ("b", 1, None), *data.draw(st.lists(row, max_size=60))]
    arm, at, waits = zip(*rows, strict=True)
    back = [np.nan if wait is None else start + wait for start, wait in zip(at, waits, strict=True)]
    found = findings({"action_unit": "s", "feedback_unit": "s"}, arm=arm, at=at, back=np.array(back))
    for name, count, fed, mean, low, high in found.arms.select(
        "arm", "rows", "with_feedback", "mean", "mean_low", "mean_high"
    ).rows():
        own = [wait for each, _, wait in rows if each == name]
        assert (count, fed) == (
            len(own),
            len(own) - own.count(None),
        ) and 0 <= low <= mean + 1e-9 <= high + 2e-9
    assert found.verdict and all(found.reasons.values()) and all(table.rows for table in found.tables)
