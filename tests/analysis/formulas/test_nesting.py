"""A formula costs in proportion to its length, however deeply its functions are nested."""

import math
import shutil

import polars as pl
import pytest

from support.internals import expression
from support.sweep_tools import ROOT


@pytest.mark.parametrize("form", ["kl({},.5)", "kl(.5,{})", "min({},1)", "quantile({})", "S({})", "sqrt({})"])
def test_no_function_copies_its_argument(form):
    def size(depth):
        formula = "K"
        for _ in range(depth):
            formula = form.format(formula)
        return len(expression(formula).meta.serialize())

    assert size(4) < 2.2 * size(2)


@pytest.mark.slow
def test_a_report_on_the_deepest_formulas(command):
    shutil.copytree(ROOT / "tests/fixtures/format-2-own-delays", "out")
    p = 0.1
    for _ in range(50):
        p = p * math.log(p / 0.3) + (1 - p) * math.log((1 - p) / 0.7)
    bounds = [f"deep=T+{'kl(' * 50}.1{',.3)' * 50}", f"T+{'sqrt(1/' * 55}T{')' * 55}", f"T+{'1^' * 200}1"]
    assert command("report out", *(f"--bound={bound}" for bound in bounds)).status == 0
    assert pl.read_parquet("out/verdicts.parquet").filter(bound="deep")["value"][0] == pytest.approx(2000 + p)
