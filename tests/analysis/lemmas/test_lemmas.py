"""Lemmas: how they are read, and their verdicts on learners whose recorded numbers are known exactly."""

import shlex
from pathlib import Path

import polars as pl
import pytest

import lagbandit
from support.internals import lemma_sides
from support.unreported_runs import run_keys


class Coin:
    """Flips a coin in each round. It has a `rare` run once in 20, and otherwise plays uniformly."""

    def __init__(self, arms, rng):
        self.arms, self.rng, self.heads, self.rare = arms, rng, 0, rng.random() < 0.05

    def act(self, t):
        self.heads += self.rng.random() < 0.5
        return [1 / self.arms] * self.arms

    def learn(self, t, feedback):
        pass

    def tuning(self):
        return {"step": 0 if self.heads == 40 else 1}

    def record(self):
        return {"heads": self.heads, "rare": self.rare, "nan": float("nan"), "tenth": 0.1}


CLAIMS = {
    "record.heads <= t": "unrefuted",
    "t >= record.heads": "unrefuted",
    "record.heads < t": "violated",
    "record.heads <= 0.8*t": "violated",
    "record.heads <= 0.95*t if t >= 32": "unrefuted",
    "record.heads <= 0 if t > T": "not_applicable",
    "record.heads <= 0 if record.nan > 0": "inconclusive",
    "record.nan <= 1": "inconclusive",
    "record.heads <= 1/(t - t)": "unrefuted",
    "record.tenth + 0.2 <= 0.3": "unrefuted",  # it is above by rounding alone
    "abs(record.tenth + 0.2 - 0.3) <= 0": "unrefuted",
    "record.rare >= 1e-15": "violated",
    "1e-20*record.heads <= 1e-21": "violated",
    "max_growth <= e": "not_applicable",
    "N <= 2*d_max": "holds",
    "N ≤ 0": "violated",
    "mean(record.heads, 0, t) <= 0.8*t": "holds",
    "mean(record.heads, 0, t) <= 0.4*t": "violated",
    "mean(record.heads, 0, t) >= 0.6*t": "violated",
    "mean(record.heads, 0, inf) <= 0.4*t": "violated",
    "mean(record.heads, 0, inf) <= 0.8*t": "unrefuted",
    "mean(record.heads) <= 0.8*t": "unrefuted",
    "mean(record.heads) <= 0.4*t": "inconclusive",
    "mean(record.heads, 0, t) <= t": "vacuous",
    "mean(record.heads, 0, 3) <= t": "inconclusive",
    "100 - record.heads >= 0": "unrefuted",
    "20 - record.heads >= -9 if t <= 32": "unrefuted",
    "step >= 1": "unrefuted",  # no run has changed it, but one could
    "mean(step) >= 0.5": "unrefuted",
    "t - 2*mean(record.heads, 0, t) <= -t/4 if t == T": "violated",
    "mean(record.heads, 0, t)/2 <= mean(record.heads, 0, t) if t == T": "holds",
    "mean(regret) <= 0.3*T if t == T": "holds",
    "mean(2*regret - t) <= -0.75*t": "violated",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    claims = {f"claim_{number}": claim for number, claim in enumerate(CLAIMS)}
    keys = {"arms": 2, "horizon": 40, "seeds": 256, "checkpoints": [1, 2, 8, 32], "cluster": "inline"}
    return run_keys({"delays.d": 2}, claim=claims, learner=Coin, out=tmp_path_factory.mktemp("out"), **keys)


@pytest.mark.parametrize(("claim", "verdict"), CLAIMS.items())
def test_the_verdict(results, claim, verdict):
    assert results.verdicts.filter(formula=claim)["verdict"].to_list() == [verdict]


def test_a_counterexample_is_the_first_run_to_break_it(results):
    row = results.verdicts.filter(formula="record.heads <= 0.8*t").row(0, named=True)
    broken = results.traces.filter(pl.col("record.heads") > 0.8 * pl.col("t")).sort("t", "seed").collect()
    assert (row["seed"], row["t"], row["estimate"]) == broken.select("seed", "t", "record.heads").row(0)
    assert row["runs_above"] == broken.filter(t=row["t"]).height
    assert f"Seed {row['seed']} " in row["reason"]


@pytest.mark.parametrize(
    ("claim", "start", "last"),
    [("100 - record.heads >= 0", 100, 40), ("20 - record.heads >= -9 if t <= 32", 20, 32)],
)
def test_the_closest_run_is_found_on_either_side(results, claim, start, last):
    most = results.traces.filter(t=last).select(pl.max("record.heads")).collect().item()
    assert results.verdicts.filter(formula=claim)["value"].item() == start - most


def test_a_run_outside_the_range_is_named_and_asks_for_no_seeds(results):
    row = results.verdicts.filter(formula="mean(record.heads, 0, 3) <= t").row(0, named=True)
    assert "outside the range" in row["reason"] and row["runs_needed"] is None


def test_two_sweeps_may_give_one_name_to_two_claims(tmp_path):
    keys = {"arms": 2, "horizon": 30, "seeds": 4, "cluster": "inline", "out": tmp_path}
    run_keys(learner="uniform", claim="regret <= t", **keys)
    run_keys(learner="exp3", claim="regret <= 0", **keys)
    lemmas = lagbandit.load(tmp_path, everything=True).verdicts.filter(kind="lemma")
    assert dict(lemmas.select("bound", "formula").rows()) == {
        "claim": "regret <= 0",
        "claim (2)": "regret <= t",
    }


@pytest.mark.slow
def test_the_verdicts_do_not_depend_on_the_batches(results, monkeypatch):
    monkeypatch.setattr(lemma_sides, "ROWS_AT_ONCE", 600)
    analysis = type(results.analysis)(results.analysis.stored, [])
    assert type(results)(analysis).verdicts.equals(results.verdicts)


@pytest.mark.slow
def test_seeds_on_demand_find_a_rare_run(tmp_path):
    keys = {"learner": Coin, "arms": 2, "horizon": 3, "seeds": 2, "cluster": "inline", "out": tmp_path}
    claims = ["record.rare <= 0", "mean(record.rare, 0, 1) <= 0.01"]
    for budget, verdicts in ((0, ["unrefuted"] * 2), (20, ["violated"] * 2)):
        judged = run_keys(claim=claims, budget=budget, **keys).verdicts.filter(kind="lemma")
        assert judged["verdict"].to_list() == verdicts


def test_only_a_run_with_nothing_random_can_hold(tmp_path):
    keys = {"learner": ["delayed_ucb", "exp3"], "arms": 2, "horizon": 30, "seeds": 4, "cluster": "inline"}
    verdicts = run_keys(claim="regret <= t", out=tmp_path, **keys).verdicts.filter(bound="claim")
    assert verdicts["verdict"].to_list() == ["holds", "unrefuted"]


@pytest.mark.slow
def test_each_run_meets_its_own_delays(tmp_path):
    keys = {"learner": "uniform", "losses": "iid", "delays": "geometric", "horizon": 200, "seeds": 32}
    claims = ["outstanding <= sigma_max", "outstanding < sigma_max", "mean(outstanding, 0, t) <= sigma_max"]
    results = run_keys({"delays.d": 5}, claim=claims, checkpoints=200, cluster="inline", out=tmp_path, **keys)
    assert results.verdicts.filter(kind="lemma")["verdict"].to_list() == [
        "unrefuted",
        "violated",
        "unrefuted",
    ]


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("sqrt(T)", "--bound"),
        ("regret == 1", "abs("),
        ("0 <= regret <= t", "several"),
        ("regret =< t", "one inequality"),
        ("regret <= 2t", "'2t'"),
        ("regrett <= t", "'regret'"),
        ("record.eta <= 1", "record(self)"),
        ("regret <= t if K", "comparison"),
        ("__import__('os') <= 1", "no meaning"),
        ("E(regret) <= t", "mean(x)"),
        ("mean(regret) < t", "<="),
        ("mean(regret) <= skipped", "inside a mean"),
        ("sqrt(mean(regret)) <= t", "scaled"),
        ("mean(regret)*mean(regret) <= t", "scaled"),
        ("mean(regret, 0) <= t", "low, high"),
        ("mean(regret, 0, skipped) <= t", "before play"),
        ("mean(regret) <= t if regret > 0", "condition"),
        ("theorem=regret <= t", "theorem"),
    ],
)
def test_a_bad_claim_is_refused_before_any_work(command, claim, cause):
    refused = command("run learner=uniform horizon=10", "--claim", claim)
    assert refused.status == 2 and cause in refused.err
    assert not Path("results").exists()


