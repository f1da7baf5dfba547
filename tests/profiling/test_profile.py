"""The recommendation of `lagbandit profile`, on made-up logs with one action a minute."""

import html
import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.internals import terminal

DATA = Path(__file__).parents[3] / "shared" / "data"
TOPICS = ["Settings", "Threshold", "Gain", "Cost of delay", "How sure", "Other losses", "Guarantee"]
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


@pytest.fixture
def profile(command, monkeypatch):
    """Runs the real command, and returns the `Profile` that it printed."""
    show, shown = terminal.show, []

    def recorded(described, *arguments):
        shown.append(described)
        show(described, *arguments)

    def run(line, status=0):
        ran = command(f"profile {line}")
        assert ran.status == status, ran.err
        described = shown.pop()
        assert all(text in ran.out for text in (described.warning, described.verdict, described.headline))
        page = html.unescape(Path(ran.out.rpartition("Page: ")[2].strip()).read_text())
        texts = (described.log_reasons | described.reasons | described.statistics).values()
        assert [text for text in texts if text not in page] == []
        return described

    monkeypatch.setattr(terminal, "show", recorded)
    return run


def stored_cells():
    return pl.read_parquet("out/facts/*.parquet")["cell"].unique().to_list()


def finalists():
    return pl.read_csv("out/tables/profile_finalists.csv")


def test_made_up_losses_are_owned_up_to_and_the_rate_and_threshold_are_tuned(profile):
    waits = np.tile([0, 1, 2, 3, 30], 120)
    waits[[0, 5]] = -3
    log(waits).write_csv("log.csv")
    described = profile(f"{DELAYS} delays.negative=clip learner=skipper")
    advice, tuned = described.recommendation, finalists()
    assert described.source.made_up and described.source.warning and tuned["losses"].n_unique() == 3
    assert (
        list(described.reasons) == [*TOPICS, "Assumed", "Your data"]
        and "2 of 600" in described.reasons["Your data"]
    )

    best, beta = tuned.row(0, named=True), advice.settings["beta"]
    assert advice.settings.keys() == {"beta", "scale"} and best["learner"] == advice.choice.label
    assert (advice.threshold, advice.threshold_time) == pytest.approx((beta, 60 * beta + 30))
    assert best["learner"] in advice.headline and advice.if_arms_change.label in advice.headline
    assert best["regret"] < pl.read_csv("out/tables/profile_learners.csv")["regret"].min() / 2
    assert advice.ranking.scores[0].guarantee is None and not advice.choice.assumes_fixed_means

    losses = np.tile([0.25, 0.75, 0.75], (600, 1))
    again = lagbandit.simulate("skipper", losses, waits.clip(0), seeds=512, seed=99, **advice.settings)
    assert best["regret_low"] < again["regret"].mean() < best["regret_high"]

    # The folder's only sweep is the table before tuning, although the tuning's cells are stored too.
    assert len(list(Path("out/sweeps").iterdir())) == 1 and len(stored_cells()) > 2
    assert (
        lagbandit.load("out", everything=True).summary["cell"].to_list()
        == described.untuned.learners["cell"].to_list()
    )


@pytest.mark.slow
def test_the_tuning_is_in_no_report_and_is_reused(profile, command):
    line = f"losses=gap arms=3 horizon=300 delays.d=2 learner=skipper {QUICK}"
    listed, shards = profile(line).untuned.learners["cell"], set(Path("out/traces").iterdir())
    assert command("report out --all").status == 0
    assert set(pl.read_parquet("out/summary.parquet")["cell"]) == set(listed)
    profile(line)
    assert set(Path("out/traces").iterdir()) == shards


@pytest.mark.slow
def test_the_finalists_play_runs_that_the_tuning_never_saw(profile, command):
    game = "losses=gap arms=3 horizon=300 delays.d=2 learner=skipper"
    advice = profile(f"{game} {QUICK}").recommendation
    settings = f"learner.beta=2 learner.scale=0.25,{advice.settings['scale']}"
    command(f"run {game} {settings} seed=0,1,2,3 seeds=64 checkpoints=1 cluster=inline out=again")
    cells = lagbandit.load("again").summary.filter(pl.col("cell").is_in(stored_cells()))
    (final,) = cells.filter((pl.col("regret_mean") - advice.regret).abs() < 1e-9)["root_seed"]
    (tried,) = cells.filter(pl.col("learner.scale") == 0.25)["root_seed"]
    assert final != tried


@pytest.mark.slow
def test_a_wrapper_has_its_threshold_tuned_and_keeps_its_bases_assumption(profile):
    game = f"arms=3 horizon=300 delays.d=2 {QUICK}"
    advice = profile(f"{game} learner=skipper learner.base=thompson").recommendation
    assert advice.settings == {"base": "thompson", "beta": 2} and advice.threshold == 2
    assert advice.choice.assumes_fixed_means and not advice.choice.knows


