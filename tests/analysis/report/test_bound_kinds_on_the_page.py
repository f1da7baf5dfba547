"""Measures of regret, bounds with a probability or on average, single runs, and unsettled checks."""

import json
import math
import re
import shlex
from importlib.resources import files

import pytest

from lagbandit.analysis.claims import typed_claims
from lagbandit.analysis.labels import common, shortened
from lagbandit.analysis.report import explorer, reruns
from lagbandit.analysis.report.figures import choice, style
from lagbandit.analysis.report.tables import findings, listings
from lagbandit.analysis.report.view import View
from lagbandit.analysis.results import analyse, stored_of
from support.staged_sweeps import cell, claim, report, shown, sweep

IID = {"losses": "iid", "measure": "pseudo", "means": [0.25, 0.5], "gaps": [0.0, 0.25], "arms": 2}
RUN = ["run", "seeds=32", "horizon=1e4", "out=mine"]


def said(results):
    return " ".join(shown(results).split())


def note(figure):
    return " ".join(figure.texts[0].get_text().split())


def test_pseudo_regret_is_named_and_lai_robbins_is_drawn_but_not_judged():
    results = sweep([cell(10, **IID)])
    figure = results.plot(bounds="lai_robbins")
    (axes,) = figure.axes
    constant = 0.25 / (0.5 * math.log(0.5 / 0.25) + 0.5 * math.log(0.5 / 0.75))
    assert axes.lines[1].get_ydata() == pytest.approx([constant * math.log(t) for t in (100, 1000, 10_000)])
    assert axes.lines[1].get_ydata()[-1] > 10 and "not a floor" in note(figure)
    assert axes.get_ylabel() == "pseudo-regret"
    assert "The measure is pseudo-regret. No unexpected violation." in said(results)
    assert "pseudo-regret on iid; regret against the best arm on gap" in said(sweep([cell(**IID), cell()]))


def test_a_single_run_is_flagged_wherever_it_appears():
    results = sweep([cell(892, 0, learner="delayed_ucb", single_run=True, drawn_table=True), cell(900)])
    assert "In 1 of 2 cells every seed met one random draw" in said(results)
    assert "892 (a single run)" in listings.cells(View(results)).markdown()
    assert "A single run on one drawn table: delayed_ucb" in note(results.plot())
    assert results.table().frame.select("error", "bold").row(0) == (None, True)
    assert "892†" in repr(results.table())


def test_a_bound_with_a_probability_shows_its_quantile_and_its_runs():
    cells = [cell(900, 0.2, seeds=400, seeds_wanted=400, theorem_probability=0.95, sharp=None)]
    results = sweep(cells)
    (broken,) = findings.violations(View(results)).frame.iter_rows(named=True)
    assert broken["sense"] == "with probability 0.95"
    assert broken["regret"] == pytest.approx(900 * (1 + 0.2 * 1.645), rel=0.05)
    assert broken["runs_above"] == pytest.approx(400 * 0.29, rel=0.2)
    assert "with probability 0.95" in said(results)
    assert "bounds one run with probability 0.95, and not the mean" in note(results.plot(bounds="theorem"))


def test_an_average_over_instances_is_judged_compared_and_rerun():
    cells = [
        cell(mean + i, learner=name, instance=i, **IID)
        for name, mean in (("a", 300), ("b", 340))
        for i in range(20)
    ]
    results = analyse(stored_of(sweep(cells, command=RUN)), typed_claims("mine=T/100", average=True))
    text = said(results)
    assert "mine = T/100 on average over 20 instances, in 2 checks: 2 violated." in text
    assert re.search(r"b 350 \[347, 352\] 40.0 \[40.0, 40.0\]", text)
    assert shlex.split(reruns.command(View(results)))[-2:] == ["mine=T/100", "--average"]


def test_tracking_tightly_is_told_from_tracking_with_room_to_spare():
    claims = [claim("sqrt(T)", "root", "order"), claim("T", "linear", "order")]
    text = said(
        sweep([cell(horizon**0.5, horizon=horizon, claims=claims) for horizon in (10**4, 10**5, 10**6)])
    )
    assert "root: tracks tightly" in text and "linear: tracks with room to spare" in text
    assert "Of those that track: 1 tightly, 1 with room to spare." in text


