"""Verdicts that a small sample, one draw or the survivors would get wrong."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import lagbandit

RUN = "run cluster=inline checkpoints=2 out=out"
COMMIT = '''
import numpy as np
from lagbandit.compiled import Learner, Table, add_at, where


class Commit(Learner):
    """Explore, then commit: 20 pulls of each of two arms."""

    def __init__(self, arms):
        self.summed, self.weights = Table(arms), Table(arms)

    def act(self, t):
        first = where(self.summed[0] <= self.summed[1], 1.0, 0.0)
        if t <= 40:
            first = where(self.summed[0] >= 0, t % 2, 0.0)
        self.weights[0], self.weights[1] = first, 1 - first
        return self.weights, 1.0

    def learn(self, t, feedback):
        if t <= 40:
            add_at(self.summed, feedback.arm, feedback.loss)
'''
PLAIN = '''
import numpy as np
import lagbandit


class First:
    def __init__(self, arms):
        self.arms = arms

    def act(self, t):
        return 0

    def learn(self, t, feedback):
        pass


class Fragile(First):
    """Fails on the games whose first loss is 1, which are those that it would do badly on."""

    def learn(self, t, feedback):
        if feedback.round == 1 and feedback.loss:
            raise ValueError("a hard game")


class Broken(First):
    def act(self, t):
        raise ValueError("always")


class Moody(First):
    """Now and then a run plays the other arm throughout."""

    def __init__(self, arms, rng):
        self.arm = int(rng.random() < 0.01)

    def act(self, t):
        return self.arm


class Global(First):
    """The same, with NumPy's global random numbers."""

    def __init__(self, arms):
        self.arm = int(np.random.random() < 1e-9)


class Unsure(First):
    """The same, with no random numbers of its own."""

    arm = 0

    def act(self, t):
        return [0.99, 0.01] if t == 1 else self.arm

    def learn(self, t, feedback):
        self.arm = feedback.arm


class RareStorm(lagbandit.World):
    """In one run of 50, the first arm is bad and its feedback is late. Otherwise no arm loses anything."""

    sets_delays, arms = True, 2

    def __init__(self, horizon, rng):
        self.horizon, self.storm = horizon, float(rng.random() < 0.02)

    def rounds(self, t, played):
        losses = np.tile([self.storm, 0.0], (self.horizon, 1))
        return lagbandit.Rounds(losses, delays=np.full(self.horizon, 3 * self.storm))


class Fractions(lagbandit.World):
    measure, arms = "pseudo", 2

    def __init__(self, horizon):
        self.horizon = horizon

    def rounds(self, t, played):
        return lagbandit.Rounds(np.tile([0.3, 0.4], (self.horizon, 1)), means=[0.3, 0.4])
