"""Tables as a paper takes them. LAGBANDIT_TEST_LATEX=1 makes a missing pdflatex a failure."""

import pytest

from support.latex import needs_latex_and, output, overfull
from support.staged_sweeps import cell, sweep

pytestmark = needs_latex_and("pdftotext")


@pytest.fixture(scope="module")
def crowded():
    names = ["zimmert_seldin_skipping", "[W]*_&%#^~<>|\\ $x$ β", "M" * 70]
    delays = [("fixed", {"d": d}) for d in (1, 10, 100, 1000, 10000)] + [("WWWWWWWWWWWWWWWWWWWWWWWW", {})]
    return sweep(
        cell(10.0**size * sign, learner=name, delays=family, delays_params=params, horizon=2**20)
        for sign, name in zip((1, 2, -3), names, strict=True)
        for size, (family, params) in enumerate(delays)
    )


@pytest.mark.parametrize(
    ("width", "rows", "columns"), [(5.5, "learner", "delays"), (3.3, "delays", "learner")]
)
def test_a_crowded_table_fits_its_width_and_loses_nothing(crowded, tmp_path, width, rows, columns):
    table = crowded.table(rows, columns, labels={"zimmert_seldin_skipping": r"Ours & co, $\eta = 1/2$, $5"})
    floating = table.to_latex(width, "With 50% of d_max & $T^2$, Δ ≈ √T.", "regret")
    assert not overfull(table.to_latex(width) + floating, tmp_path, width)
    text = output("pdftotext", "paper.pdf", "-", folder=tmp_path)
    assert text.count("±") == 2 * 18 + 1  # the caption has one
    assert "With 50% of d" in text
    assert "$x$" in text and "1/2$" not in text
    assert overfull(table.to_latex(3 * width), tmp_path, width)


def test_an_ordinary_table_wraps_and_does_not_need_to_shrink(tmp_path):
    results = sweep(
        cell(1000.0 + d, learner=name, delays_params={"d": d})
        for name in ("zimmert_seldin_skipping", "skipper_doubling")
        for d in range(9)
    )
    unshrunk = r"\renewcommand{\resizebox}[3]{#3}"
    assert not overfull(unshrunk + results.table().to_latex(3.3), tmp_path, 3.3)
