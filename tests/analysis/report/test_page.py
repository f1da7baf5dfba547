import io
import itertools
import re
from dataclasses import replace
from html import unescape

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from support.internals import (
    CELLS_SHOWN,
    View,
    analyse,
    answer,
    bounds,
    for_report,
    overview,
    style,
    tails,
)
from support.staged_sweeps import cell, claim, report, shown, sweep, table


def figures(files):
    return {match[1] for name in files if (match := re.fullmatch(r"figures/(.*?)(_\d+)?\.png", name))}


def has_colour(png, colour):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")) / 255
    return bool((np.abs(pixels - to_rgb(colour)).max(axis=-1) < 0.005).any())


@pytest.fixture(scope="module")
def full():
    order = claim("sqrt(K*T)", "own_order", "order")
    cells = [
        cell(
            rank * horizon**0.5 / scale,
            learner=learner,
            grids=[learner],
            horizon=horizon,
            learner_params={"scale": scale},
            claims=[order],
            **fields,
        )
        for learner, rank, fields in [
            ("skipper", 6, {}),
            ("mine", 4, {"theorem": None, "theorem_reason": "None."}),
        ]
        for horizon, scale in itertools.product([10**4, 10**5, 10**6], [1, 2])
    ]
    return report(sweep(cells, study="mine", title="A title", config={"delays.d": list(range(5000))}))


def test_figures_follow_from_what_the_sweep_varies(full):
    assert figures(full) == {
        *["answer", "against_horizon", "against_learner_scale", "leaderboard", "paired", "over_time"],
        *["tightness_theorem", "tightness_sharp", "terms", "oracle", "tails"],
    }


def test_every_figure_and_table_comes_in_each_format(full):
    for name in full:
        stem = name.rpartition(".")[0]
        if name.startswith("figures/"):
            assert full[f"{stem}.pdf"].startswith(b"%PDF")
            assert b"/Type3" not in full[f"{stem}.pdf"]
            picture = Image.open(io.BytesIO(full[f"{stem}.png"]))
            assert picture.width / picture.info["dpi"][0] == pytest.approx(style.COLUMN, rel=0.1)
        elif name.startswith("tables/"):
            assert {f"{stem}.csv", f"{stem}.md", f"{stem}.tex"} <= full.keys()


def test_the_page_refers_to_nothing_outside_itself(full):
    html = full["report.html"].decode()
    assert html.count("<img") == sum(name.endswith(".png") for name in full)
    assert all(target.startswith(("data:", "#")) for target in re.findall(r'(?:src|href)="([^"]*)"', html))
    assert "4,949" in html  # values of delays.d that the config leaves out


def test_a_learner_keeps_its_colour(full):
    for name in ["against_learner_scale_1", "leaderboard_1", "paired_1", "tails"]:
        assert has_colour(full[f"figures/{name}.png"], style.colour("skipper"))
        assert has_colour(full[f"figures/{name}.png"], style.colour("mine"))
        assert not has_colour(full[f"figures/{name}.png"], style.colour("delayed_exp3"))


def test_the_settings_table_has_a_row_for_each_grid(full):
    columns = ["grid", "knows", "order_formula", "growth_verdict", "theorem_verdict", "why_no_theorem"]
    assert table(full, "settings").select(columns).rows() == [
        ("skipper", "T, D", "sqrt(K*T)", "tracks", "unrefuted", None),
        ("mine", "T, D", "sqrt(K*T)", "tracks", "not applicable", "None."),
    ]
    assert table(full, "settings")["theorem_ratio"][0] == pytest.approx(0.6)


def test_the_leaderboard_ranks_by_regret(full):
    ranks = table(full, "leaderboard").select("learner", "theory_mean_rank", "best_wins")
    assert ranks.rows() == [("mine", 1.0, 3), ("skipper", 2.0, 0)]
    assert set(table(full, "standings")["best_variant"]) == {"mine scale=2", "skipper scale=2"}


