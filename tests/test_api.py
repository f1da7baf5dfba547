"""The Python interface does what the commands do, and takes a program's own objects."""

import doctest
import logging
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lagbandit
from lagbandit import InputError
from lagbandit.compiled import Learner, Table
from support.internals import api, suite
from support.unreported_runs import run_keys

SMALL = {"arms": 2, "horizon": 50, "seeds": 2, "cluster": "inline", "out": "out"}
LOSSES = np.random.default_rng(0).random((40, 3))
pytestmark = pytest.mark.usefixtures("command")


def regrets(**keys):
    return run_keys(**SMALL | keys).summary["regret_mean"].to_list()


def cell(source, scope):
    """Runs code as a notebook does, in a module that has no file."""
    exec(source, scope.update(__name__="__main__") or scope)
    return scope


STUBBORN = """
import functools
ARM = 0
@functools.cache
def choose(): return ARM
class Mine:
    def act(self, t): return choose() if "a" in {"a", "b", "c"} else 1
    def learn(self, t, feedback): pass
"""


@pytest.mark.slow
def test_run_is_the_command_and_records_one_that_reproduces_it(command):
    results = lagbandit.run(
        learner=["exp3", "skipper"],
        delays=("fixed", "pareto"),
        params={"delays.d": np.array([1, 5]), "learner.beta": "range(2,4)"},
        bound={"mine": "T/2"},
        checkpoints=[10, 20],
        **SMALL,
    )
    assert results.summary.height == 12
    assert results.verdicts.equals(lagbandit.load("out").verdicts)
    assert "12 reused" in command("", *results.analysis.stored.about.command).err
    assert results.verdicts.equals(lagbandit.load("out").verdicts)


def test_redefining_a_class_or_what_it_uses_reruns_its_cells():
    scope = cell(STUBBORN, {})
    first = lagbandit.run(learner=scope["Mine"], **SMALL)
    assert first.summary.select("learner", "regret_mean").rows() == [("Mine", 0)]
    assert first.analysis.stored.about.command == []
    scope["ARM"] = 1
    assert regrets(learner=scope["Mine"]) == [25]
    both = lagbandit.load(SMALL["out"], everything=True).table().frame
    assert both.select("row", "mean").rows() == [("Mine version=2", 25), ("Mine version=1", 0)]
    assert regrets(learner=cell(STUBBORN.replace("return ARM", "return 1 - ARM"), {})["Mine"]) == [25]
    moved = run_keys(learner=cell("\n\n# A comment\n" + STUBBORN, {})["Mine"], **SMALL)
    assert moved.summary["cell"].equals(first.summary["cell"])
    scope["ARM"] = 0  # the original is as it was
    assert scope["Mine"]().act(1) == 0


@pytest.mark.slow
def test_a_class_has_one_id_in_every_session():
    code = f"{STUBBORN}\nfrom lagbandit.plugins import snapshot\nprint(snapshot.take('Mine', Mine).digest)"
    digests = {
        subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed}) for seed in "123"
    }
    assert len(digests) == 1


@pytest.mark.slow
def test_a_compiled_class_sees_a_changed_global():
    source = """
class Mine(Learner):
    def __init__(self, arms): self.weights = Table(arms, 0.0)
    def act(self, t):
        self.weights[ARM] = 1.0
        return self.weights, 1.0
    def learn(self, t, feedback): pass
"""
    scope = cell(source, {"Learner": Learner, "Table": Table})
    for scope["ARM"] in (0, 1):
        assert regrets(learner=scope["Mine"]) == [25 * scope["ARM"]]


