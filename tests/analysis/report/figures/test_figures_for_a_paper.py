"""Figures and tables as a paper takes them. LAGBANDIT_TEST_LATEX=1 makes a missing pdflatex a failure."""

import re
from pathlib import Path

import pytest

from support.latex import needs_latex_and, output, overfull
from support.staged_sweeps import cell, sweep

EXAMPLE = Path(__file__).parents[4] / "docs/examples/figure.ipynb"

pytestmark = needs_latex_and("pdffonts")


def assert_real_fonts(name, folder):
    fonts = output("pdffonts", name, folder=folder).splitlines()[2:]
    assert fonts and all(re.search(r"TrueType +\S+ +yes", font) for font in fonts)


@pytest.fixture(scope="module")
def crowded():
    names = ["zimmert_seldin_skipping", "[W]*_&%#^~<>|\\ $x$ β", "M" * 70]
    delays = [("fixed", {"d": d}) for d in (1, 10, 100, 1000, 10000)] + [("WWWWWWWWWWWWWWWWWWWWWWWW", {})]
    return sweep(
        cell(10.0**size * sign, learner=name, delays=family, delays_params=params, horizon=2**20)
        for sign, name in zip((1, 2, -3), names, strict=True)
        for size, (family, params) in enumerate(delays)
    )


def test_a_figure_has_its_width_and_real_text(crowded, tmp_path):
    crowded.plot(where={"delays.d": 10}, labels={"t": "my rounds"}, width="column").savefig(
        tmp_path / "a.pdf"
    )
    assert_real_fonts("a.pdf", tmp_path)
    assert "my rounds" in output("pdftotext", "a.pdf", "-", folder=tmp_path)
    assert re.search(r"Page size: +252 x", output("pdfinfo", "a.pdf", folder=tmp_path))


@pytest.mark.slow
def test_the_example_notebook_gives_a_papers_figure_and_table(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(EXAMPLE, 4)
    (code,) = (each for each in notebook.cells if each.cell_type == "code")
    assert len(code.source.splitlines()) <= 10
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(tmp_path)}}).execute()
    *_, figure, table = code.outputs
    assert "image/png" in figure.data and "<b>" in table.data["text/html"]

    assert_real_fonts("regret.pdf", tmp_path)
    drawn = output("pdftotext", "regret.pdf", "-", folder=tmp_path)
    assert all(label in drawn for label in ("Ours", "Skipper", "Fixed", "Geometric", "Pareto", "A few long"))
    assert not overfull(r"\noindent\includegraphics{regret}\par\input{regret.tex}", tmp_path)
    assert (tmp_path / "regret.tex").read_text().count(r"$\pm$") == 16