@pytest.mark.slow
def test_one_learner_under_two_names_is_a_tie(profile):
    game = f"arms=3 horizon=300 delays=none {QUICK}"
    advice = profile(f"{game} learner=skipper,exp3 learner.beta=1 learner.eta=0.05").recommendation
    (other,) = advice.ties
    assert other in advice.reasons["How sure"]
    assert finalists()["place"][:3].to_list() == ["tied", "tied", "behind"]


@pytest.mark.slow
@pytest.mark.parametrize(("eta", "promised"), [(0.02, True), (0.0003, False)])
def test_a_guarantee_is_quoted_only_if_some_play_could_break_it(profile, eta, promised):
    game = f"arms=3 horizon=2000 losses.gap=1 delays=none {QUICK}"
    advice = profile(f"{game} learner=exp3 learner.eta={eta}").recommendation
    assert (advice.learner, advice.settings) == ("exp3", {"eta": eta})
    assert (advice.ranking.scores[0].guarantee is not None) == promised
    assert any(map(str.isdigit, advice.reasons["Guarantee"])) == promised


@pytest.mark.slow
def test_a_deterministic_learner_meets_many_draws_of_random_delays(profile):
    profile(f"delays=geometric delays.d=5 arms=3 horizon=300 learner=delayed_ucb {QUICK}")
    best = finalists().row(0, named=True)
    assert best["learner"] == "delayed_ucb" and best["regret_low"] < best["regret"] < best["regret_high"]


@pytest.mark.slow
def test_a_learner_that_fails_leaves_no_recommendation(profile, write):
    write("broken.py", "class Broken:\n    def act(self, t): 1 / 0\n    def learn(self, t, feedback): pass\n")
    described = profile(f"arms=2 horizon=50 delays.d=2 learner=broken.Broken,uniform {QUICK}", status=3)
    assert described.recommendation is None and described.simulated


@pytest.mark.slow
def test_nothing_beats_uniform_play_on_a_hidden_arm(profile):
    advice = profile(f"losses=hidden_arm arms=5 horizon=500 delays.d=5 learner=exp3 {QUICK}").recommendation
    assert advice.learner == "uniform" and not advice.beats_uniform and "exp3" not in advice.headline


@pytest.mark.slow
def test_a_logs_own_outcomes_are_used(profile):
    plays([0.1, 0.2, 0.7]).write_csv("log.csv")
    described = profile(f"{CLICKS} learner=thompson")
    advice = described.recommendation
    assert (advice.learner, advice.threshold, advice.threshold_time) == ("thompson", 5, pytest.approx(300))
    assert described.best_arm == "<i>c" and "<i>c" in described.verdict
    assert advice.choice.assumes_fixed_means and "assumes" in advice.reasons["Guarantee"]
    assert not described.source.made_up and not described.source.warning
    assert "&lt;i&gt;c" in Path("out/profile.html").read_text()


def test_a_log_that_cannot_tell_its_arms_apart_names_no_winner(profile):
    plays([0.05] * 3, rows=300).write_csv("log.csv")
    described = profile(f"{CLICKS} learner=thompson horizon=5000")
    thompson, uniform = finalists()["regret"]
    assert thompson < uniform / 2  # it does find the arm that was lucky
    assert not described.recommendation.beats_uniform
    assert described.best_arm is None and described.arms["may_be_best"].all()


def test_a_mostly_silent_log_gets_a_question(profile):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    asked = profile(f"{DELAYS} learner=uniform")
    assert asked.recommendation is None and asked.headline == asked.question
    assert "--silence=failure" in repr(asked) and "--silence=lost" in repr(asked)


