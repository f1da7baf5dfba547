"""`lagbandit worst-case`, through the real command or its search alone."""

import html
import json
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.search_commands import command, search, unreported_search
from support.unreported_runs import run_line

UCB = "learner=delayed_ucb delays=none arms=2 horizon=2048 --bound sqrt(K*T*ln(T)) --trials 160"
SMALL = "arms=2 horizon=1024"
ONE_SIZE = "K == 2 and T <= 1024"  # which spares a test the larger games


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """The search against a bound that deterministic UCB does not meet."""
    with chdir(folder := tmp_path_factory.mktemp("ucb")):
        found = search(UCB)
    found.folder = folder / "out"
    found.games = pl.read_parquet(found.folder / "search.parquet").rows_by_key(
        "role", named=True, unique=True
    )
    return found


def test_a_false_bound_is_broken_at_least_as_by_the_classic_table(broken):
    (verdict,) = pl.read_parquet(broken.folder / "verdicts.parquet").filter(bound="conjecture").to_dicts()
    assert (broken.status, verdict["verdict"]) == (1, "violated")
    assert verdict["regret_mean"] >= 2048 / 2  # what a loss of 1 on the arm about to be played gives
    assert 0 < broken.findings.games <= 160


def test_the_saved_table_is_the_game_that_was_confirmed(broken):
    files = (
        f"{name}=file {name}.path={broken.folder}/hardest/{name}.parquet" for name in ("losses", "delays")
    )
    assert run_line(f"run learner=delayed_ucb {' '.join(files)} seeds=2 cluster=inline out=again").status == 0
    assert lagbandit.load("again").summary["regret_mean"][0] == pytest.approx(
        broken.games["the hardest game"]["regret"]
    )


def test_the_printed_recipe_and_the_saved_study_replay_it(broken):
    shortest = broken.games["the shortest counterexample"]
    assert shortest["horizon"] <= 32
    assert shortest["command"] in html.unescape(Path(broken.folder, "search.html").read_text())
    assert command(shortest["command"].removeprefix("lagbandit") + " cluster=inline out=a").status == 1
    assert lagbandit.load("a").summary["regret_mean"][0] == shortest["regret"]
    assert run_line(f"run study={broken.folder}/study/worst_case.yaml cluster=inline out=b").status == 1
    assert lagbandit.load("b").verdicts.equals(lagbandit.load(broken.folder).verdicts)


def test_a_wrong_order_is_named(broken):
    assert broken.growth["T"].shows_wrong_order(False) and broken.growth["T"].law.startswith(
        ("T^0.4", "T^0.5")
    )


@pytest.mark.slow
def test_a_wrong_constant_is_named():
    found = unreported_search(f"learner=exp3 delays=none {SMALL} --bound theorem/4 --trials 100")
    assert found.status == 1 and len(found.growth) == 2
    assert not any(each.law or each.warming_up for each in found.growth.values())


def test_the_page_draws_each_game(broken):
    page = (broken.folder / "search.html").read_text()
    assert page.count("<figure") == len(broken.findings.examples) + len(broken.growth) >= 4
    assert (broken.folder / "figures/search_the_hardest_game.pdf").exists()


@pytest.mark.slow
def test_a_search_resumes_and_gives_the_same_answer_on_ray(broken):
    kept = {file.name: file.read_bytes() for file in (broken.folder / "search").iterdir()}
    Path("out/search").mkdir(parents=True)
    for number, (name, answer) in enumerate(sorted(kept.items())):
        if number % 3:
            Path("out/search", name).write_bytes(answer if number % 3 == 1 else answer[:9])
    times = {
        file: file.stat().st_mtime_ns for file in Path("out/search").iterdir() if file.stat().st_size > 9
    }
    assert command(f"worst-case {UCB} cluster.cpus=2 out=out").out == broken.out
    assert {file.name: file.read_bytes() for file in Path("out/search").iterdir()} == kept
    assert {file: file.stat().st_mtime_ns for file in times} == times


@pytest.mark.slow
def test_a_failed_search_says_how_close_it_came_and_keeps_to_its_condition():
    found = search(
        f"learner=delayed_exp3 {SMALL} --where '2*T <= D <= 3*T and sigma_max < 9 and {ONE_SIZE}' "
        "--trials 200"
    )
    assert found.status == 0 and "holds" not in found.out
    assert 0.3 < found.findings.main.ratio < 1
    assert 0 < found.findings.games < 150  # most of the 200 fail the condition, and are no evidence
    assert 2048 <= pl.read_parquet("out/hardest/delays.parquet").to_series().sum() <= 3072


@pytest.mark.slow
def test_a_drawn_table_is_kept_and_intervals_are_searched():
    line = "learner=exp3 losses=bernoulli delays.d=interval(1,20) learner.eta=tag(log,interval(0.001,1.0))"
    assert search(f"{line} {SMALL} --bound sharp --where '{ONE_SIZE}' --trials 60").status == 0
    (cell,) = lagbandit.load("out").summary.to_dicts()
    assert 1 <= cell["delays.d"] <= 20 and 0.001 <= cell["learner.eta"] <= 1
    table, delays = pl.read_parquet("out/hardest/losses.parquet").to_numpy(), np.full(1024, cell["delays.d"])
    answers = [json.loads(file.read_bytes())[0] for file in Path("out/search").iterdir()]
    judged = [c for each in answers for c in each if c[-2] > 0]  # a candidate ends with its ratio and seeds
    (searched, *_) = [c[-2] for c in judged if c[2] == {k: cell[k] for k in c[2]}]
    again = lagbandit.simulate("exp3", table, delays, seeds=cell["seeds"], eta=cell["learner.eta"])
    assert again["regret"].mean() == pytest.approx(cell["regret_mean"])
    assert searched == pytest.approx(cell["regret_mean"] / cell["sharp"], rel=0.2)


