"""The results of every learner, world and delay in conf/, against the digests in digests.json.

Stored cells are reused by id, so a changed result needs a new revision. If a test here fails, raise the
learner's `results_revision`, or the global REVISION if the change is wider. Then add the digest that the
failure shows to digests.json, under the new revision. Never change the digest of an old revision.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit
from support.internals import REVISION, class_of

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "docs" / "examples"
DIGESTS = json.loads(Path(__file__).with_name("digests.json").read_text())
OPTIONS = [
    f"{group}={file.stem}"
    for group in ("learner", "losses", "delays")
    for file in sorted((ROOT / "conf" / group).glob("*.yaml"))
]
TRACES = (
    "seed",
    "t",
    "regret",
    "realised_regret",
    "best_arm_probability",
    "skipped",
    "outstanding",
    "restarts",
)
FACTS = (
    *(
        "total_delay",
        "max_delay",
        "stability_span",
        "squared_loss",
        "rate",
        "oracle_rate",
        "oracle_threshold",
    ),
    *("best_loss", "uniform_regret", "least_regret", "worst_regret", "theorem", "sharp"),
)

CONVERSIONS = {"losses": "conversions", "losses.window": 40, "delays": "geometric", "delays.d": 20}
STOCHASTIC = {"losses": "iid", "losses.gap": 0.9, "delays": "geometric", "delays.d": 20}
# What an option needs beyond the usual game.
NEEDS = {
    **{f"learner={name}": CONVERSIONS for name in ("conversion_klucb", "conversion_ucb", "patient")},
    "learner=conversion_thompson": CONVERSIONS | {"learner.wait": 30},
    **{f"learner={name}": STOCHASTIC for name in ("elimination", "odaaf", "opse", "qpm_d", "thompson")},
    "learner=anonymous": {"learner.regulariser": ["exp3", "tsallis"], "delays.d": 1},
    **{f"learner={name}": {"delays.d": 3} for name in ("dexp3", "fixed_delay_exp3")},
    "learner=exp4": {"losses": "policies"},
    "learner=fixed_share": {"switches": 3},
    "learner=histogram": {"losses": "arya_yang"},
    "losses=arya_yang": {"learner": "histogram"},
    "losses=changing_conversions": {"learner": "conversion_ucb"},
    "losses=conversions": {"learner": "conversion_ucb"},
    "losses=file": {"losses.path": "losses.npy", "losses.extend": ["cycle", "resample"]},
    "losses=log": {
        "learner": "patient",
        "losses.path": str(EXAMPLES / "plays.csv"),
        "losses.arm": "offer",
        "losses.action": "shown_at",
        "losses.feedback": "bought_at",
        "delays": "none",
    },
    "delays=by_loss": {"delays.high": [7]},
    "delays=file": {"delays.path": "delays.npy", "delays.extend": ["cycle", "resample"]},
    "delays=log": {
        "delays.path": str(EXAMPLES / "log.csv"),
        "delays.action": "shown_at",
        "delays.feedback": "converted_at",
    },
    "delays=table": {"delays.path": "table.npy"},
}


def grid_of(option):
    group, name = option.split("=")
    usual = {"learner": "exp3", "losses": "bernoulli", "delays": "geometric", "horizon": 3000}
    return {"name": f"{group}_{name}", **usual, group: name, **NEEDS.get(option, {})}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One sweep, with a grid for each option."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("digests"))
        np.save("losses.npy", np.arange(3500).reshape(700, 5) * 37 % 101 / 100)
        np.save("delays.npy", np.arange(900) ** 2 % 23)
        np.save("table.npy", np.arange(30_000).reshape(3000, 10) ** 2 % 23)
        Path("study.yaml").write_text(json.dumps({"grids": [grid_of(option) for option in OPTIONS]}))
        yield lagbandit.run(study="study.yaml", seeds=2, cluster="inline", out="out")


def digest(results, option):
    """Of the grid's cells, in any order. Facts are rounded, because they may use the system's logarithm."""
    cells = results.summary.filter(pl.col("grids").str.split(", ").list.contains(grid_of(option)["name"]))
    assert set(cells["status"]) == {"done"}, cells["error"].to_list()
    digests = []
    for cell in cells.iter_rows(named=True):
        traces = results.traces.filter(cell=cell["cell"]).sort("seed", "t").collect()
        facts = [None if cell[name] is None else f"{cell[name]:.9g}" for name in FACTS]
        numbers = traces.select(pl.col(TRACES).cast(pl.Float64)).to_numpy()
        digests.append(hashlib.sha256(numbers.tobytes() + repr(facts).encode()).hexdigest())
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()[:16]


@pytest.mark.parametrize("option", OPTIONS)
def test_a_changed_result_has_a_new_revision(results, option):
    revision = f"{REVISION}.{class_of(grid_of(option)['learner']).results_revision}"
    assert {revision: digest(results, option)}.items() <= DIGESTS.get(option, {}).items()


@pytest.mark.slow
def test_only_the_revised_learner_is_played_again(tmp_path, monkeypatch):
    def ids():
        results = lagbandit.run(
            learner=["exp3", "skipper"], horizon=100, seeds=2, cluster="inline", out=tmp_path
        )
        return dict(results.summary.select("learner", "cell").iter_rows())

    before = ids()
    monkeypatch.setattr(class_of("exp3"), "results_revision", 2)
    after = ids()
    assert after["exp3"] != before["exp3"]
    assert after["skipper"] == before["skipper"]
