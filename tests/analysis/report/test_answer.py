"""The answer with which a report starts, and the terms that it explains."""

import itertools
import re
from html import unescape

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import lagbandit
from support.internals import OUTCOMES, View, answer, comparisons, for_report, glossary, growth, style
from support.staged_sweeps import cell, claim, report, shown, sweep

MINE = [claim("5*sqrt(T)", "mine")]  # which is 500
THEOREM = {"check": "bound", "of": "theorem"}


def statements(cells, **about):
    return answer.of(View(sweep(cells, **about)))


def test_it_names_the_learner_the_bound_and_the_game_that_break():
    cells = [
        cell(regret, 0, learner=learner, delays_params={"d": d}, claims=MINE)
        for learner, d, regret in [("good", 1, 100), ("good", 2, 400), ("bad", 1, 300), ("bad", 2, 750)]
    ]
    first, theorem, winners = statements(cells)
    assert first.tone == "bad" and "good" not in first.text + first.example
    assert all(part in first.text for part in ("5*sqrt(T)", "violated by bad", "1 of 4", "3 hold"))
    assert all(part in first.example for part in ("fixed delays", "d=2", "T=10,000", "750", "500", "1.50"))
    assert theorem.tone == "good" and winners.text.startswith("good has the least regret on both")


def test_the_winners_cover_every_problem():
    cells = [
        cell(100 + 50 * ((d < 8) == (learner == "b")), learner=learner, delays_params={"d": d})
        for learner in "ab"
        for d in range(12)
    ]
    view = View(sweep([*cells, cell(100, learner="a", arms=3), cell(100, learner="b", arms=3)]))
    assert comparisons.winners(view).frame["least_regret"].str.len_chars().to_list() == [1] * 12 + [5]
    assert re.findall(r"\b[ab]\b|\d+", answer.of(view)[1].text) == ["13", "a", "8", "b", "4", "1"]


def test_it_says_where_even_the_winner_loses_to_uniform_play():
    regrets = {1: (100, 5000), 2: (4800, 5000), 3: (4500, 5000)}  # uniform play has 4,500
    cells = [
        cell(regret, 0, learner=learner, delays_params={"d": d})
        for d, pair in regrets.items()
        for learner, regret in zip("ab", pair, strict=True)
    ]
    assert "On 1 problem, uniform play has less regret" in " ".join(each.text for each in statements(cells))
    assert "uniform play has less" not in " ".join(each.text for each in statements(cells[:2] + cells[4:]))


def test_many_learners_get_the_best_and_the_next_best():
    view = View(sweep([cell(900 - 100 * n, learner=f"l{n}") for n in range(8)]))
    (row,) = comparisons.winners(view).rows
    assert [entry.text.split()[0] for entry in row[1:]] == ["l7", "200", "l6", "300", "8", "4,500"]


def test_a_control_is_never_the_example_and_a_correction_stands_apart():
    false = [claim("sqrt(T)", "false", expect="violated")]
    cells = [cell(400, 0), cell(900, 0, learner="exp3", grids=["control"], claims=false)]
    broken = {"expect": "violated", "grids": "control", "checks": {"check": "bound", "of": "false"}}
    ledger = [
        {"claim": "True one", "grids": "main", "checks": THEOREM},
        {"claim": "Planted one", **broken},
        {"claim": "Their error", "correction": True, **broken},
    ]
    first, *others = statements(cells, ledger=ledger)
    assert first.tone == "good" and "skipper" in first.example and "0.400" in first.example
    assert "Their error" in first.text and "Planted" not in first.text
    assert [re.findall(r"\d+ \w+", each.text) for each in others] == [["1 violated"]]
    page = report(sweep(cells, ledger=ledger))["report.html"].decode().partition('id="ledger"')[2]
    marks = ["True one", 'id="corrections"', "Their error", 'id="controls"', "Planted one"]
    assert sorted(marks, key=page.index) == marks


