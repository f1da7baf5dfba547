import math
import shlex
from importlib.resources import files

import polars as pl
import pytest
import yaml

import lagbandit
from lagbandit import InputError
from support.internals import View, answer, cli, coin_blocks_regret, entries, formula_svg
from support.internals import for_ledger as pictures
from support.internals import study as study_tables
from support.staged_sweeps import cell, claim, shown, sweep

HORIZONS = [10**4, 10**5, 10**6]
THEOREM = {"check": "bound", "of": "theorem"}


def judged(cells, *checks, command=(), **entry):
    written = {"name": "mine", "claim": "A claim", "grids": ["main"], "checks": list(checks)} | entry
    (only,) = View(sweep(cells, ledger=[written], study="mine", command=list(command))).ledger
    return only


def growing(exponent):
    return [cell(2 * horizon**exponent, horizon=horizon, theorem=None) for horizon in HORIZONS]


def over_delays(exponent, **fields):
    order = claim("sqrt(d_max)", "own", "order")
    return [
        cell(d**exponent, delays_params={"d": d}, max_delay=d, claims=[order], **fields) for d in (4, 16, 64)
    ]


def instances(mean, spread=0.05, **fields):
    fields = {"horizon": 100, "seeds": 2, "seeds_wanted": 2} | fields
    return [cell(mean * (1 + spread * (-1) ** i), instance=i, **fields) for i in range(200)]


COINS = {"losses": "coin_blocks", "arms": 2, "horizon": 100, "max_delay": 9}
SPAN = {"check": "inequality", "of": "stability_span", "at_most": "2*d_max"}
GROWTH = {"check": "inequality", "of": "max_growth", "at_most": "e"}
MEAN = {"check": "inequality", "of": "regret_mean", "at_most": "100"}
HALF = {"check": "exponent", "near": 0.5, "within": 0.05}
EXACT = {"check": "coin_blocks", "within": 0.1}
AT_LEAST = {"check": "average", "at_least": "sqrt(T)"}


@pytest.mark.parametrize(
    ("check", "cells", "outcome"),
    [
        (THEOREM, [cell(900, 0)], "holds"),
        (THEOREM, [cell(900, 0), cell(900, arms=3)], "unrefuted"),
        (THEOREM, [cell(900), cell(1300, arms=3)], "violated"),
        (THEOREM, [cell(900), cell(1000, arms=3)], "inconclusive"),
        (THEOREM, [cell(900, seeds=1, seeds_wanted=1)], "inconclusive"),
        (THEOREM, [cell(900, theorem=1e9)], "vacuous"),
        (THEOREM, [cell(900, theorem=None, theorem_reason="No.")], "not applicable"),
        ({"check": "bound", "of": "absent"}, [cell()], "incomplete"),
        ({"check": "tracks", "of": "rate"}, growing(0.5), "unrefuted"),
        ({"check": "tracks", "of": "rate"}, growing(0.75), "violated"),
        ({"check": "tracks", "of": "rate"}, growing(0.5)[:2], "inconclusive"),
        ({"check": "outgrows", "of": "rate"}, growing(0.75), "unrefuted"),
        ({"check": "outgrows", "of": "rate"}, growing(0.5), "violated"),
        (HALF, growing(0.52), "unrefuted"),
        (HALF, growing(0.55), "inconclusive"),
        (HALF, growing(0.58), "violated"),
        (HALF, growing(0.42), "violated"),
        (SPAN, [cell(stability_span=10)], "holds"),
        (SPAN, [cell(), cell(stability_span=11, arms=3)], "violated"),
        (GROWTH, [cell(max_growth=2.7)], "unrefuted"),
        (GROWTH, [cell(), cell(max_growth=2.72)], "violated"),
        (GROWTH, [cell(max_growth=math.inf)], "violated"),
        (GROWTH, [cell()], "incomplete"),
        (MEAN, [cell(99)], "unrefuted"),
        (MEAN, [cell(101)], "inconclusive"),
        (MEAN, [cell(101, 0)], "violated"),
        (AT_LEAST, instances(15), "holds"),
        (AT_LEAST, instances(11), "unrefuted"),
        (AT_LEAST, instances(10), "inconclusive"),
        (AT_LEAST, instances(9), "inconclusive"),
        (AT_LEAST, instances(5), "violated"),
        (AT_LEAST, [cell(500)], "inconclusive"),  # one draw says nothing of the average
        (EXACT, instances(8.81, **COINS), "unrefuted"),
        (EXACT, instances(5, **COINS), "violated"),
        (EXACT, instances(13, **COINS), "violated"),
        (EXACT, instances(8.81, spread=0.9, **COINS), "inconclusive"),
        (EXACT, instances(8.81, **COINS | {"horizon": 101}), "not applicable"),
    ],
)
def test_each_check_can_hold_and_fail(check, cells, outcome):
    assert judged(cells, check).outcome == outcome


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        (over_delays(0.5), "unrefuted"),
        (over_delays(0.7, theorem=None), "violated"),
        (over_delays(0.7), "inconclusive"),  # its theorem does not grow with d at all
        (over_delays(0.6), "inconclusive"),
        (over_delays(0.5)[:2], "inconclusive"),
        (over_delays(0.5, seeds=1, seeds_wanted=1), "inconclusive"),
    ],
)
def test_growth_along_another_axis(cells, outcome):
    assert judged(cells, {"check": "tracks", "of": "own"}, against="delays.d").outcome == outcome


