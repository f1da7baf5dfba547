"""Bounds, ratios and other columns of the traces, in `results.table` and `results.plot`."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import lagbandit
from lagbandit import InputError
from support import made_up_sweeps as made_up
from support.internals import analyse
from support.latex import needs_latex_and, output, overfull
from support.staged_sweeps import cell, claim, shown, sweep


@pytest.fixture(scope="module")
def results():
    """`rate` is 500 on every cell. Skipper's theorem is 100 d, and Exp3 has one only when d is 10."""
    none = {"theorem": None, "theorem_reason": "It assumes little delay."}
    return sweep(
        [
            *(cell(10 * d, delays_params={"d": d}, theorem=100.0 * d) for d in (10, 20)),
            cell(400, learner="exp3", delays_params={"d": 10}, theorem=800.0),
            cell(600, learner="exp3", delays_params={"d": 20}, **none),
        ]
    )


def grid(table):
    """Returns the Markdown's rows, by their names, with the numbers before any ±."""
    heading, _, *lines = table.to_markdown().partition("\n\n")[0].splitlines()
    rows = [
        [part.partition("±")[0].strip(" *") for part in line.split("|")[1:-1]] for line in [heading, *lines]
    ]
    return {name: entries for name, *entries in rows}


def test_a_shared_bound_appears_once_and_a_theorem_for_each_learner(results):
    table = results.table(bounds=["rate", "theorem"])
    rows = grid(table)
    assert rows["rate"] == ["500", "500"]
    assert (rows["skipper: theorem"], rows["exp3: theorem"]) == (["1,000", "2,000"], ["800", "n/a"])
    assert [float(each) for each in rows["exp3: regret / rate"]] == [0.8, 1.2]
    assert rows["exp3: regret / theorem"][1] == "n/a" and "It assumes little delay" in table.note
    assert len(rows) == 1 + 2 + (1 + 2) + (2 + 2)
    valued = table.frame.drop_nulls("value")
    assert valued.height == 7
    assert valued["ratio_error"].to_list() == pytest.approx((valued["error"] / valued["value"]).to_list())


def test_bounds_stand_beside_the_learners_or_the_only_column(results):
    turned = grid(results.table("delays", "learner", bounds="rate", ratios=False))
    assert turned[""] == ["skipper", "exp3", "rate"] and turned["fixed d=20"][2] == "500"
    single = grid(results.table(where={"delays.d": 10}, bounds="mine=2*d", y="ratio"))
    assert single[""] == ["mine", "regret / mine"] and float(single["exp3"][1]) == 20


def test_a_bound_that_differs_between_runs_is_paired_with_their_regrets():
    """Each run of the first cell has exactly half of its own bound, so the ratio has no error."""
    own = np.linspace(500, 1500, 64)
    cells = [
        made_up.cell(regrets, {"theorem": own}, learner=name)
        for name, regrets in (("with", own / 2), ("against", own[::-1] / 2))
    ]
    frame = analyse(made_up.sweep(*cells)).table(bounds="theorem").frame
    error = own.std(ddof=1) / 8
    assert frame["value"].to_list() == pytest.approx([1000, 1000])
    assert frame["value_error"].to_list() == pytest.approx([error, error])
    assert frame["ratio"].to_list() == pytest.approx([0.5, 0.5])
    assert frame["ratio_error"].to_list() == pytest.approx([0, error / 1000])


def test_over_instances_a_ratio_is_of_the_two_means_and_needs_every_value():
    pairs = [(100, 1000.0), (900, 3000.0)]
    cells = [
        cell(regret, instance=i, theorem=bound, sharp=i or None) for i, (regret, bound) in enumerate(pairs)
    ]
    theorem, sharp = sweep(cells).table(bounds=["theorem", "sharp"]).frame.iter_rows(named=True)
    assert (theorem["value"], theorem["value_error"]) == pytest.approx((2000, 1000))
    assert (theorem["ratio"], theorem["ratio_error"]) == pytest.approx((0.25, 150 / 2000))
    assert sharp["value"] is sharp["ratio"] is None


