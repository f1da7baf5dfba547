"""`worst-case` against lemmas, and against a bound that names a recorded number."""

import shutil
from pathlib import Path

import pytest

import lagbandit
from support.search_commands import replay, search, unreported_search

TUTORIAL = Path(__file__).parents[2] / "docs/examples/tutorial"
SAME_SIZE = "--where 'K <= 4 and T <= 4096'"
STEPS = {
    "hedge": "record.excess <= ln(K)/eta + eta/2*record.square",
    "drift": "mean(record.drift) <= eta*D",
    "stability": "record.growth <= e",
}


@pytest.fixture
def proof(command):
    shutil.copy(TUTORIAL / "proof.py", ".")


@pytest.mark.slow
def test_the_search_breaks_the_false_step_alone_and_shrinks_its_game(proof):
    claims = " ".join(f"--claim '{name}={step}'" for name, step in STEPS.items())
    found = search(f"learner=proof.Uncapped arms=4 horizon=4096 trials=100 {SAME_SIZE} {claims}")
    assert found.status == 1 and found.findings.claim == "stability"
    assert {each.claim: each.found for each in found.findings.other_claims} == {
        "hedge": False,
        "drift": False,
    }
    shortest = found.findings.shortest
    assert shortest.horizon < 4096 and Path("out/figures/search_lemma_1.png").exists()
    assert replay(shortest._asdict()).status == 1
    run = lagbandit.load("again").traces.filter(seed=shortest.seed, t=shortest.round).collect()
    assert run["record.growth"].item() == shortest.regret > 2.7183


@pytest.mark.slow
def test_a_lemma_on_the_mean_is_confirmed_on_fresh_seeds(command):
    line = "learner=exp3 arms=2 horizon=256 trials=48 --where 'K == 2 and T <= 256' --claim"
    broken = search(f"{line} 'mean(regret) <= sqrt(t)/2'")
    assert broken.status == 1 and broken.findings.main.seed is None


@pytest.mark.slow
def test_a_search_says_when_a_run_leaves_the_stated_range(command, short_search):
    line = "learner=exp3 arms=2 horizon=64 trials=8 --where 'K == 2 and T <= 64'"
    conclusion = search(f"{line} --claim 'mean(regret, 0, 1) <= 0.5'").findings.conclusion
    assert "cannot be judged" in conclusion and "outside the range" in conclusion


@pytest.mark.exhaustive
def test_a_bound_may_name_a_recorded_number(proof):
    line = "learner=proof.Uncapped arms=4 horizon=1024 trials=48 --bound record.growth"
    assert unreported_search(line).status == 1


def test_a_bound_and_a_claim_are_two_searches(command):
    refused = command("worst-case learner=exp3 --bound rate", "--claim", "regret <= t")
    assert refused.status == 2 and "--claim" in refused.err
