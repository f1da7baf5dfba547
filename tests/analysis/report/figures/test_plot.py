"""`results.plot` and `results.table`, and their commands."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex

import lagbandit
from lagbandit.analysis.report.figures import style
from lagbandit.analysis.results import analyse, stored_of
from lagbandit.cli import main
from support.staged_sweeps import cell, sweep

DELAYS = [("fixed", {"d": 10}), ("fixed", {"d": 100}), ("pareto", {"alpha": 1.5})]


class Mine:
    pass


@pytest.fixture(scope="module")
def results():
    return sweep(
        cell(regret * (place + 1), learner=learner, delays=family, delays_params=params)
        for learner, regret in (("skipper", 200), ("Mine", 100))
        for place, (family, params) in enumerate(DELAYS)
    )


def ends(axes):
    return [pytest.approx(line.get_ydata()[-1]) for line in axes.lines]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def bold(table):
    return table.frame.filter("bold").select("row", "column").rows()


def with_regrets(results, regret):
    stored = stored_of(results)
    return analyse(replace(stored, traces=stored.traces.with_columns(regret=regret)))


def test_each_delay_gets_a_panel_and_each_learner_a_line(results):
    labels = {Mine: "Ours", "fixed": "Constant", "pareto": "Heavy", "t": "Round"}
    figure = results.plot(x="t", panels="delays", labels=labels)
    assert isinstance(figure, matplotlib.figure.Figure)
    assert [axes.get_title() for axes in figure.axes] == ["Constant d=10", "Constant d=100", "Heavy"]
    assert [ends(axes) for axes in figure.axes] == [[200, 100], [400, 200], [600, 300]]
    assert legend(figure) == ["skipper", "Ours"]
    first = figure.axes[0]
    assert (first.get_xlabel(), first.get_ylabel()) == ("Round", "regret against the best arm")
    assert (first.get_xscale(), first.get_yscale(), figure.get_figwidth()) == ("linear", "linear", style.PAGE)
    assert to_hex(first.lines[0].get_color()) == style.colour("skipper").lower()


def test_learners_colours_scales_and_bounds_are_the_users_to_choose(results):
    figure = results.plot(
        "delays.d",
        learners=[Mine, "skipper"],
        where={"delays": "fixed"},
        colours={Mine: "red"},
        bounds=["theorem", "2*d"],
        yscale="log",
        xscale="linear",
        width=5.5,
    )
    (axes,) = figure.axes
    assert legend(figure) == ["Mine", "skipper", "theorem", "2*d"]
    assert np.array([line.get_ydata() for line in axes.lines]) == pytest.approx(
        np.array([[100, 200], [200, 400], [1000, 1000], [1000, 1000], [20, 200]])
    )
    assert (axes.lines[0].get_color(), axes.get_yscale(), axes.get_xscale()) == ("red", "log", "linear")


def test_lines_may_be_problems(results):
    figure = results.plot(lines="delays", panels="learner", sharey=True)
    assert [ends(axes) for axes in figure.axes] == [[200, 400, 600], [100, 200, 300]]
    assert len({line.get_color() for line in figure.axes[0].lines}) == 3
    assert figure.axes[0].get_ylim() == figure.axes[1].get_ylim()
    assert figure.axes[0].get_ylim()[1] > 600


@pytest.mark.slow
def test_seaborn_draws_the_spread_of_runs_and_lends_its_palettes(results):
    figure = results.plot("learner", where={"delays": "pareto"}, colours="colorblind")
    violins = [body.get_paths()[0].vertices[:, 1] for body in figure.axes[0].collections]
    assert [heights.mean() for heights in violins] == pytest.approx([600, 300], rel=0.02)
    assert to_hex(figure.axes[0].collections[0].get_facecolor()[0]) == "#0173b2"


@pytest.mark.parametrize(
    ("regrets", "scale"), [([101, 102], "log"), ([-3, 0.5], "log"), ([0, 0], "log"), ([1e-9, 1e9], "auto")]
)
def test_axes_always_have_numbers(regrets, scale):
    cells = [cell(regret, delays_params={"d": d}) for d, regret in zip((101, 103), regrets, strict=True)]
    (axes,) = sweep(cells).plot("delays.d", xscale=scale, yscale=scale).axes
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        assert (
            len(
                {
                    t.get_text()
                    for t, at in zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
                    if low <= at <= high
                }
            )
            > 1
        )


def test_a_band_is_paler_than_its_line_where_nothing_is_transparent(results, tmp_path):
    results.plot(learners="skipper", colours={"skipper": "#ff0000"}).savefig(tmp_path / "a.eps")
    colours = re.findall(r"(\S+) (\S+) (\S+) setrgbcolor", (tmp_path / "a.eps").read_text())
    assert {float(green) for red, green, blue in colours if float(red) == 1 and green == blue} == {0, 0.6}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panels": "delay"}, "Did you mean 'delays'"),
        ({"colors": {}}, "Did you mean 'colours'"),
        ({"x": "delay.d"}, "Did you mean 'delays.d'"),
        ({"where": {"delays.d": 5}}, "has delays.d=5. They have: 10, 100"),
        ({"learners": ["exp3"]}, "They have: skipper, Mine"),
        ({"bounds": "theorm"}, "The named bounds are rate"),
        ({"colours": {"skipper": "blew"}}, "'blew' is not a colour"),
        ({"labels": {"skipper": "A", "Mine": "A"}}, "the same name"),
        ({"labels": {"skipper": r"$\nonsense$"}}, "cannot typeset"),
        ({"x": "delays.d", "panels": "delays.d"}, "asked for twice"),
        ({"where": "delays.d=10"}, "where is a mapping"),
        ({"labels": ["A", "B"]}, "labels is a mapping"),
        ({"colours": ["red", "blue"]}, "colours is a mapping"),
        ({"bounds": True}, "bounds are names or formulas"),
        ({"width": "wide"}, "column, page"),
    ],
)
def test_a_mistake_is_named(results, options, message):
    with pytest.raises(lagbandit.InputError, match=message):
        results.plot(**options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    sweep = "learner=exp3,uniform delays.d=1,20 arms=2 horizon=400 seeds=8 checkpoints=linear cluster=inline"
    assert main(["run", *sweep.split(), f"out={out}"]) == 0
    return str(out)


def test_a_current_report_is_never_drawn_again(folder):
    page = Path(folder, "report.html")
    drawn = page.stat().st_mtime_ns
    for _ in range(8):
        assert main(["report", folder]) == 0
    assert page.stat().st_mtime_ns == drawn


@pytest.mark.slow
def test_the_verdicts_come_before_any_drawing_library_and_seaborn_never(folder):
    Path(folder, "report.html").unlink()  # or it would be current, and not be drawn
    program = (
        "import sys; from lagbandit.cli import main;"
        "sys.addaudithook(lambda event, about: event == 'import' and about[0] in ('matplotlib', 'seaborn')"
        " and print('IMPORT', about[0]));"
        f"main(['report', {folder!r}])"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed.index("checks of a bound") < printed.index("IMPORT matplotlib") < printed.index("Report:")
    assert "IMPORT seaborn" not in printed