def test_a_bound_with_a_probability_divides_that_quantile():
    likely = [made_up.claim("4000", probability=0.9)]
    results = analyse(made_up.sweep(made_up.cell(np.arange(1.0, 1001), claims=likely)))
    table, verdict = results.table(bounds="mine"), results.verdicts.filter(bound="mine")
    columns = ["ratio", "ratio_low", "ratio_high"]
    assert table.frame.select(columns).row(0) == pytest.approx(verdict.select(columns).row(0))
    assert table.frame["ratio"].item() == pytest.approx(2 * 900 / 4000)  # of realised regret, which is double
    assert str(table).count("‡") == 3 and "0.9" in table.note


def test_a_tiny_ratio_keeps_its_digits():
    assert float(grid(sweep([cell()]).table(bounds="T^4"))["skipper"][2]) == 5e-14


def test_entries_with_no_ratio_say_so():
    failed = cell(learner="broken", seeds=0, error="It broke.")
    results = sweep([cell(claims=[claim("T")]), cell(learner="exp3"), failed])
    rows = grid(results.table(bounds=["mine", "K-10"]))
    assert rows["exp3"][1:] == ["n/a", "n/a", "0", "n/a"]
    assert rows["broken"] == ["failed", "", "failed", "", "failed"]


@needs_latex_and("pdftotext")
def test_a_bounds_name_stays_text_and_the_latex_fits(results, tmp_path):
    name = r"=<b>$x$ 50% \a_b"
    table = results.table("delays", "learner", bounds=[f"{name} = T^0.5*K", "theorem", "sqrt((K*T+D)*ln(K))"])
    assert "<b>$x$" not in table._repr_html_() + table.to_markdown()
    assert f"'{name}" in table.to_csv()
    assert not overfull(table.to_latex(3.3, "Ratios ‡"), tmp_path, 3.3)
    assert "$x$" in output("pdftotext", "paper.pdf", "-", folder=tmp_path)


def heights(axes):
    return [pytest.approx(list(line.get_ydata())) for line in axes.lines]


def test_each_bound_gets_a_panel_of_ratios_without_the_cells_that_lack_it(results):
    figure = results.plot("delays.d", y="ratio", bounds=["rate", "theorem"])
    assert [axes.get_title() for axes in figure.axes] == ["rate", "theorem"]
    assert heights(figure.axes[0]) == [[0.2, 0.4], [0.8, 1.2], [1, 1]]
    assert heights(figure.axes[1]) == [[0.1, 0.1], [0.5], [1, 1]]
    band = figure.axes[0].collections[1].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(results.summary["regret_high"][3] / 500)


def recording(results):
    """Adds a column that is d t / T in Skipper's cells, and null in the others."""
    stored = results.analysis.stored
    d = pl.col("cell").replace_strict(stored.cells["cell"][:2], [10.0, 20.0], default=None)
    recorded = (d * pl.col("t") / pl.col("horizon")).alias("record.mine")
    return analyse(replace(stored, traces=stored.traces.with_columns(recorded)))


def test_a_recorded_column_is_shown_for_the_cells_that_have_it(results, caplog):
    results = recording(results)
    table = results.table(y="record.mine")
    assert table.frame.select("row", "mean", "bold").rows() == [
        ("skipper", 10, False),
        ("skipper", 20, False),
    ]
    assert "exp3" in caplog.text
    (axes,) = results.plot("delays.d", y="record.mine").axes
    assert heights(axes) == [[10, 20]] and axes.get_ylabel() == "mine"
    (axes,) = results.plot(y="record.mine", where={"delays.d": 20}).axes
    assert heights(axes) == [[0.2, 2, 20]]


@pytest.mark.parametrize(
    ("show", "options", "named"),
    [
        ("table", {"y": "record.mine", "learners": "exp3"}, "record.mine"),
        ("table", {"y": "record.mien"}, "'record.mine'"),
        ("table", {"y": "record.mine", "bounds": "rate"}, "Bounds"),
        ("table", {"y": "ratio"}, "--bound"),
        ("table", {"y": "ratio", "bounds": "rate", "ratios": False}, "no ratios"),
        ("table", {"bounds": "rat"}, "oracle_rate"),
        ("plot", {"y": "ratio", "bounds": "rate"}, "horizon"),
        ("plot", {"x": "delays.d", "y": "ratio", "bounds": "K-11"}, "not positive"),
    ],
)
def test_an_error_names_the_mistake(results, show, options, named):
    with pytest.raises(InputError, match=named):
        getattr(recording(results), show)(**options)