@pytest.mark.parametrize(
    ("arms", "horizon", "d", "exact"),
    [(2, 1000, 9, 28.174240), (10, 10000, 9, 243.248388), (10, 10000, 99, 767.798067)],
)
def test_exact_regret_on_coin_blocks(arms, horizon, d, exact):
    assert coin_blocks_regret(arms, horizon, d + 1) == pytest.approx(exact, abs=1e-6)


def test_a_negative_control_must_be_violated():
    assert judged([cell(2000)], THEOREM, expect="violated").outcome == "violated as expected"
    assert judged([cell(500)], THEOREM, expect="violated").outcome == "control not violated"
    assert judged([cell(seeds=0)], THEOREM, expect="violated").outcome == "unfinished"


@pytest.mark.parametrize(
    ("cells", "entry", "outcome", "named"),
    [
        ([cell(grids=["other"])], {}, "not run", "main"),
        ([cell()], {"where": {"learner": "exp3"}}, "not run", "learner=exp3"),
        ([cell()], {"where": {"learner.cap": "span"}}, "not run", "learner.cap=span"),
        ([cell()], {"grids": ["main", "other"]}, "incomplete", "other"),
        ([cell(), cell(seeds=0, arms=3)], {}, "unfinished", "unfinished"),
        ([cell(), cell(seeds=0, arms=3, error="Oh")], {}, "failed", "failed"),
        ([cell(2000), cell(seeds=0, arms=3)], {}, "violated", "theorem"),
        ([cell()], {"clam": "typo"}, "invalid", "'claim'"),
    ],
)
def test_missing_cells_never_pass_for_a_claim_that_holds(cells, entry, outcome, named):
    found = judged(cells, THEOREM, **entry)
    assert found.outcome == outcome
    assert named in found.gist


def test_where_compares_numbers_as_numbers():
    cells = [cell(2000, learner_params={"scale": 2.0}), cell(learner_params={"scale": 1.0})]
    assert judged(cells, THEOREM, where={"learner.scale": 1}).outcome == "unrefuted"
    assert judged(cells, THEOREM, where={"learner.scale": [1, "2"]}).outcome == "violated"


@pytest.mark.parametrize(
    ("check", "cells"),
    [
        (THEOREM, [cell(), cell(arms=3, theorem=1e9)]),
        (THEOREM, [cell(theorem=None)]),
        (GROWTH, [cell(max_growth=math.inf)]),
        (AT_LEAST, [cell()]),
        (HALF, growing(0.5)),
    ],
)
def test_an_entry_with_results_has_a_figure(check, cells):
    view = View(sweep(cells, ledger=[{"name": "../up", "claim": "A claim", "checks": check}]))
    picture = pictures.picture(view, view.ledger[0], 1)
    assert [name for name, _ in picture.files()] == ["figures/ledger_01__up.png", "figures/ledger_01__up.pdf"]


def test_the_rerun_command_keeps_the_users_overrides():
    typed = ["run", "--config-dir", "my conf", "seeds=8", "grids=main,other", "out=results/all"]
    assert shlex.split(judged([cell()], THEOREM, command=typed).command) == [
        *["lagbandit", "run", "seeds=8", "study=mine", "grids=main", "out=results/claims/mine"],
        *["--config-dir", "my conf"],
    ]


def test_a_violated_claim_leads_the_answer_though_every_bound_holds():
    def first(span):
        cells = [cell(900, 0, stability_span=span)]
        return answer.of(View(sweep(cells, ledger=[{"claim": "Short span", "checks": [SPAN]}])))[0]

    assert first(11).tone == "bad" and "Violated: “Short span”" in first(11).text
    assert first(10).tone == "good"


def test_the_terminal_keeps_the_ledgers_order_and_starts_with_a_broken_claim():
    ledger = [{"claim": "Sound", "checks": [SPAN]}, {"claim": "Broken", "checks": [THEOREM]}]
    view = View(results := sweep([cell(2000)], ledger=ledger))
    text = " ".join(shown(results).split())
    assert text.index("Broken") < text.index("2,000 against") < text.index("Sound") < text.rindex("Broken")
    assert [row[1].text for row in study_tables.ledger_in_brief(view, rows=1).rows] == ["violated"]