def test_the_users_bound_is_in_the_headline_the_cells_and_a_heat_map():
    results = analyse(
        stored_of(sweep([cell(600, 0), cell(400, 0, arms=3)])), typed_claims({"=my bound": "5*sqrt(T)"})
    )
    view = View(results)
    assert "=my bound = 5*sqrt(T), in 2 checks: 1 violated, 1 holds. Regret reaches 1.20 times it." in said(
        results
    )
    cells = listings.cells(view)
    assert cells.frame["=my bound_ratio"].to_list() == pytest.approx([1.2, 0.8])
    assert ",'=my bound_verdict," in cells.csv()
    assert choice.tightness(view)[0].title.startswith("Tightness: regret / =my bound")


def test_the_terminal_shows_regret_when_it_groups_cells():
    text = shown(sweep([cell(100 + d, delays_params={"d": d}) for d in range(40)]))
    assert re.search(r"skipper +139 .*\n gap, fixed +40 cells", text)


@pytest.mark.parametrize(
    "fields", [{}, {"regret": 999}, {"seeds": 1, "seeds_wanted": 1}, {"theorem_probability": 0.99}]
)
def test_an_unsettled_check_says_what_would_settle_it(fields):
    results = sweep([cell(sharp=None, **fields)], command=RUN)
    (doubt,) = findings.inconclusive(View(results)).frame.iter_rows(named=True)
    assert doubt["settling_command"].endswith("out=mine settle=c000000/theorem")
    assert doubt["reason"] in said(results) and doubt["settling_command"] in said(results)


def test_a_short_series_asks_for_longer_games():
    view = View(sweep([cell(horizon=1000), cell(horizon=2000)], command=RUN))
    assert set(findings.scaling(view).frame["settling_command"]) == {
        "lagbandit run seeds=32 out=mine horizon=1000,2000,8000"
    }


def test_long_values_give_short_names_that_differ():
    recipes = ["phase " * 200 + end for end in ("a", "b")]
    games = View(sweep([cell(losses_params={"recipe": recipe}) for recipe in recipes])).cells["problem_label"]
    assert games.n_unique() == 2 and games.str.len_chars().max() < 70
    middles = [f"{'x' * 200}{letter}{'x' * 200}" for letter in "ab"]
    assert (
        len({shortened(name) for name in middles}) == len({style.wrapped(name, 30) for name in middles}) == 2
    )
    assert common(["gap, d=1, K=2", "gap, d=10, K=2"]) == ("gap, K=2", ["d=1", "d=10"])


def test_names_round_decimals_and_leave_out_what_is_fixed():
    rates = [1 / 6, 0.1234561111, 0.1234562222]
    view = View(sweep([cell(learner_params={"decay": rate, "warm_up": 30}) for rate in rates]))
    assert view.cells["learner_label"].to_list() == [f"skipper decay={rate}" for rate in (0.167, *rates[1:])]
    results = sweep([cell(100 * m, losses_params={"means": [0.5, m]}) for m in (1, 2)])
    assert results.table().frame["column"].to_list() == ["gap means=[0.5,1]", "gap means=[0.5,2]"]
    assert results.table(where={"losses.means": "[0.5,2]"}).frame["mean"].to_list() == pytest.approx([200])


def test_a_world_that_brings_its_delays_is_not_said_to_have_none():
    cells = [
        cell(losses=name, delays="none", delays_params={}, total_delay=D)
        for name, D in (("log", 9), ("gap", 0))
    ]
    games = View(sweep(cells)).cells["problem_label"].str.replace(", K.*", "")
    assert games.to_list() == ["log, its own delays", "gap, no delay"]


def test_every_built_in_learner_has_a_colour_of_its_own():
    names = [
        file.name.removesuffix(".yaml") for file in files("lagbandit.conf").joinpath("learner").iterdir()
    ]
    assert len({style.colour(name) for name in names} - {*style.PALETTE}) == len(names)


def test_the_page_holds_the_curve_of_every_listed_cell_and_no_other():
    view = View(sweep([cell(100 + d, delays_params={"d": d}) for d in range(30)]))
    table = findings.verdicts(view, 120)
    listed = json.loads(explorer.data(view, [type(table)("t", "T", table.frame, limit=2)]))
    assert [(each["t"], each["mean"][-1], each["filters"]) for each in listed] == [
        ([100, 1000, 10_000], 100 + d, {"learner": "skipper", "delays.d": str(d)}) for d in (0, 1)
    ]
    assert listed[0]["sharp"] == [500, 600, 900]


@pytest.mark.slow
def test_a_stochastic_sweep_gets_a_whole_report():
    cells = [cell(5 * math.log(horizon), horizon=horizon, **IID) for horizon in (10**3, 10**4, 10**5)]
    html = report(sweep(cells))["report.html"].decode()
    assert "Lai-Robbins</dt>" in html and "The measure is pseudo-regret." in html
    assert "against their own orders" not in html