@pytest.mark.slow
def test_a_vacuous_bound_is_said_to_be_so():
    found = search(f"learner=exp3 {SMALL} losses=gap delays=none --bound 2000 --trials 1")
    assert found.status == 0 and found.findings.main.verdict == "vacuous" and not found.growth


@pytest.mark.slow
def test_delays_that_depend_on_the_loss_are_searched():
    line = "learner=delayed_ucb losses=iid losses.means=[0.6,0.4] delays=by_loss --bound T/20 --trials 30"
    assert search(f"{line} {SMALL} seeds=2").status == 1
    (cell,) = lagbandit.load("out").summary.to_dicts()
    assert len(json.loads(cell["delays.low"])) == len(json.loads(cell["delays.high"])) == 2


@pytest.mark.slow
def test_a_term_is_needed_or_not_shown():
    bound = "sqrt(2*K*T*ln(K)) + 2*sqrt(D) + 1"
    flags = f"--bound '3*({bound})' --where '{ONE_SIZE}' --terms --trials 40"
    found = unreported_search(f"learner=delayed_exp3 {SMALL} {flags}")
    assert found.status == 0
    closest = {term.name: term.closest for term in found.findings.terms}
    assert closest["2 * sqrt(D)"].broken and not (closest["1"].broken or closest["1"].looks_broken)


@pytest.mark.slow
def test_a_plain_plug_in_is_searched_against_its_own_theorem():
    Path("greedy.py").write_text(
        "import numpy as np\n"
        "class Greedy:\n"
        "    def __init__(self, arms): self.losses = np.zeros(arms)\n"
        "    def act(self, t): return int(self.losses.argmin())\n"
        "    def learn(self, t, feedback): self.losses[feedback.arm] += feedback.loss\n"
        "    def theorem(self, game): return 2 * game.rate\n"
    )
    found = unreported_search("learner=greedy.Greedy arms=2 horizon=64 seeds=2 --trials 20")
    assert found.status == 1 and found.findings.main.verdict == "violated"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learner=dexp3 --trials 8", "no proved constant"),
        ("--where D<0 --trials 8", "condition"),
        ("--where DD<0", "'DD'"),
        ("--where D", "comparison"),
        ("learner.beta=interval(9,1)", "learner.beta"),
        ("--trials 1e9", "trials"),
        ("study=quick", "study"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(words, cause):
    refused = command(f"worst-case {SMALL} cluster=inline out=out {words}")
    assert refused.status == 2 and cause in refused.err


@pytest.mark.slow
def test_a_study_runs_searches_and_judges_their_games():
    assert (
        command("run study=adversary grids=ucb,skipper horizon=1024 trials=60 cluster=inline out=out").status
        == 0
    )
    ledger = dict(lagbandit.load("out").ledger.select("name", "verdict").rows())
    assert (ledger["ucb"], ledger["theorems"]) == ("violated as expected", "incomplete")
    assert lagbandit.load("out").verdicts.filter(learner="skipper", bound="theorem")["ratio"][0] > 0.6


@pytest.mark.slow
def test_the_symbols_of_the_literature():
    Path("delays.csv").write_text("delay\n" + "\n".join(["5", "0", "1", "1", "2", "0", "0", "0"]))
    bounds = {"s": "S(1)", "d": "D(1 + 1)", "sigma": "sigma_max", "q": "Q", "term": "theorem - theorem.delay"}
    claims = [f"--bound={name}={formula}" for name, formula in bounds.items()]
    game = "arms=2 delays=file delays.path=delays.csv"
    run_line(f"run learner=delayed_exp3 {game} cluster=inline out=out", *claims)
    results = lagbandit.load("out")
    values = dict(results.verdicts.select("bound", "value").rows())
    eta = (np.log(2) / (np.e * 8 + 9)) ** 0.5
    assert [values[name] for name in bounds] == pytest.approx(
        [2, 4, 2, (9 * np.log(2)) ** 0.5, values["theorem"] - 9 * eta]
    )


@pytest.mark.slow
def test_a_plug_ins_steps_are_reused_only_while_it_plays_as_it_did():
    Path("reads.py").write_text(
        "class Reads:\n"
        "    def __init__(self): self.arm = int(open('arm.txt').read())\n"
        "    def act(self, t): return self.arm\n"
        "    def learn(self, t, feedback): pass\n"
    )
    steps = []
    for arm in "001":
        Path("arm.txt").write_text(arm)
        unreported_search(
            "learner=reads.Reads arms=2 horizon=16 delays=none trials=16 --bound 2*T --where K*T==32"
        )
        steps.append(len(list(Path("out/search").iterdir())))
    assert steps[0] == steps[1] < steps[2]
