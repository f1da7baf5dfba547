"""Users' names stay text in every output, and numbers and formulas are written faithfully."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.internals import View, formatting, formula_svg, scales
from support.staged_sweeps import cell, claim, shown, sweep

quick = settings(max_examples=200, deadline=None, derandomize=True)


def test_the_terminal_reads_no_markup_and_fits_its_width():
    name = "[red]x[/blue] :smile: \x1b[2J"
    cells = [
        cell(2000, learner=name, claims=[claim("T/100", name)], losses="l" * 300),
        cell(seeds=0, error="[/oops] " + "long " * 400, arms=3),
    ]
    text = shown(sweep(cells, ledger=[{"claim": name, "checks": {"check": "bound", "of": "theorem"}}]))
    assert "[red]x[/blue] :smile:" in text
    assert "[/oops]" in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_labels_tell_cells_apart_and_leave_out_the_rest():
    cells = [
        cell(learner_params={"cap": cap, "scale": 1.0, "eta": eta}, delays="file", delays_params=delays)
        for cap, eta, delays in [
            ("span", None, {"path": "/home/me/a/waits.csv", "column": "x"}),
            ("span", 0.5, {"path": "b/waits.csv", "column": "x"}),
            ("none", None, {"path": "/home/me/other.csv", "column": "x"}),
        ]
    ]
    assert View(sweep(cells)).cells.select("learner_label", "problem_label").rows() == [
        ("skipper", "gap, file /home/me/a/waits.csv, K=10, T=10,000"),
        ("skipper eta=0.5", "gap, file b/waits.csv, K=10, T=10,000"),
        ("skipper cap=none", "gap, file other.csv, K=10, T=10,000"),
    ]


@quick
@given(st.floats(-1e15, 1e15))
def test_a_number_keeps_three_digits(value):
    assert float(formatting.number(value).replace(",", "")) == pytest.approx(value, rel=5.1e-3, abs=0)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.003, "0.003"),
        (1e-5, "10⁻⁵"),
        (1024, "1,024"),
        (4096, "4,096"),
        (-2500, "−2,500"),
        (3e6, "3×10⁶"),
    ],
)
def test_ticks(value, text):
    assert scales.tick(value) == text


@pytest.mark.parametrize(
    ("formula", "tex"),
    [
        ("sqrt((K*T + D)*ln(K))", r"\sqrt{(K\,T+D)\,\mathrm{ln}(K)}"),
        ("K/(T*D)", r"K/(T\,D)"),
        ("K/T*D", r"K/T\cdot D"),
        ("K-(T-D)", "K-(T-D)"),
        ("(K*T)^(3/4)", r"{(K\,T)}^{\mathrm{3}/\mathrm{4}}"),
        ("(-K)**T*2", r"{(-K)}^{T}\cdot \mathrm{2}"),
        ("d_max + delays.my_d", r"d_{\max}+\mathrm{delays.my\_d}"),
    ],
)
def test_a_formula_is_typeset_with_its_brackets(formula, tex):
    assert formula_svg.formula(formula) == formula_svg.typeset(tex, formula)
    assert formula_svg.formula(formula).startswith("<svg")


@pytest.mark.parametrize("text", [r"\nonsense{<b>}", "$", " ", "{" * 900])
def test_what_cannot_be_typeset_is_shown_as_text(text):
    for markup in (formula_svg.typeset(text), formula_svg.formula(text)):
        assert markup.startswith("<code>")
        assert markup.striptags() == text.strip()