@pytest.mark.slow
def test_silence_that_is_lost_feedback_gets_a_recommendation(profile):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    described = profile(f"{DELAYS} learner=exp3 --silence=lost")
    assert described.recommendation.learner == "exp3" and "lost" in described.reasons["Your data"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{DELAYS} losses=gap --silence=failure", "losses=gap"),
        (f"{PLAYS} losses.feedback=back --silence=lost", "losses.outcome"),
        ("delays=pareto --silence=failure", "silence"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(command, line, message):
    plays([0.1, 0.2, 0.3]).write_csv("log.csv")
    refused = command(f"profile {line}")
    assert refused.status == 2 and message in refused.err


@pytest.mark.slow
def test_a_learner_that_fails_is_named_with_its_error(profile, write):
    write("broken.py", "class Broken:\n    def act(self, t): return 1 / 0\n    def learn(self, t, news): ...")
    described = profile(f"learner=broken.Broken arms=2 horizon=20 {QUICK}", status=3)
    assert (
        "broken.Broken" in described.reasons["Failed"] and "ZeroDivisionError" in described.reasons["Failed"]
    )
    assert described.headline != replace(described, untuned=None).headline


def test_silence_that_is_failure_is_not_a_delay_as_well(profile):
    table = plays([0.1, 0.2, 0.3])
    table.write_csv("log.csv")
    described = profile(f"{DELAYS} --silence=failure --no-simulation")
    assert described.max_delay == 19 and described.source.conversions
    silent = float(re.search(r"([\d.]+)%", described.reasons["Your data"])[1])
    assert silent / 100 == pytest.approx(1 - table["click"][:-19].mean(), abs=0.002)
    listed = pl.read_csv("out/tables/profile_learners.csv")["name"]
    assert set(listed) == {"uniform", "conversion_ucb", "conversion_klucb", "conversion_thompson", "patient"}


@pytest.mark.slow
def test_times_alone_get_a_choice_for_each_case_and_the_law_that_a_learner_needs(profile):
    table = plays([0.1, 0.1, 0.4])
    table.write_csv("log.csv")
    described = profile(f"{DELAYS} --silence=failure learner=conversion_klucb,patient")
    advice = described.recommendation
    assert advice.learner == advice.if_arms_change.name == "conversion_klucb" and "Window" in advice.reasons
    assert 15 <= advice.threshold <= 19 and advice.threshold_time == pytest.approx(60 * advice.threshold + 30)
    assert advice.undelayed.best_learner.regret < advice.regret and "Assumed" in described.reasons
    assert lagbandit.load("out").summary["delays.path"].str.starts_with("temporary-").all()

    law, waits = pl.read_csv("out/tables/profile_law.csv"), (table["back"] - table["sent"]).dt.total_seconds()
    assert "profile_law.csv" in advice.reasons["Settings"] and law["share"][-1] == 1
    for rounds, share, time in law.iter_rows():
        assert (time, share) == pytest.approx((60 * rounds + 30, (waits <= time).mean()), abs=0.06)


@pytest.mark.slow
def test_a_slow_arm_is_simulated_with_its_own_waits_and_run_takes_the_advice(profile, command):
    table = plays([0.2, 0.2, 0.45], rows=1500)
    waits = np.where(table["click"] == 1, np.where(table["arm"] == "<i>c", 150, 2), np.nan)
    log(waits, arm=table["arm"]).write_csv("log.csv")
    described = profile(f"{PLAYS} losses.feedback=back")
    advice = described.recommendation
    assert (described.best_arm, advice.learner, advice.settings) == (
        "<i>c",
        "conversion_thompson",
        {"wait": 150},
    )
    assert (advice.threshold, advice.threshold_time) == (150, 60 * 150.5)

    assert (
        command(f"run {PLAYS} losses.feedback=back out=again seeds=64", *advice.choice.overrides).status == 0
    )
    assert lagbandit.load("again").summary["regret_mean"].item() == pytest.approx(advice.regret, rel=0.15)
    # The gain is in conversions, and each total lies between those of the worst and the best arm.
    own, random, more = (
        int(each) for each in re.findall(r"\d+", advice.reasons["Gain"].replace("1,500", ""))[:3]
    )
    means = described.arms["mean"]
    assert own == pytest.approx(1500 * means.max() - advice.regret, abs=1) and more == own - random
    assert random == pytest.approx(1500 * means.mean(), abs=1)
    page = Path("out/profile.html").read_text()
    assert all(topic in page for topic in ("What it does", "What to store", "When the wait ends"))
    assert Path("out/figures/profile_finalists.png").exists()


@pytest.mark.slow
def test_outcomes_that_tell_most_when_late_are_waited_for(profile):
    """Only the best arm's clicks are slow, and they are under a tenth of the rows."""
    table = plays([0.1, 0.1, 0.25], rows=1500)
    slow = (table["arm"] == "<i>c") & (table["click"] == 1)
    log(np.where(slow, 40, 1), arm=table["arm"], click=table["click"]).write_csv("log.csv")
    line = f"{PLAYS} losses.outcome=click losses.kind=reward losses.feedback=back learner=thompson"
    assert profile(line).recommendation.threshold == 40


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
    assert advice.threshold_time == pytest.approx(60 * advice.threshold + 30)


@pytest.mark.slow
@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
def test_a_wide_sweep_finds_nothing_better_on_real_tickets(profile, command):
    columns = "delays.action=created_date delays.feedback=finished_date delays.negative=clip"
    game = f"delays=log delays.path={DATA}/jira.csv {columns} cluster=inline"
    assert "1,662 of 4,123" in profile(f"{game} out=out").reasons["Your data"]
    learners = "thompson,delayed_ucb,exp3,skipper,bold,dada_exp3,zimmert_seldin,zimmert_seldin_skipping"
    command(f"run {game} learner={learners} learner.scale=1,3,6,12,50 learner.beta=1,8,64 out=wide")
    assert finalists()["regret_low"][0] < lagbandit.load("wide").summary["regret_high"].min()


@pytest.mark.slow
@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
def test_real_clicks_are_too_few_to_name_the_best_arm(profile):
    columns = "losses.arm=item_id losses.outcome=click losses.kind=reward"
    line = f"losses=log losses.path={DATA}/obd_men.csv.gz {columns} delays.d=50 learner=thompson"
    described = profile(f"{line} {QUICK}")
    assert described.best_arm is None and described.arms["may_be_best"].sum() == 34
