"""Measures of regret, bounds with a probability or on average, single runs, and unsettled checks."""

import json
import math
import re
import shlex
from dataclasses import replace

import pytest

from support.internals import (
    MEASURE_NAMES,
    View,
    all_cells,
    analyse,
    answer,
    bounds,
    common,
    comparisons,
    explorer,
    for_report,
    growth,
    overview,
    reruns,
    shortened,
    style,
    typed_claims,
)
from support.staged_sweeps import cell, claim, report, shown, sweep

IID = {"losses": "iid", "measure": "pseudo", "means": [0.25, 0.5], "gaps": [0.0, 0.25], "arms": 2}
RUN = ["run", "seeds=32", "horizon=1e4", "out=mine"]


def said(results):
    return " ".join(shown(results).split())


def sentences(results):
    return [f"{each.text} {each.example}" for each in answer.of(View(results))]


def entries(table):
    return [[entry.text for entry in row] for row in table.rows]


def note(figure):
    return " ".join(figure.texts[0].get_text().split())


def test_pseudo_regret_is_named_and_lai_robbins_is_drawn_but_not_judged():
    results = sweep([cell(10, **IID)])
    figure = results.plot(bounds="lai_robbins")
    (axes,) = figure.axes
    constant = 0.25 / (0.5 * math.log(0.5 / 0.25) + 0.5 * math.log(0.5 / 0.75))
    assert axes.lines[1].get_ydata() == pytest.approx([constant * math.log(t) for t in (100, 1000, 10_000)])
    assert axes.lines[1].get_ydata()[-1] > 10 and note(figure) != note(results.plot())
    assert axes.get_ylabel() == "pseudo-regret"
    assert MEASURE_NAMES["pseudo"] in said(results) and "lai_robbins" not in results.verdicts["bound"]
    both = View(sweep([cell(**IID), cell()])).measures
    assert re.search(f"{MEASURE_NAMES['pseudo']}.*iid.*{MEASURE_NAMES['best_arm']}.*gap", both)


def test_a_single_run_is_flagged_wherever_it_appears():
    results = sweep([cell(892, 0, learner="delayed_ucb", single_run=True, drawn_table=True), cell(900)])
    assert "--average" in sentences(results)[-1]  # the way to cover other draws
    regrets = {row[0]: row[5] for row in entries(all_cells(View(results)))}
    assert re.fullmatch(r"892 \(\D+\)", regrets["delayed_ucb"]) and "[" in regrets["skipper"]
    assert "delayed_ucb" in note(results.plot()) and "skipper" not in note(results.plot())
    assert results.table().frame.select("error", "bold").row(0) == (None, True)
    assert "892†" in repr(results.table())


def test_a_bound_with_a_probability_shows_its_quantile_and_its_runs():
    cells = [cell(900, 0.2, seeds=400, seeds_wanted=400, theorem_probability=0.95, sharp=None)]
    results = sweep(cells)
    (broken,) = bounds.violations(View(results)).frame.iter_rows(named=True)
    assert broken["sense"] == "with probability 0.95"
    assert broken["regret"] == pytest.approx(900 * (1 + 0.2 * 1.645), rel=0.05)
    assert broken["runs_above"] == pytest.approx(400 * 0.29, rel=0.2)
    assert broken["sense"] in said(results)
    assert broken["sense"] in note(results.plot(bounds="theorem"))


def test_an_average_over_instances_is_judged_compared_and_rerun():
    cells = [
        cell(mean + i, learner=name, instance=i, **IID)
        for name, mean in (("a", 300), ("b", 340))
        for i in range(20)
    ]
    results = analyse(sweep(cells, command=RUN).analysis.stored, typed_claims("mine=T/100", average=True))
    (sense,) = set(bounds.claims(View(results)).frame["sense"])
    assert "20" in sense and any(
        sense in each and "violated by a and b" in each for each in sentences(results)
    )
    assert entries(comparisons.winners(View(results)))[0][1:4] == ["a", "310 [307, 312]", "350 [347, 352]"]
    assert entries(comparisons.averages(View(results)))[1][-1] == "40.0 [40.0, 40.0]"
    assert shlex.split(reruns.command(View(results)))[-2:] == ["mine=T/100", "--average"]