def test_a_missing_cell_keeps_the_answer_from_being_green():
    assert statements([cell(400, 0)])[0].tone == "good"
    assert statements([cell(400, 0), cell(seeds=0, arms=3)])[0].tone == "quiet"


def test_the_terminal_shows_a_screenful_of_a_large_sweep():
    cells = [
        cell(300 * n, learner=f"l{n}", horizon=horizon, delays_params={"d": d}, claims=MINE)
        for n, horizon, d in itertools.product(range(1, 13), (10**3, 10**4, 10**5), range(4))
    ]
    assert len(shown(sweep(cells)).splitlines()) <= 40


def test_every_outcome_has_a_meaning_that_fits_a_line():
    assert list(glossary.VERDICTS) == OUTCOMES
    assert max(len(f"{name}: {meaning}") for name, meaning in glossary.VERDICTS.items()) <= 80
    assert list(glossary.verdicts_in("3 hold, 1 violated as expected")) == ["violated as expected", "holds"]


@pytest.mark.slow
def test_the_page_describes_what_was_played_and_table_says_what_it_leaves_out(command, write, tmp_path):
    write("mine.py", 'class Mine:\n    """Plays <b>one</b> arm."""\n    def act(self, t): return 0\n'
          "    def learn(self, t, feedback): pass\n")  # fmt: skip
    game = "delays=pareto delays.d=3 arms=2 horizon=50 seeds=2 cluster=inline out=out"
    assert "--all" not in command(f"run learner=uniform {game}").err + command("table out").err
    command(f"run learner=mine.Mine {game}")
    assert "--all" in command("table out").err and "--all" not in command("table out --all").err
    command("report out --all")
    top = (tmp_path / "out/report.html").read_text().partition("</header>")[0]
    terms = {name: unescape(text) for name, text in re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", top)}
    assert terms["mine.Mine"] == "Plays <b>one</b> arm." and "<b>one" not in top
    assert "median" in terms["pareto delays"] and "d = 3" in terms["pareto delays"]
    assert {"uniform", "gap losses", "K", "T"} <= terms.keys()


@pytest.mark.slow
def test_the_command_for_an_open_fit_plays_only_its_series(command, unreported):
    unreported("run learner=skipper,exp3 learner.beta=5 delays.d=1,2 arms=2 horizon=50,100 seeds=2 out=out")
    fits = growth.scaling(View(lagbandit.load("out"), "out")).frame.filter(learner_label="exp3")
    line, cost = fits.select("settling_command", "reason").row(-1)
    assert "of one core" in cost and unreported(line.removeprefix("lagbandit ")).status == 0
    played = lagbandit.load("out").summary.select("learner", "delays.d", "horizon").rows()
    assert played == [("exp3", 2, horizon) for horizon in (50, 100, 400)]


@pytest.mark.parametrize(("caption", "start"), [("Regret", "Regret. Mean"), ("Who wins?", "Who wins? Mean")])
def test_a_caption_ends_its_sentence(caption, start):
    assert rf"\caption{{{start}" in sweep([cell()]).table().to_latex(caption=caption)


def test_each_learners_theorem_has_its_own_key():
    figure = sweep([cell(), cell(learner="exp3")]).plot(bounds="theorem")
    (legend,) = figure.legends
    keys = {
        text.get_text(): key.get_color()
        for text, key in zip(legend.texts, legend.legend_handles, strict=True)
    }
    assert keys["exp3: theorem at T"] == keys["exp3"] != keys["skipper"] == keys["skipper: theorem at T"]


def test_a_heat_map_says_that_it_shows_a_ratio():
    assert "divided by the bound" in for_report.tightness(View(sweep([cell(), cell(arms=3)])))[0].words


def test_no_two_built_in_learners_look_alike():
    """Measures distances in Oklab, in which about 0.02 can just be seen."""
    to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
    to_oklab = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    light = ((np.array([to_rgb(each) for each in style.LEARNER_COLOURS.values()]) + 0.055) / 1.055) ** 2.4
    points = np.cbrt(light @ np.transpose(to_cones)) @ np.transpose(to_oklab)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(points, 2)) > 0.08
