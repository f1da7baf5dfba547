"""A study's slide and its corrections."""

import polars as pl
import pytest
import yaml

import lagbandit
from support.staged_sweeps import cell, report, shown, sweep, table

SLIDE = {
    "title": "Ours <b>wins</b>",
    "grids": "main",
    "labels": {"skipper": "Ours"},
    "figure": {"x": "horizon", "bounds": "rate"},
    "table": {"where": {"horizon": 400}, "bounds": ["rate", "mine=T/2"]},
}
STUDY = {
    "learner": ["skipper", "exp3"],
    "arms": 2,
    "seeds": 4,
    "grids": [{"name": "main", "horizon": [100, 400]}, {"name": "other", "horizon": 400, "delays.d": 1}],
    "slide": SLIDE,
    "corrections": ["The talk's <i>bound</i> lacks a 2."],
}


@pytest.mark.slow
def test_a_study_ends_in_its_slide_and_the_report_opens_with_it(command, write, tmp_path):
    write("mine.yaml", yaml.safe_dump(STUDY))
    ran = command("run study=mine.yaml cluster=inline out=out")
    ending = ran.out.partition(SLIDE["title"])[2]
    assert ran.status == 0 and "regret / mine" in ending
    assert ending.splitlines()[-1] == "Figure: out/figures/slide.png"
    page = (tmp_path / "out/report.html").read_text()
    assert page.index('class="answer') < page.index('id="slide"') < page.index("lacks a 2")
    assert page.index("compare only its slope") < page.index("<figure")
    assert "<b>wins" not in page and "<i>bound" not in page

    entries = pl.read_csv(tmp_path / "out/tables/slide.csv").filter(bound="mine")
    means = lagbandit.load("out").summary.filter(grids="main", horizon=400)["regret_mean"]
    assert entries["row"].to_list() == ["Ours", "exp3"]
    assert entries["ratio"].to_list() == pytest.approx((means / 200).to_list())

    (tmp_path / "mine.yaml").unlink()
    assert command("report out").out.endswith(ending)
    (tmp_path / "out/figures/slide.png").write_text("mine")
    assert command("report out").out.endswith("slide.lagbandit.png\n")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"slide": "figure"}, "key: value"),
        ({"slide": {"tabel": {}}}, "'table'"),
        ({"slide": {"grids": "mian"}}, "'main'"),
        ({"slide": {"figure": {"panel": "delays"}}}, "'panels'"),
        ({"slide": {"figure": {"x": "horizn"}}}, "'horizon'"),
        ({"slide": {"table": {"ratios": "some"}}}, "ratios"),
        ({"slide": {"table": {"bounds": "oracle_rat"}}}, "'oracle_rate'"),
        ({"slide": {"figure": {"y": "regrt"}}}, "'regret'"),
        ({"slide": {"table": {"y": "ratoi"}}}, "'ratio'"),
        ({"slide": {"figure": {"xscale": "lg"}}}, "'log'"),
        ({"slide": {"figure": {"width": "huge"}}}, "width"),
        ({"corrections": [{"Slide 3": "is wrong"}]}, "colon"),
    ],
)
def test_a_mistake_is_refused_before_the_run(command, write, tmp_path, change, named):
    write("mine.yaml", yaml.safe_dump(STUDY | change))
    ran = command("run study=mine.yaml cluster=inline out=out")
    assert ran.status == 2 and named in " ".join(ran.err.split())
    assert not (tmp_path / "out").exists()


def test_the_terminal_says_what_a_slide_lacks():
    cells = [cell(horizon=400), cell(horizon=100, seeds=3)]
    ending = shown(sweep(cells, slide=SLIDE | {"grids": ["main", "absent"]})).partition(SLIDE["title"])[2]
    assert "regret / rate" in ending and "1 of its 2 cells" in ending and "absent" in ending
    assert "no table" in shown(sweep(cells[1:], slide=SLIDE))


@pytest.mark.parametrize("learners", ["skiper", ["skiper", "skipper"]])
def test_a_value_that_no_cell_has_is_named(learners):
    said = shown(sweep([cell(horizon=400)], slide=SLIDE | {"where": {"learner": learners}}))
    assert "learner=skiper. They have: skipper." in " ".join(said.split())


@pytest.mark.slow
def test_the_slides_files_carry_its_note_and_typeset_its_labels(caplog):
    labels = {"rate": r"$\sqrt{KT}$", "skipper": "$a<b|c$ <i>", "mine": "√((K+1) T)", "skiper": "Ours"}
    slide = SLIDE | {"labels": labels, "note": "No ranking & no <b>winner."}
    files = report(sweep([cell(50, horizon=400)], slide=slide))
    markdown, tex, page = (files[n].decode() for n in ("tables/slide.md", "tables/slide.tex", "report.html"))
    assert r"$\sqrt{KT}$" in markdown and r"$a\lt{}b\vert{}c$ \<i\>" in markdown and "No ranking" in markdown
    assert r"$\sqrt{\mbox{(K+1) T}}$" in tex and r"\raggedright No ranking \&" in tex
    assert r"<title>\sqrt{KT}</title>" in page and r"$\sqrt" not in page and "<b|c" not in page
    assert caplog.text.count("A label is not used") == 1 and "skiper" in caplog.text


@pytest.mark.parametrize("slide", [SLIDE | {"grids": "absent"}, {"of_a_later_release": 1}])
def test_a_slide_with_no_cells_or_that_cannot_be_read_is_left_out(slide):
    assert shown(sweep([cell()], slide=slide)) == shown(sweep([cell()]))


@pytest.mark.slow
def test_a_figure_that_cannot_be_drawn_does_not_stop_the_report_and_bad_news_comes_first():
    files = report(sweep([cell(horizon=400, noise=0)], slide=SLIDE | {"figure": {"y": "ratio"}}))
    assert "figures/slide.png" not in files and b"no figure" in files["report.html"]
    assert files["report.html"].index(b"is violated") < files["report.html"].index(b'id="slide"')
    assert table(files, "slide")["value"].to_list() == [100, 200]
