"""The recommendation of `lagbandit profile`, on made-up logs with one action a minute."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from lagbandit.analysis.profile.origin import contenders

DATA = Path(__file__).parents[3] / "shared" / "data"
START = datetime(2025, 3, 3)
QUICK = "seeds=16 cluster=inline out=out"
DELAYS = f"delays=log delays.path=log.csv delays.action=sent delays.feedback=back arms=3 {QUICK}"
PLAYS = f"losses=log losses.path=log.csv losses.arm=arm losses.action=sent {QUICK}"
CLICKS = f"{PLAYS} losses.outcome=click losses.kind=reward delays.d=5"


def log(waits, **columns):
    """`waits` are in rounds. NaN never comes, and a negative one comes before its action."""
    sent = [START + timedelta(minutes=t) for t in range(len(waits))]
    back = [
        None if np.isnan(wait) else at + timedelta(minutes=wait + 0.5)
        for at, wait in zip(sent, map(float, waits), strict=True)
    ]
    return pl.DataFrame({"sent": sent, "back": back, **columns})


def plays(rates, rows=900):
    """Arms at random. Only a click has a feedback time, at most 19 rounds later."""
    rng = np.random.default_rng(0)
    arm = rng.integers(len(rates), size=rows)
    click = rng.random(rows) < np.array(rates)[arm]
    waits = np.where(click, rng.integers(20, size=rows), np.nan)
    return log(waits, arm=np.array(["a", "b", "<i>c"])[arm], click=click.astype(int))


def ending(shown):
    assert shown.status == 0, shown.err
    return shown.out.partition("\nRecommendation, on ")[2]


def finalists():
    return pl.read_csv("out/tables/profile_finalists.csv")


def test_made_up_losses_are_owned_up_to_and_the_rate_and_threshold_are_tuned(command):
    waits = np.tile([0, 1, 2, 3, 30], 120)
    waits[[0, 5]] = -3
    log(waits).write_csv("log.csv")
    shown = command(f"profile {DELAYS} delays.negative=clip learner=skipper")
    said, tuned = ending(shown), finalists()
    assert shown.out.startswith("The losses are made up")
    assert "before its action in 2 of 600 rows, which count as 0" in said
    assert tuned["losses"].n_unique() == 3

    best = tuned.row(0, named=True)
    settings = {key: float(value) for key, value in (word.split("=") for word in best["learner"].split()[1:])}
    assert f"use {best['learner']}, and wait up to {settings['beta']:.0f} round" in said
    assert f"(about {settings['beta']:#.3g} minutes)" in said
    assert best["regret"] < pl.read_csv("out/tables/profile_learners.csv")["regret"].min() / 2
    assert "rests on simulation alone" in said

    losses = np.tile([0.25, 0.75, 0.75], (600, 1))
    again = lagbandit.simulate("skipper", losses, waits.clip(0), seeds=512, seed=99, **settings)["regret"]
    assert best["regret_low"] < again.mean() < best["regret_high"]
    assert lagbandit.load("out").summary.height == 2  # the folder's sweep is the untuned table


@pytest.mark.slow
def test_the_finalists_play_runs_that_the_tuning_never_saw(command):
    command(f"profile losses=gap arms=3 horizon=300 delays.d=2 learner=skipper {QUICK}")
    cells = lagbandit.load("out", everything=True).summary.filter(losses="gap")
    (final,) = cells.filter((pl.col("regret_mean") - finalists()["regret"][0]).abs() < 1e-9)["root_seed"]
    (tried,) = cells.filter(pl.col("learner.scale") == 0.25)["root_seed"].unique()
    assert final != tried


@pytest.mark.slow
def test_one_learner_under_two_names_is_a_tie(command):
    game = f"arms=3 horizon=300 delays=none {QUICK}"
    said = ending(command(f"profile {game} learner=skipper,exp3 learner.beta=1 learner.eta=0.05"))
    assert "it is a tie with" in said
    assert finalists()["place"][:3].to_list() == ["tied", "tied", "behind"]


@pytest.mark.slow
@pytest.mark.parametrize(("eta", "promised"), [(0.02, True), (0.0003, False)])
def test_a_guarantee_is_quoted_only_if_some_play_could_break_it(command, eta, promised):
    game = f"arms=3 horizon=2000 losses.gap=1 delays=none {QUICK}"
    said = ending(command(f"profile {game} learner=exp3 learner.eta={eta}"))
    assert f"use exp3 eta={eta}" in said
    assert ("A theorem limits its regret" in said) == promised


@pytest.mark.slow
def test_a_deterministic_learner_meets_many_draws_of_random_delays(command):
    command(f"profile delays=geometric delays.d=5 arms=3 horizon=300 learner=delayed_ucb {QUICK}")
    best = finalists().row(0, named=True)
    assert best["learner"] == "delayed_ucb" and best["regret_low"] < best["regret"] < best["regret_high"]


@pytest.mark.slow
def test_a_learner_that_fails_leaves_no_recommendation(command, write):
    write("broken.py", "class Broken:\n    def act(self, t): 1 / 0\n    def learn(self, t, feedback): pass\n")
    shown = command(f"profile arms=2 horizon=50 delays.d=2 learner=broken.Broken,uniform {QUICK}")
    assert shown.status == 3 and "Nothing is recommended, since" in shown.out


@pytest.mark.slow
def test_nothing_beats_uniform_play_on_a_hidden_arm(command):
    said = ending(command(f"profile losses=hidden_arm arms=5 horizon=500 delays.d=5 learner=exp3 {QUICK}"))
    assert said.startswith("made-up losses: nothing beats uniform play clearly")


def test_a_logs_own_outcomes_are_used(command):
    plays([0.1, 0.2, 0.7]).write_csv("log.csv")
    shown = command(f"profile {CLICKS} learner=thompson")
    said = ending(shown)
    assert said.startswith("your own outcomes: use thompson, and wait up to 5 rounds (about 5.00 minutes)")
    assert "'<i>c' is the best arm" in said and "can do worse than choosing at random" in said
    assert "made up" not in shown.out
    assert "&lt;i&gt;c" in Path("out/profile.html").read_text()


def test_a_log_that_cannot_tell_its_arms_apart_names_no_winner(command):
    plays([0.05] * 3, rows=300).write_csv("log.csv")
    said = ending(command(f"profile {CLICKS} learner=thompson horizon=5000"))
    thompson, uniform = finalists()["regret"]
    assert thompson < uniform / 2  # it does find the arm that was lucky
    assert "nothing beats uniform play clearly" in said and "cannot tell which arm is best" in said


def test_equal_arms_are_seldom_told_apart():
    rng, arms = np.random.default_rng(0), np.arange(3000) % 30
    kept = [len(contenders(arms, (rng.random(3000) < 0.2) * 1.0, 0.95)) for _ in range(300)]
    assert 0 < np.mean(np.array(kept) < 30) < 0.06


def test_a_mostly_silent_log_gets_a_question(command):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    asked = command(f"profile {DELAYS} learner=uniform")
    assert not ending(asked)
    assert "a failure, or lost feedback?" in asked.out and "--silence=failure" in asked.out


@pytest.mark.slow
def test_silence_that_is_lost_feedback_gets_a_recommendation(command):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    said = ending(command(f"profile {DELAYS} learner=exp3 --silence=lost"))
    assert "use exp3" in said and "count as lost feedback" in said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{DELAYS} losses=gap --silence=failure", "cannot be losses=gap"),
        (f"{PLAYS} losses.feedback=back --silence=lost", "name a log's losses.outcome"),
        ("delays=pareto --silence=failure", "give a log"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(command, line, message):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    refused = command(f"profile {line}")
    assert refused.status == 2 and message in refused.err


def test_a_learner_that_fails_is_named_with_its_error(command, write):
    write("broken.py", "class Broken:\n    def act(self, t): return 1 / 0\n    def learn(self, t, news): ...")
    shown = command(f"profile learner=broken.Broken arms=2 horizon=20 {QUICK}")
    assert shown.status == 3 and "without a simulation" not in shown.out
    assert "broken.Broken: " in shown.out and "ZeroDivisionError" in shown.out


def test_silence_that_is_failure_is_not_a_delay_as_well(command):
    table = plays([0.1, 0.2, 0.3])
    table.write_csv("log.csv")
    shown = command(f"profile {DELAYS} --silence=failure --no-simulation")
    assert "Longest delay d_max  19\n" in shown.out
    assert f"{1 - table['click'].mean():.1%} of all, count as failures" in shown.out
    listed = pl.read_csv("out/tables/profile_learners.csv")["name"]
    assert set(listed) == {"uniform", "conversion_ucb", "conversion_klucb", "patient"}


@pytest.mark.slow
@pytest.mark.parametrize("line", [f"{DELAYS} --silence=failure", f"{PLAYS} losses.feedback=back"])
def test_conversions_get_a_window_and_a_learner_made_for_them(command, line):
    plays([0.1, 0.1, 0.4]).write_csv("log.csv")
    said = ending(command(f"profile {line}"))
    assert "use conversion_" in said and "minutes) for each conversion" in said and "\nWindow" in said
    assert 15 <= int(said.partition("wait up to ")[2].split()[0]) <= 19
    assert lagbandit.load("out").summary["delays.path"].str.starts_with("temporary-").all()


@pytest.mark.slow
def test_outcomes_that_tell_most_when_late_are_waited_for(command):
    """Only the best arm's clicks are slow, and they are under a tenth of the rows."""
    table = plays([0.1, 0.1, 0.25], rows=1500)
    slow = (table["arm"] == "<i>c") & (table["click"] == 1)
    log(np.where(slow, 40, 1), arm=table["arm"], click=table["click"]).write_csv("log.csv")
    line = f"profile {PLAYS} losses.outcome=click losses.kind=reward losses.feedback=back learner=thompson"
    assert "wait up to 40 rounds" in ending(command(line))