def tones(results):
    return [each.tone for each in answer.of(View(results))]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ([cell(seeds=1, seeds_wanted=1)], "warn"),
        ([cell(seeds=0), cell(seeds=0, arms=3)], "warn"),
        ([cell(seeds=0, error="It broke."), cell(-40, seeds=5, arms=3)], "bad"),
        ([cell(0, horizon=1, theorem=None, sharp=None, oracle_curve=None)], "quiet"),
    ],
    ids=["one seed", "nothing finished", "failed and negative", "no bound"],
)
def test_any_sweep_gets_a_report_that_starts_with_its_answer(cells, first):
    results = sweep(cells, study="mine", ledger=[{"claim": "A", "checks": {"check": "bound", "of": "sharp"}}])
    html, text = unescape(report(results)["report.html"].decode()), " ".join(shown(results).split())
    statements = answer.of(View(results))
    assert statements[0].tone == first and text.startswith(statements[0].text)
    assert all(each.text in html and each.text in text for each in statements)


@pytest.mark.slow
def test_a_large_sweep_is_cut_down_but_keeps_its_worst_outcome():
    cells = [
        cell(4500 if d == 2345 else 500, seeds=8, seeds_wanted=8, delays_params={"d": d}) for d in range(4000)
    ]
    results = sweep(cells)
    files, text = report(results), shown(results)
    html = files["report.html"].decode()
    listed = html[html.index('id="table-cells"') :]
    assert listed.count("<tr data-cell=") == CELLS_SHOWN and re.search(
        r"<strong>[^<]*2,000[^<]*4,000", listed
    )
    assert re.search(r"<figcaption>[^<]*\b120\b", html)  # the number of values that are drawn
    assert len(html) < 4_000_000
    assert table(files, "cells").height == 4000
    assert "d=2345" in table(files, "cells")["problem_label"][0]
    assert re.search(r"d=(\d+)", text)[1] == "2345"
    assert len(text.splitlines()) < 40


def test_drawing_is_repeatable_whatever_the_users_settings():
    view = View(sweep([cell(learner_params={"beta": beta}) for beta in (2, 20)]))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        first = for_report.against_parameters(view)
        assert matplotlib.rcParams["font.size"] == 30
    assert [picture.name for picture in first] == ["against_learner_beta_1"]
    assert first == for_report.against_parameters(view)


def test_a_group_of_cells_counts_its_verdicts_and_takes_the_worst():
    cells = [cell(500, horizon=10**4), cell(4000, horizon=10**5), cell(500, horizon=10**6), cell(arms=3)]
    (row,) = bounds.guarantee(View(sweep(cells)), "theorem").frame.iter_rows(named=True)
    assert (row["cells"], row["verdict"], row["verdict_cells"]) == (4, "violated", "1 violated, 3 unrefuted")
    assert row["ratio"] == pytest.approx(0.4 * 10**0.5)


def test_the_terminal_puts_each_ratio_beside_the_verdict():
    results = sweep([cell(600)])
    (row,) = overview.table(View(results), 8).rows
    assert [entry.text for entry in row] == ["skipper", "600.0 ± 0.9", "unrefuted (0.60)"]
    assert "600.0 ± 0.9 unrefuted (0.60)" in " ".join(shown(results).split())


@pytest.mark.parametrize(
    ("regret", "outcome", "is_bad"),
    [(800, "violated as expected", False), (50, "control not violated", True)],
)
def test_a_negative_control_is_read_as_one(regret, outcome, is_bad):
    results = sweep([cell(regret, claims=[claim("sqrt(T)", expect="violated")])])
    assert bounds.claims(View(results)).frame["verdict"].item() == outcome
    assert outcome in " ".join(shown(results).split())
    assert bounds.violations(View(results)).frame.is_empty()
    assert tones(results).count("bad") == is_bad


def test_a_mean_that_rests_on_a_few_seeds_is_flagged():
    stored = sweep([cell(), cell(arms=3)]).analysis.stored
    lucky = pl.when(pl.col("seed") > 0, cell="c000001").then(1.0).otherwise("regret")
    results = analyse(replace(stored, traces=stored.traces.with_columns(regret=lucky)))
    assert tails(View(results)).frame["few_seeds"].to_list() == [True, False]
    assert "warn" in tones(results) and "warn" not in tones(analyse(stored))
