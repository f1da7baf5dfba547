"""`results.plot`: its options, its errors, and what it leaves alone."""

import re

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.colors import to_hex

import lagbandit
from support.internals import style
from support.staged_sweeps import cell, sweep
from support.two_learners import Mine, ends, two_learners

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def results():
    return two_learners()


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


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
    assert legend(figure) == ["Mine", "skipper", "2*d", "Mine: theorem", "skipper: theorem"]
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


def test_violins_show_the_spread_of_runs_in_a_seaborn_palette(results):
    figure = results.plot("learner", where={"delays": "pareto"}, colours="colorblind")
    violins = [body.get_paths()[0].vertices[:, 1] for body in figure.axes[0].collections]
    assert [heights.mean() for heights in violins] == pytest.approx([600, 300], rel=0.02)
    assert to_hex(figure.axes[0].collections[0].get_facecolor()[0]) == "#0173b2"
    assert legend(figure) == ["skipper", "Mine"]


@pytest.mark.parametrize("x", ["t", "learner"])
def test_a_label_is_plain_text_outside_its_formulas(results, x):
    labels = {"skipper": "_a_b costs $5", "Mine": r"$\eta_t$"}
    figure = results.plot(x, where={"delays": "pareto"}, labels=labels)
    assert legend(figure) == list(labels.values())
    assert [text.get_parse_math() for text in figure.legends[0].get_texts()] == [False, True]
    assert figure.axes[0].get_legend() is None


def test_a_learner_keeps_its_colour_and_marker_in_a_panel_that_lacks_the_others():
    cells = [cell(learner="exp3"), cell(), cell(delays="pareto"), cell(learner="Mine", delays="pareto")]
    figure = sweep(cells).plot(panels="delays")
    looks = [[(line.get_color(), line.get_marker()) for line in axes.lines] for axes in figure.axes]
    assert looks[0][1] == looks[1][0]
    shown = [(line.get_color(), line.get_marker()) for line in figure.legends[0].legend_handles]
    assert shown == [*looks[0], looks[1][1]] and len(set(shown)) == 3
    assert legend(figure) == ["exp3", "skipper", "Mine"]


def colours(figure):
    return dict(zip(legend(figure), (to_hex(line.get_color()) for line in figure.axes[0].lines), strict=True))


def test_every_line_has_its_own_colour_and_a_learner_keeps_it_in_each_figure():
    names = ["skipper", "exp3", *(f"Mine{number}" for number in range(12))]
    results = sweep([cell(learner=name) for name in names])
    own = colours(results.plot())
    assert len(set(own.values())) == len(names) and own["skipper"] == style.colour("skipper").lower()
    assert colours(results.plot(learners=names[-2:])).items() <= own.items()
    chosen = colours(results.plot(palette="colorblind", colours={"exp3": "#123456"}))  # it has only ten
    assert len(set(chosen.values())) == len(names)
    assert (chosen["skipper"], chosen["exp3"]) == ("#0173b2", "#123456")


def test_characters_that_the_fonts_lack_get_a_warning_whose_font_has_them(results, caplog):
    letter = "\u2357"  # a symbol of APL. Matplotlib ships a font that has it, so every machine has one.
    options = {"where": {"delays": "pareto"}, "labels": {"skipper": f"β{letter}"}}
    results.plot(**options)
    (message,) = caplog.messages
    assert letter in message and "β" not in message
    font = re.search('--font "(.*)"', message)[1]
    text = results.plot(**options, font=font).legends[0].get_texts()[0]
    assert len(caplog.messages) == 1 and font in text.get_fontfamily()
    assert font_manager.get_font(font_manager.findfont(font)).get_char_index(ord(letter))


def test_the_users_matplotlib_is_left_alone(results):
    with matplotlib.rc_context({"font.size": 30}):
        before = matplotlib.rcParams.copy(), pyplot.get_fignums()
        figure = results.plot(where={"delays": "pareto"}, bounds=["theorem", "sharp"])
        assert (matplotlib.rcParams.copy(), pyplot.get_fignums()) == before
    assert figure.axes[0].xaxis.label.get_fontsize() == 9


@pytest.mark.parametrize(
    ("regrets", "scale"), [([101, 102], "log"), ([-3, 0.5], "log"), ([0, 0], "log"), ([1e-9, 1e9], "auto")]
)
def test_axes_always_have_numbers(regrets, scale):
    cells = [cell(regret, delays_params={"d": d}) for d, regret in zip((101, 103), regrets, strict=True)]
    (axes,) = sweep(cells).plot("delays.d", xscale=scale, yscale=scale).axes
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        ticks = zip(axis.get_ticklabels(), axis.get_ticklocs(), strict=True)
        assert len({label.get_text() for label, place in ticks if low <= place <= high}) > 1


def test_a_band_is_paler_than_its_line_where_nothing_is_transparent(results, tmp_path):
    results.plot(learners="skipper", colours={"skipper": "#ff0000"}).savefig(tmp_path / "a.eps")
    colours = re.findall(r"(\S+) (\S+) (\S+) setrgbcolor", (tmp_path / "a.eps").read_text())
    assert {float(green) for red, green, blue in colours if float(red) == 1 and green == blue} == {0, 0.6}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"panels": "delay"}, ["'delay'", "'delays'"]),
        ({"colors": {}}, ["'colors'", "'colours'"]),
        ({"x": "delay.d"}, ["'delay.d'", "'delays.d'"]),
        ({"where": {"delays.d": 5}}, ["delays.d=5", "10, 100"]),
        ({"learners": ["exp3"]}, ["exp3", "skipper, Mine"]),
        ({"bounds": "theorm"}, ["theorm", "rate", "theorem"]),
        ({"colours": {"skipper": "blew"}}, ["'blew'"]),
        ({"colours": "blew"}, ["'blew'", "'colorblind'"]),
        ({"labels": {"skipper": "Twin", "Mine": "Twin"}}, ["label"]),
        ({"labels": {"skipper": r"$\nonsense$"}}, [r"$\nonsense$"]),
        ({"x": "delays.d", "panels": "delays.d"}, ["delays.d"]),
        ({"where": "delays.d=10"}, ["where", "mapping"]),
        ({"labels": ["A", "B"]}, ["labels", "mapping"]),
        ({"colours": ["red", "blue"]}, ["colours", "mapping"]),
        ({"font": "DejaVu San"}, ["font", "DejaVu Sans"]),
        ({"bounds": True}, ["bounds"]),
        ({"width": "wide"}, ["width", "column", "page"]),
    ],
)
def test_an_error_names_the_mistake(results, options, named):
    with pytest.raises(lagbandit.InputError) as error:
        results.plot(**options)
    assert [name for name in named if name not in str(error.value)] == []