def test_tracking_tightly_is_told_from_tracking_with_room_to_spare():
    claims = [claim("sqrt(T)", "root", "order"), claim("T", "linear", "order")]
    results = sweep([cell(horizon**0.5, horizon=horizon, claims=claims) for horizon in (10**4, 10**5, 10**6)])
    fits = growth.scaling(View(results)).frame.select("bound", "verdict", "closeness").rows()[-2:]
    assert fits == [("root", "tracks", "tightly"), ("linear", "tracks", "with room to spare")]
    assert any("2 track" in each for each in sentences(results))


def test_the_users_bound_is_in_the_answer_the_cells_and_a_heat_map():
    results = analyse(
        sweep([cell(600, 0), cell(400, 0, arms=3)]).analysis.stored, typed_claims({"=my bound": "5*sqrt(T)"})
    )
    view = View(results)
    (sentence,) = (each for each in sentences(results) if "5*sqrt(T)" in each)
    assert all(part in sentence for part in ("=my bound", "violated by skipper", "1 holds", "1.20"))
    cells = all_cells(view)
    assert cells.frame["=my bound_ratio"].to_list() == pytest.approx([1.2, 0.8])
    assert b",'=my bound_verdict," in dict(cells.files())["tables/cells.csv"]
    assert "=my bound" in for_report.tightness(view)[0].title


def test_the_terminal_shows_regret_when_it_groups_cells():
    view = View(sweep([cell(100 + d, delays_params={"d": d}) for d in range(40)]))
    assert entries(overview.table(view, 8)) == [["skipper", "100 to 139", "40 unrefuted"]]


@pytest.mark.parametrize(
    "fields", [{}, {"regret": 999}, {"seeds": 1, "seeds_wanted": 1}, {"theorem_probability": 0.99}]
)
def test_an_unsettled_check_says_what_would_settle_it(fields):
    results = sweep([cell(sharp=None, **fields)], command=RUN)
    (check,) = bounds.unsettled(View(results)).frame.iter_rows(named=True)
    assert check["settling_command"].endswith("out=mine settle=c000000/theorem")
    assert check["verdict"] in said(results) and check["settling_command"] in said(results)


def test_a_short_series_asks_for_longer_games():
    view = View(sweep([cell(horizon=1000), cell(horizon=2000)], command=RUN))
    assert set(growth.scaling(view).frame["settling_command"]) == {
        "lagbandit run seeds=32 out=mine horizon=1000,2000,8000"
    }


def test_long_values_give_short_names_that_differ():
    recipes = ["phase " * 200 + end for end in ("a", "b")]
    labels = View(sweep([cell(losses_params={"recipe": recipe}) for recipe in recipes])).cells[
        "problem_label"
    ]
    assert labels.n_unique() == 2 and labels.str.len_chars().max() < 70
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
    labels = View(sweep(cells)).cells["problem_label"].str.replace(", K.*", "")
    assert labels.to_list() == ["log, its own delays", "gap, no delay"]


def test_the_page_holds_the_curve_of_every_listed_cell_and_no_other():
    view = View(sweep([cell(100 + d, delays_params={"d": d}) for d in range(30)]))
    table = all_cells(view)
    listed = json.loads(explorer.data(view, [replace(table, frame=table.frame.reverse(), limit=2)]))
    assert [(each["t"], each["mean"][-1], each["filters"]) for each in listed] == [
        ([100, 1000, 10_000], 100 + d, {"learner": "skipper", "delays.d": str(d)}) for d in (0, 1)
    ]
    assert listed[0]["sharp"] == [500, 600, 900]


@pytest.mark.slow
def test_a_stochastic_sweep_gets_a_whole_report():
    cells = [cell(5 * math.log(horizon), horizon=horizon, **IID) for horizon in (10**3, 10**4, 10**5)]
    html = report(results := sweep(cells))["report.html"].decode()
    assert "Lai-Robbins</dt>" in html and View(results).measures in html
    assert not any(
        "claimed" in each for each in sentences(results)
    )  # no statement on orders, since nobody claimed the order ln(T)