def test_an_entry_counts_a_twin_once_even_if_its_grid_has_the_twin_with_fewer_seeds():
    fewer, more = instances(15), instances(15, seeds=4, seeds_wanted=4, grids=["other"])
    for grids in (["main"], ["main", "other"]):
        assert judged(fewer + more, AT_LEAST, grids=grids).findings[0].rows["n"].to_list() == [200]


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        ({"claim": "A"}, "`checks`"),
        ({"claim": "A", "checks": [{"check": "track", "of": "rate"}]}, "'tracks'"),
        ({"claim": "A", "checks": [{"check": "exponent", "near": 1}]}, "`within`"),
        ({"claim": "A", "checks": [THEOREM, HALF | {"near": "half"}]}, "`near` of check 2"),
        ({"claim": "A", "checks": [HALF | {"within": -1}]}, "within"),
        ({"claim": "A", "checks": [{"of": "rate"}]}, "`check`"),
        ({"claim": "A", "checks": [{"check": "published", "within": 1, "values": {"a": "T"}}]}, "`values`"),
        ({"claim": "A", "checks": [THEOREM], "where": "skipper"}, "where"),
        ({"claim": "A", "checks": [THEOREM], "expect": "violate"}, "'violated'"),
        ({"claim": ["A"], "checks": [THEOREM]}, "`claim`"),
        ({"checks": [THEOREM]}, "`claim`"),
        ({"claim": "A", "checks": [THEOREM | {"near": 1}]}, "'near'"),
        ({"claim": "A", "checks": [AT_LEAST | {"at_least": "2T"}]}, "'2T'"),
        ({"claim": "A", "checks": [THEOREM], "grids": ["mian"]}, "'main'"),
        ("A", "key: value"),
    ],
)
def test_a_mistake_in_a_ledger_is_named(entry, named):
    with pytest.raises(InputError, match=named):
        entries.check_ledger([entry], ["main"])


@pytest.mark.parametrize("name", ["paper", "quick"])
def test_the_shipped_ledgers_are_valid_and_typeset(name):
    study = yaml.safe_load(files("lagbandit.conf").joinpath(f"study/{name}.yaml").read_bytes())
    entries.check_ledger(study["ledger"], [grid["name"] for grid in study["grids"]])
    stated = [entry["formula"] for entry in study["ledger"] if "formula" in entry]
    assert stated and all(formula_svg.typeset(formula).startswith("<svg") for formula in stated)


@pytest.mark.parametrize(("spread", "outcome"), [(0.01, "unrefuted"), (0.5, "inconclusive")])
def test_growth_along_a_parameter_allows_for_the_spread_of_instances(spread, outcome):
    cells = [
        cell(d**0.5 * (1 + spread * (-1) ** i), 0, delays_params={"d": d}, instance=i)
        for d in (4, 16, 64)
        for i in range(8)
    ]
    assert judged(cells, HALF, against="delays.d").outcome == outcome


@pytest.mark.exhaustive
def test_the_talks_claims_on_lower_bounds_and_on_doubling(unreported):
    grids = "coins_by_delay,coins_by_arms,long_coins_by_arms,bold_by_arms,hidden_by_arms"
    grids += ",late_doubling,timely_doubling"
    assert unreported(f"run study=paper grids={grids} cluster=inline budget=0 out=out").status == 0
    ledger = lagbandit.load("out").ledger.filter(pl.col("verdict") != "not run")
    orders = [
        "lower_bound_in_delay",
        "lower_bound_in_arms",
        "gap_in_delay",
        "gap_in_arms",
        "gap_in_arms_with_delay",
        "late_doubling",
        "late_doubling_regret",
    ]
    controls = ["lower_bound_without_log", "gap_of_bold", "timely_doubling"]
    assert dict(ledger.select("name", "verdict").iter_rows()) == {
        **dict.fromkeys(orders, "unrefuted"),
        **dict.fromkeys(controls, "violated as expected"),
    }


@pytest.mark.slow
def test_the_papers_cheap_claims_on_real_runs(tmp_path):
    grids = "grids=control,stable,unstable,coin_leak"
    assert cli.main(["run", "study=paper", grids, "cluster=inline", "budget=0", f"out={tmp_path}"]) == 0
    ledger = pl.read_csv(tmp_path / "tables/ledger.csv")
    outcomes = dict(zip(ledger["command"].str.extract(r"(\w+)$"), ledger["verdict"], strict=True))
    assert {name: outcome for name, outcome in outcomes.items() if outcome != "not run"} == {
        "control": "violated as expected",
        "span": "incomplete",
        "stability": "unrefuted",
        "instability": "violated as expected",
        "early_feedback": "violated as expected",
    }
    (control,) = pl.read_csv(tmp_path / "tables/claims.csv").iter_rows(named=True)
    assert control["value"] == pytest.approx(426, abs=1)
    assert control["regret"] == pytest.approx(5500, rel=0.1)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert str(files("lagbandit")) not in page