@pytest.mark.slow
def test_the_command_shows_the_seed_and_round_and_can_be_repeated(command):
    ran = command("run learner=exp3 arms=2 horizon=300 seeds=8 cluster=inline", "--claim", "<b>=regret <= 1")
    assert ran.status == 2
    assert command("run learner=exp3 arms=2 horizon=300 seeds=8 cluster=inline out=out").status == 0
    reported = command("report out", "--claim", "small=realised_regret <= 20", "--claim", "regret <= t")
    row = pl.read_parquet("out/verdicts.parquet").filter(bound="small").row(0, named=True)
    assert reported.status == 1
    assert f"Seed {row['seed']} breaks it in round {row['t']}" in " ".join(reported.out.split())
    assert Path("out/figures/lemma_1_sides.png").exists()
    assert pl.read_csv("out/tables/lemmas.csv")["verdict"].to_list() == ["violated", "unrefuted"]
    page = Path("out/report.html").read_text()
    line = page.partition('<code class="command">')[2].partition("</code>")[0]
    words = shlex.split(line.replace("&#39;", "'").replace("&lt;", "<"))
    assert command("", *words[1:]).status == 1
    assert lagbandit.load("out").verdicts.filter(bound="small").row(0, named=True) == row


STUDY = """
horizon: 200
arms: 2
seeds: 8
learner: exp3
grids:
  - {name: both, claims: {small: regret <= t, tiny: mean(regret) <= t/100}}
ledger:
  - {name: small, claim: Regret is at most t, checks: [{check: lemma, of: small}]}
  - {name: tiny, claim: Regret is tiny, expect: violated, checks: [{check: KIND, of: tiny}]}
"""


@pytest.mark.slow
def test_a_ledger_holds_lemmas(command, write):
    write("study.yaml", STUDY.replace("KIND", "bound"))
    refused = command("run study=study.yaml")
    assert refused.status == 2 and "`lemma`" in refused.err
    write("study.yaml", STUDY.replace("KIND", "lemma"))
    command("run study=study.yaml seeds=64 cluster=inline")
    assert lagbandit.load("results/study").ledger["verdict"].to_list() == [
        "unrefuted",
        "violated as expected",
    ]
    assert Path("results/study/figures/ledger_02_tiny.png").exists()