@pytest.mark.slow
def test_the_commands_agree_with_the_verdicts_and_the_traces(command, unreported, tmp_path):
    unreported("run learner=skipper losses=iid delays=geometric delays.d=1,4 horizon=4000 seeds=8 out=out")
    results = lagbandit.load("out")
    printed = pl.read_csv(command("table out --bound rate --bound sqrt(K*T) --format csv").out.encode())
    rate = printed.filter(bound="rate")
    assert rate["ratio"].to_list() == pytest.approx(results.verdicts.filter(bound="rate")["ratio"].to_list())
    assert rate["value_error"].min() > 0  # each seed draws its own delays
    assert printed.filter(bound="sqrt(K*T)")["value"].to_list() == [200, 200]
    skipped = pl.read_csv(command("table out --y skipped --format csv").out.encode())["mean"]
    assert skipped.mean() == pytest.approx(results.traces.filter(t=4000).collect()["skipped"].mean())
    assert command("plot out --x delays.d --y ratio --bound oracle_rate -o ratio.svg").status == 0
    assert "regret / oracle_rate" in (tmp_path / "ratio.svg").read_text()


@pytest.mark.slow
def test_a_figure_and_a_table_both_give_a_bound_uncut():
    delays = {"delays": "by_arm", "delays.laws": [["geometric:10", "geometric:50", "geometric:200"]]}
    results = lagbandit.run(
        learner="dada_exp3", arms=3, horizon=[200, 400], seeds=16, cluster="inline", **delays
    )
    values = results.table(columns="horizon", bounds="3*oracle_rate").frame["value"]
    assert (values > results.summary["worst_regret"]).all()
    for x, ends in [("horizon", values), ("t", values[:1])]:
        lines = results.plot(x=x, bounds="3*oracle_rate").axes[0].lines
        assert any(list(line.get_ydata()) == pytest.approx(ends.to_list()) for line in lines)


@pytest.mark.parametrize(
    ("bound", "label", "divisor"),
    [
        ("T-700", None, "(T-700)"),
        ("2*sqrt(T)", None, "(2*sqrt(T))"),
        ("sqrt((K+1)*T)", None, "sqrt((K+1)*T)"),
        ("rate", "$K+T$", "($K+T$)"),
        ("rate", r"$\sqrt{K+T}$", r"$\sqrt{K+T}$"),
        ("rate", "Lai-Robbins", "Lai-Robbins"),
    ],
)
def test_a_ratio_has_parentheses_where_it_needs_them(results, bound, label, divisor):
    assert f"regret / {divisor}" in repr(results.table(bounds=bound, labels={bound: label} if label else {}))


def test_a_figures_ratio_has_them_too(results):
    assert results.plot(x="delays.d", y="ratio", bounds="T-7").axes[0].get_ylabel() == "regret / (T-7)"


def test_a_small_error_does_not_read_as_zero():
    assert "± 0.0000" not in repr(sweep([cell(0.1065, noise=1e-3)]).table())


def test_a_sweep_of_switches_names_its_comparators():
    results = sweep([cell(switches=0), *(cell(switches=count, measure="best_sequence") for count in (1, 4))])
    assert "best sequence of arms" in results.plot(x="switches").axes[0].get_ylabel().replace("\n", " ")
    said = " ".join(shown(results).split())
    assert "best arm on gap with switches=0;" in said and "on gap with switches=1,4." in said


def test_a_parameter_called_switches_goes_by_its_full_name():
    results = sweep([cell(switches=0, losses_params={"switches": count}) for count in (1, 3)])
    assert "losses.switches=3" in repr(results.table())
    for mistake in ({"x": "switches"}, {"where": {"switches": 3}}):
        with pytest.raises(InputError, match=r"Write losses\.switches"):
            results.plot(**mistake)