def test_a_class_from_a_file_runs_as_it_was_passed(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write("passed.py", STUBBORN)
    import passed

    write("passed.py", STUBBORN.replace("ARM = 0", "ARM = 1"))
    assert regrets(learner=[passed.Mine, "passed.Mine"]) == [0, 25]
    assert sys.modules.pop("passed") is passed


def test_a_helper_imported_in_a_method_is_part_of_the_id(write):
    scope = cell(STUBBORN.replace("return ARM", "from lazily import ARM; return ARM"), {})
    for arm in (0, 1):
        write("lazily.py", f"ARM = {arm}")
        assert regrets(learner=scope["Mine"]) == [25 * arm]


def test_functions_as_losses_and_delays():
    def gap(horizon, level=0.2):
        return np.tile([0, level], (horizon, 1))

    losses, delays = [gap, partial(gap, level=0.4)], lambda horizon: np.full(horizon, 3)
    summary = lagbandit.run(learner="uniform", losses=losses, delays=delays, **SMALL).summary
    assert summary.select("losses", "delays", "max_delay").rows() == [
        ("gap_2", "lambda", 3),
        ("gap_3", "lambda", 3),
    ]
    assert summary["regret_mean"].to_list() == pytest.approx([5, 10])


def test_arrays_and_data_frames_of_the_same_numbers_are_one_cell():
    delays = np.r_[np.inf, np.arange(39) % 4]
    kinds = [np.asarray, pd.DataFrame, pl.DataFrame, pl.LazyFrame]
    given = {"losses": [kind(LOSSES) for kind in kinds], "delays": [kind(delays) for kind in kinds]}
    results = lagbandit.run(learner="exp3", **given, cluster="inline")
    assert results.summary.height == 1
    expected = lagbandit.simulate("exp3", LOSSES, delays)["regret"].mean()
    assert results.summary.select("arms", "horizon", "regret_mean").row(0) == (3, 40, pytest.approx(expected))
    assert results.summary["losses.path"].item().startswith("temporary-")  # and no folder that is gone


def test_a_delay_that_is_missing_from_data_never_arrives_and_a_computed_nan_is_an_error():
    never = np.r_[np.inf, np.arange(39) % 4]
    missing = np.where(np.isinf(never), np.nan, never)
    expected = lagbandit.simulate("exp3", LOSSES, never, seeds=2)
    for delays in (missing, np.ma.masked_equal(np.nan_to_num(missing, nan=7), 7)):
        assert lagbandit.simulate("exp3", LOSSES, delays, seeds=2).equals(expected)
    given = [missing, lambda horizon: missing]
    summary = run_keys(learner="exp3", losses=LOSSES, delays=given, seeds=2, cluster="inline").summary
    assert summary["regret_mean"].to_list() == [pytest.approx(expected["regret"].mean()), None]


def test_messages_about_an_array_show_no_temporary_path(caplog):
    with caplog.at_level(logging.INFO, "lagbandit"), pytest.raises(InputError, match="row 1") as refused:
        lagbandit.run(losses=LOSSES + 1, cluster="inline")
    assert "arm_0" in caplog.text
    assert ".parquet" not in caplog.text + str(refused.value)


@pytest.mark.slow
def test_arrays_from_two_calls_have_two_names():
    for losses in (LOSSES, LOSSES / 2):
        run_keys(learner="exp3", losses=losses, seeds=2, cluster="inline", out="out")
    assert lagbandit.load("out", everything=True).table().frame["column"].n_unique() == 2


@pytest.mark.slow
def test_delays_by_arm():
    delays = np.tile([0, 5, np.inf], (40, 1))
    results = run_keys(learner="exp3", losses=LOSSES, delays=delays, seeds=2, cluster="inline")
    expected = lagbandit.simulate("exp3", LOSSES, delays, seeds=2)["regret"].mean()
    assert results.summary["regret_mean"].to_list() == [pytest.approx(expected)]


def test_a_data_frame_takes_the_options_of_a_file():
    rewards = pd.DataFrame({"a": [10, 10, 10], "b": [0, 0, 0], "c": [5, 5, 5]}, index=[7, 8, 9])
    log = pl.DataFrame({"sent": [0, 1, 2], "back": [2.5, None, 2]})
    params = {"losses.kind": "reward", "losses.rescale": True, "losses.columns": ["a", "b"]}
    params |= {"delays.action": "sent", "delays.feedback": "back"}
    summary = run_keys(learner="uniform", losses=rewards, delays=log, params=params, cluster="inline").summary
    assert summary.select("arms", "total_delay", "regret_mean").row(0) == (2, 3, 1.5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"horizn": 5}, "'horizon'"),
        ({"delays": [1, 2, 3]}, "numpy.array"),
        ({"losses": np.zeros(5)}, "T x K"),
        ({"losses": np.full((5, 2), 2.0)}, "row 1"),
        ({"losses": np.ma.masked_equal([[0, 1], [1, 0.5]], 0.5)}, "row 2"),
        ({"learner": object()}, "learner.*object"),
        ({"learner": dict}, "learner=builtins.dict"),
        ({"learner": []}, "^learner "),
        ({"params": {"delays.d": object()}}, "delays.d"),
        ({"seeds": 2, "params": {"seeds": 3}}, "seeds.*params"),
        ({"delays": lambda horizon, lock=threading.Lock(): 0}, "lambda.*lock"),  # noqa: B008
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        lagbandit.run(cluster="inline", **keys)
    assert not list(tmp_path.iterdir())


