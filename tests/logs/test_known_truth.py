"""The best arm and the advice, on made-up logs whose truth is known. Run with -s to see the counts."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from support.internals import ArmComparison, LogFindings, read_plays
from support.true_logs import FAULTS, true_log


def named_by_the_reader(log, folder):
    """The best arm, without the page that `profile` would draw."""
    log.frame().write_parquet(path := folder / "log.parquet")
    outcome = {} if log.style == "conversions" else {"outcome": "won", "kind": "reward"}
    world = read_plays(path, arm="arm", action="shown", feedback="known", **outcome)
    return LogFindings(ArmComparison(world.evidence, 0.95), world.doubts).best_arm


def named_by_profile(log, folder):
    return log.profile(simulation=False, out=folder).best_arm


@pytest.mark.parametrize(
    ("count", "named"),
    [
        (40, named_by_the_reader),
        pytest.param(200, named_by_the_reader, marks=pytest.mark.slow),
        pytest.param(200, named_by_profile, marks=pytest.mark.exhaustive),
    ],
)
def test_a_wrong_arm_is_seldom_named_and_a_clear_one_nearly_always(count, named, tmp_path):
    logs, found, fooled = [true_log(seed) for seed in range(count)], Counter(), 0
    for log in logs:
        name = named(log, tmp_path)
        found["faulty" if log.faults else "clean", name and name == log.best_arm] += 1
        fooled += plain_means_name(log) not in (None, log.best_arm)
    print(dict(found), f"Plain means name a wrong arm in {fooled}.")
    assert set().union(*(log.faults for log in logs)) == set(FAULTS)
    assert found["faulty", False] + found["clean", False] <= 0.05 * count < fooled
    assert found["clean", True] >= 0.9 * sum(not log.faults for log in logs)


def plain_means_name(log):
    """The arm that leads by two standard errors, if every row counts as it stands."""
    frame = log.frame()
    groups = sorted(frame.fill_null(0).partition_by("arm"), key=lambda rows: -rows["won"].mean())
    first, second = (rows["won"].to_numpy() for rows in groups[:2])
    error = np.sqrt(first.var() / len(first) + second.var() / len(second))
    return groups[0]["arm"][0] if first.mean() - second.mean() > 2 * error else None


@pytest.mark.parametrize(
    "seeds",
    [pytest.param([11], marks=pytest.mark.slow), pytest.param(range(40), marks=pytest.mark.exhaustive)],
)
def test_advice_is_never_clearly_worse_than_uniform_play_in_the_true_world(seeds, tmp_path):
    ratios = []
    for log in map(true_log, seeds):
        advice = log.profile(seeds=8, out=tmp_path / str(log.seed)).recommendation
        if advice and advice.beats_uniform:
            own, uniform = log.regrets(advice.learner, advice.settings)
            assert stats.ttest_rel(own, uniform, alternative="greater").pvalue > 0.01, log.seed
            ratios.append(own.mean() / uniform.mean())
            print(log.seed, sorted(log.faults), advice.choice.label, round(own.mean()), round(uniform.mean()))
    assert len(ratios) >= len(seeds) / 3 and np.median(ratios) < 0.7