'''


def check(bound="conjecture", out="out"):
    return lagbandit.load(out).verdicts.filter(bound=bound).row(0, named=True)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 10))]
)
def test_a_rare_costly_run_breaks_the_bound(unreported, write, seed):
    write("commit.py", COMMIT)
    line = (
        f"{RUN} learner=commit.Commit losses=iid losses.means=[0.3,0.7] delays=none seed={seed} --bound ln(T)"
    )
    assert unreported(line).status == 1
    assert check()["verdict"] == "violated"
    assert unreported(f"{line} seeds=4").status == 0
    assert (check()["verdict"], check()["seeds"]) == ("unrefuted", 4)


@pytest.mark.parametrize("learner", ["Moody", "Global", "Unsure"])
def test_seeds_that_agree_are_not_exact(unreported, write, learner):
    write("plain.py", PLAIN)
    unreported(f"{RUN} learner=plain.{learner} arms=2 delays=none horizon=100 seeds=4 --bound 0.1")
    assert (check()["verdict"], check()["exact"]) == ("unrefuted", False)


@pytest.mark.parametrize("learner", ["delayed_ucb", "delayed_hedge"])
def test_one_run_is_exact_where_nothing_is_random(unreported, learner):
    unreported(f"{RUN} learner={learner} arms=2 delays=none horizon=1000 seeds=1 --bound T/10")
    assert (check()["verdict"], check()["exact"]) == ("holds", True)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(2, 12))]
)
def test_a_rare_spike_does_not_stand_for_every_runs_delay(unreported, seed):
    world = "losses=iid arms=2 losses.gap=0.1 delays=spikes delays.probability=0.00002 horizon=2000"
    assert unreported(f"{RUN} learner=uniform {world} seed={seed} --bound 1+D").status == 1
    assert check()["verdict"] == "violated"


def test_each_run_has_its_own_delays_tuning_and_theorem(unreported):
    world = "losses=iid arms=2 delays=spikes delays.probability=0.002 horizon=500 seeds=40"
    unreported(f"{RUN} learner=delayed_exp3 learner.cap=none {world} --bound ln(K)/eta+eta*(e*K*T/2+D)")
    runs = pl.read_parquet("out/facts").select("runs").explode("runs").unnest("runs")
    assert runs.height == 40 and runs["total_delay"].n_unique() > 10
    assert (
        check()["value"] == pytest.approx(check("theorem")["value"]) == pytest.approx(runs["theorem"].mean())
    )
    assert lagbandit.load("out").summary["total_delay"].item() == round(runs["total_delay"].mean())


@pytest.mark.slow
def test_a_worlds_first_seed_gives_neither_the_ceiling_nor_the_delays(unreported, write):
    write("plain.py", PLAIN)
    write("conf/losses/storm.yaml", "_target_: plain.RareStorm")
    line = f"{RUN} --config-dir conf learner=plain.First losses=storm horizon=20 --bound 0.01 --bound d=D"
    unreported(f"{line} seeds=4")
    assert (check()["verdict"], check("d")["value"]) == ("unrefuted", 0)
    unreported(f"{line} max_seeds=512")
    assert check()["verdict"] == "violated"
    assert check("d")["value"] == pytest.approx(check("d")["estimate"]) != 0  # D, cut to the ceiling


@pytest.mark.slow
def test_delays_by_arm_give_bounds_from_their_laws(unreported):
    world = "losses=iid arms=2 horizon=2000 delays=by_arm delays.laws=[0,spikes:0:2000:0.001] seeds=2"
    unreported(f"{RUN} learner=exp3,delayed_ucb,qpm_d {world} seed=0,1,2 --bound D --bound q=quantile(0.995)")
    values = lagbandit.load("out").verdicts.select("learner", "bound", "value").unique()
    assert values.filter(learner="exp3", bound="theorem")["value"].item() == pytest.approx(111.7, abs=0.05)
    assert values.filter(bound="theorem").height == 3
    assert values.filter(bound="conjecture")["value"].to_list() == [pytest.approx(1999)] * 3
    assert set(values.filter(bound="q")["value"]) == {0}


@pytest.mark.slow
def test_a_quantile_is_that_of_the_law(unreported):
    world = "losses=iid delays=spikes delays.size=500 delays.probability=0.004 horizon=50 seeds=2"
    unreported(f"{RUN} learner=uniform {world} --bound 1+quantile(0.995) --bound rare=quantile(0.997)")
    assert (check()["value"], check("rare")["value"]) == (1, 500)


@pytest.mark.slow
def test_a_delay_by_loss_follows_the_chance_of_a_high_loss(unreported, write):
    write("plain.py", PLAIN)
    write("conf/losses/fractions.yaml", "_target_: plain.Fractions")
    write("log.csv", "arm,outcome\n" + "a,0.1\na,0.2\na,0.3\na,0.6\nb,0.4\n")
    delays = "learner=uniform delays=by_loss delays.low=[0] delays.high=[100] horizon=200 seeds=2"
    log = "losses=log losses.path=log.csv losses.arm=arm losses.outcome=outcome losses.kind=loss"
    for world, mean_delay in [("--config-dir conf losses=fractions", 0), (log, 25)]:
        assert unreported(f"{RUN} {delays} {world}").status == 0
        assert lagbandit.load("out").summary["mean_delay"].item() == mean_delay


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "bound", "verdict"),
    [
        ("learner=skipper,bold,skipper_doubling", "rate", "inconclusive"),
        ("learner=elimination,opse losses=iid losses.gap=0.1", "ln(T)", "inconclusive"),
        ("learner=delayed_ucb losses=iid delays.d=100000", "ln(T)", "inconclusive"),
        ("learner=skipper delays=separation", "rate", "inconclusive"),
        ("learner=uniform", "rate", "outgrows"),
        ("learner=delayed_exp3 delays=separation", "rate", "outgrows"),
    ],
)
def test_growth_knows_when_games_are_too_short(unreported, keys, bound, verdict):
    unreported(f"{RUN} {keys} horizon=1e3,1e4,1e5 seeds=8")
    fits = lagbandit.load("out").scaling.filter(bound=bound)
    assert set(fits["verdict"]) == {verdict}
    assert fits["horizons_to_add"].is_not_null().all() == (verdict == "inconclusive")


@pytest.mark.slow
def test_what_is_said_of_one_draw_is_named_so(command, unreported):
    line = f"{RUN} learner=delayed_exp3 delays=pareto delays.d=5 delays.shape=2 horizon=1e3,2e3,4e3 seeds=8"
    said, results = command(line).out, lagbandit.load("out")
    assert "draw" in said and "draw" in repr(results.table())
    assert results.summary["drawn_table"].all() and results.scaling["reason"].str.contains("draw").all()
    alone = results.scaling["exponent_high"][0] - results.scaling["exponent"][0]
    unreported(f"{line} instances=8")
    family = lagbandit.load("out").scaling.row(0, named=True)
    assert "draw" not in family["reason"] and family["exponent_high"] - family["exponent"] > 3 * alone


def test_survivors_give_no_verdict_and_no_winner(command, write):
    write("plain.py", PLAIN)
    learners = (
        "learner=plain.Fragile,plain.Broken,uniform losses=coin_blocks losses.block=20 delays=none arms=2"
    )
    assert command(f"{RUN} {learners} horizon=20 instances=40 seeds=2 --bound 12 --average").status == 3
    results = lagbandit.load("out")
    assert results.verdicts.filter(bound="conjecture")["outcome"].to_list()[:2] == ["failed"] * 2
    assert results.averages["learner"].to_list() == ["uniform"]
    fragile, broken, _ = results.table().frame.iter_rows(named=True)
    assert (fragile["mean"], fragile["bold"], broken["failed"]) == (None, False, 40)
    assert f"{fragile['failed']} of 40" in command("table out").out
    assert [line.get_label() for line in results.plot().axes[0].lines if "Fragile" in line.get_label()] == []


@pytest.mark.slow
@pytest.mark.parametrize("claim", ["{check: wins, learner: uniform}", "{check: tracks, of: rate}"])
def test_a_violated_claim_of_the_ledger_is_a_finding(command, unreported, write, claim):
    run = command if "wins" in claim else unreported
    grids = "grids: [{learner: [uniform, exp3], delays: none, arms: 2, horizon: [1000, 2000, 4000]}]"
    write("mine.yaml", f"budget: 0.5\n{grids}\nledger: [{{claim: Wrong, checks: [{claim}]}}]")
    assert run(f"{RUN} study=mine.yaml").status == 1
    assert lagbandit.load("out").ledger["verdict"].item() == "violated"


@pytest.mark.slow
def test_a_group_gives_its_counts_and_says_when_uniform_play_passes(command):
    horizons = "horizon=" + ",".join(map(str, [*range(10, 27), 3000]))
    said = command(f"{RUN} learner=exp3 delays=none arms=2 losses.gap=0.04 {horizons}").out
    assert "(1 holds, 17 vacuous). In 1 case the test is weak, since uniform play" in " ".join(said.split())


@pytest.mark.slow
def test_runs_stored_without_their_own_delays_are_judged_only_on_seeds_that_are_added(command, unreported):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-2-own-delays", "out")
    assert command("report out").status == 0
    assert check("theorem")["verdict"] == "inconclusive"
    assert (
        unreported(
            f"{RUN} learner=delayed_exp3 losses=iid delays=geometric delays.d=2 arms=2 horizon=2000"
        ).status
        == 0
    )
    assert check("theorem")["verdict"] == "holds"