def test_simulate_takes_one_delay_and_gives_curves():
    finals = lagbandit.simulate("exp3", LOSSES, np.full(40, 3), seeds=2)
    assert finals.equals(lagbandit.simulate("exp3", pd.DataFrame(LOSSES), 3, seeds=2))
    curves = lagbandit.simulate("exp3", LOSSES, 3, seeds=2, curves=[10, 20])
    assert curves["t"].to_list() == [10, 20, 40] * 2
    assert curves.filter(t=40).select(finals.columns).equals(finals)
    shorter = lagbandit.simulate("uniform", LOSSES[:10], 0, seeds=1)["regret"][0]
    assert lagbandit.simulate("uniform", LOSSES, 0, seeds=1, curves=40)["regret"][9] == pytest.approx(shorter)
    assert lagbandit.simulate("exp3", LOSSES, 3, seeds=1, curves=True).height == 32


@pytest.mark.slow
def test_profile_takes_an_array():
    profile = lagbandit.profile(delays=np.array([2, 1, 0, 0]), learner="skipper", simulation=False)
    assert profile.total_delay == 3


@pytest.mark.slow
def test_check_takes_classes(monkeypatch):
    monkeypatch.setattr(suite, "CHECKS", {"seeds": suite.CHECKS["seeds"]})
    checked = lagbandit.check(cell(STUBBORN, {})["Mine"], like="uniform")
    assert "like" in checked.failures["check"]


@pytest.mark.slow
def test_worst_case_takes_a_class():
    pinned = {"losses": "gap", "params": {"losses.gap": 0.5}, "trials": 8}
    mine = cell(STUBBORN.replace("ARM = 0", "ARM = 1"), {})["Mine"]
    findings = lagbandit.worst_case(learner=mine, bound="sqrt(T)", **pinned, **SMALL)
    assert findings.found
    assert findings.results.summary["learner"].to_list() == ["Mine"]


def test_results_show_as_a_table_in_which_names_stay_text():
    shown = lagbandit.run(learner="uniform", bound={"<b>": "1"}, **SMALL)._repr_html_()
    assert all(text in shown for text in ("uniform", "12.5", "&lt;b&gt;", "violated"))


NOTEBOOK = [
    """
import numpy as np, lagbandit
ARM = 0
class Mine:
    def act(self, t): return ARM
    def learn(self, t, feedback): pass
def batches(horizon): return -np.arange(horizon) % 5
def sweep(**where): return lagbandit.run(learner=Mine, delays=batches, arms=2, horizon=50, seeds=2,
    bound={"<b>": "T"}, **where).summary["regret_mean"][0]
assert sweep(cluster="inline") == 0
""",
    """
class Mine(Mine):
    def act(self, t): return 1 - ARM
assert sweep(cluster="local", params={"cluster.cpus": 1}) == 25
lagbandit.load("results/run")
""",
]


@pytest.mark.slow
def test_a_notebooks_classes_run_on_ray_and_display(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in NOTEBOOK])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(tmp_path)}}).execute()
    *before, shown = notebook.cells[-1].outputs
    assert before[0].output_type == "display_data"  # the progress bar
    assert all(output.get("name") != "stderr" for output in before)
    assert all(text in shown.data["text/html"] for text in ("Mine", "batches", "&lt;b&gt;", "vacuous"))


def test_the_examples_in_docstrings():
    failed, tried = doctest.testmod(api)
    assert (failed, tried) == (0, 2)