@pytest.mark.slow
def test_python_gives_the_commands_recommendation(command):
    table = log(np.tile([0, 1, 2, 3, 30], 120))
    table.write_csv("log.csv")
    shown = command(f"profile {DELAYS}")
    columns = {"delays.action": "sent", "delays.feedback": "back"}
    advice = lagbandit.profile(
        delays=table, params=columns, arms=3, seeds=16, cluster="inline"
    ).recommendation
    assert advice.headline in shown.out and advice.beats_uniform
    assert advice.regret == pytest.approx(finalists()["regret"][0])
    assert advice.threshold_time == pytest.approx(60 * advice.threshold)


@pytest.mark.slow
@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
def test_a_wide_sweep_finds_nothing_better_on_real_tickets(command):
    columns = "delays.action=created_date delays.feedback=finished_date delays.negative=clip"
    game = f"delays=log delays.path={DATA}/jira.csv {columns} cluster=inline"
    assert "1,662 of 4,123" in ending(command(f"profile {game} out=out"))
    learners = "thompson,delayed_ucb,exp3,skipper,bold,dada_exp3,zimmert_seldin,zimmert_seldin_skipping"
    command(f"run {game} learner={learners} learner.scale=1,3,6,12,50 learner.beta=1,8,64 out=wide")
    assert finalists()["regret_low"][0] < lagbandit.load("wide").summary["regret_high"].min()


@pytest.mark.slow
@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
def test_real_clicks_are_too_few_to_name_the_best_arm(command):
    columns = "losses.arm=item_id losses.outcome=click losses.kind=reward"
    line = f"profile losses=log losses.path={DATA}/obd_men.csv.gz {columns} delays.d=50 learner=thompson"
    assert "cannot tell which arm is best: 34 of its 34" in ending(command(f"{line} {QUICK}"))
