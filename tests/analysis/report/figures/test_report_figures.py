"""The report's figures: who draws them, when, and in which colours."""

import subprocess
import sys
from pathlib import Path

import pytest
import seaborn as sns

import lagbandit
from support.internals import View, for_report, main, style
from support.staged_sweeps import cell, sweep

# Prints a line when a drawing library is imported, among the lines that `report` prints.
REPORT_WITH_IMPORTS = """
import sys
from lagbandit.cli import main

def hook(event, arguments):
    if event == "import" and arguments[0] in ("matplotlib", "seaborn"):
        print("IMPORT", arguments[0])

sys.addaudithook(hook)
main(["report", sys.argv[1]])
"""


@pytest.mark.filterwarnings("error")
def test_seaborn_draws_the_curves_from_the_computed_means(monkeypatch):
    lineplot, estimators, drawn = sns.lineplot, set(), []

    def recording(*data, ax, **options):
        earlier = len(ax.lines)
        lineplot(*data, ax=ax, **options)
        estimators.add(options["estimator"])
        drawn.extend(list(line.get_ydata()) for line in ax.lines[earlier:])

    monkeypatch.setattr(sns, "lineplot", recording)
    for_report.over_time(View(sweep([cell(500), cell(200, learner="exp3")])))
    for curve in ([50, 158.11, 500], [20, 63.25, 200], [1000]):  # two regrets, and their theorem
        assert pytest.approx(curve, rel=1e-3) in drawn
    assert estimators == {None}


def test_listed_learners_have_distinct_colours_and_the_others_share_the_whole_palette():
    colours = [*style.LEARNER_COLOURS.values(), *style.PALETTE]
    assert len(set(colours)) == len(colours)
    assert {style.colour(f"learner_{number}") for number in range(100)} == set(style.PALETTE)


def test_a_figure_with_boxes_says_so_on_the_page_and_in_the_log(caplog):
    (picture,) = for_report.over_time(View(sweep([cell(learner="跳过")])))
    (message,) = caplog.messages
    assert all("跳过" in text and "--font" in text for text in (message, picture.caption))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    sweep = "learner=exp3,uniform delays.d=1,20 arms=2 horizon=400 seeds=8 checkpoints=linear cluster=inline"
    assert main(["run", *sweep.split(), f"out={out}"]) == 0
    return str(out)


def test_curves_are_the_same_to_the_bit_each_time(folder):
    figures = [lagbandit.load(folder).plot(learners="exp3", where={"delays.d": 1}) for _ in range(4)]
    bands = {figure.axes[0].collections[0].get_paths()[0].vertices.tobytes() for figure in figures}
    assert len(bands) == 1


def test_a_palette_colours_the_lines_that_have_no_colour_of_their_own(folder, tmp_path):
    figure, colours = tmp_path / "a.svg", ["--palette", "colorblind", "--colour", "uniform", "#123456"]
    assert main(["plot", folder, *colours, "--font", "DejaVu Serif", "--out", str(figure)]) == 0
    assert "#0173b2" in figure.read_text() and "#123456" in figure.read_text()


def test_a_current_report_is_never_drawn_again(folder):
    page = Path(folder, "report.html")
    drawn = page.stat().st_mtime_ns
    for _ in range(8):
        assert main(["report", folder]) == 0
    assert page.stat().st_mtime_ns == drawn


@pytest.mark.slow
def test_the_verdicts_are_printed_before_any_drawing_library_is_imported(folder):
    Path(folder, "report.html").unlink()  # or it would be current, and not be drawn
    done = subprocess.run([sys.executable, "-c", REPORT_WITH_IMPORTS, folder], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    before, _, after = done.stdout.partition("IMPORT")
    assert "uniform" in before and "uniform" not in after
    assert after.index("seaborn") < after.index("report.html")
