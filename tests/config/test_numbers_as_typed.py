"""Overrides and studies mean what they say."""

import json
from datetime import date

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

import lagbandit
from support.internals import Sources, class_of, from_overrides, override, plan
from support.requests import request_of

SMALL = "learner=uniform arms=2 seeds=2 cluster=inline"


def config(command, line):
    shown = command(f"run {line} --cfg job")
    assert shown.status == 0, shown.err
    return yaml.safe_load(shown.out)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("sort(range(7,0,-3))", [1, 4, 7]),
        ("sort(sweep=range(1,9,3),reverse=true)", [7, 4, 1]),
        ("int(sort(range(7.0,0,-3)))", [1, 4, 7]),
        ("sort(range(1,0.2,-0.3))", [0.4, 0.7, 1.0]),
    ],
)
def test_sorting_a_range_keeps_its_values(command, typed, values):
    assert config(command, f"delays=geometric delays.d={typed}")["delays"]["d"] == values


@pytest.mark.parametrize("study", ["study=conf/study/mine.yaml", "study=mine --config-dir conf"])
def test_yaml_numbers_are_decimal(command, write, study):
    write("conf/study/mine.yaml", "grids: [{delays.d: [010, 020, 08, 1_000]}]")
    assert config(command, study)["grids"][0]["delays"]["d"] == [10, 20, 8, 1000]
    for clock in ("1:30", "1:30.5"):
        write("conf/study/mine.yaml", f"grids:\n- delays.d: {clock}")
        refused = command(f"run {study}")
        assert refused.status == 2
        assert clock in refused.err


def test_so_are_those_of_an_option_and_of_a_file_that_it_includes(command, write):
    write("conf/delays/base.yaml", "_target_: lagbandit.worlds.delay_generators.fixed\nd: 010")
    write("conf/delays/mine.yaml", "defaults: [base, _self_]")
    assert config(command, "delays=mine --config-dir conf")["delays"]["d"] == 10


@pytest.mark.parametrize(
    ("typed", "rounds"),
    [
        ("checkpoints=[100,200,300]", [100, 200, 300, 320]),
        ("checkpoints=[3e2,100,100,5000]", [100, 300, 320]),
        ("checkpoints=[7]", [7, 320]),
        ("checkpoints=range(0,320,100)", [100, 200, 300, 320]),
        ("checkpoints=linear", list(range(5, 321, 5))),
        ("study=listed.yaml", [10, 20, 320]),
    ],
)
def test_listed_checkpoints_are_those_rounds(command, unreported, write, typed, rounds):
    run = command if len(rounds) == 2 else unreported  # the fewest points are the hardest to draw
    write("listed.yaml", "grids: [{checkpoints: [10, 20]}]")
    assert run(f"run {SMALL} horizon=320 out=out {typed}").status == 0
    traces = lagbandit.load("out").traces.filter(seed=0).collect()
    assert traces["t"].to_list() == rounds
    assert traces["regret"].to_list() == [t / 4 for t in rounds]


def test_a_count_of_checkpoints_is_not_a_list_and_is_not_swept(command):
    lines = ("checkpoints=9", "checkpoints=[9]", "checkpoints=[8]")
    assert len({plan(request_of(["learner=uniform", line]))[0].cell.id for line in lines}) == 3
    refused = command("run learner=uniform checkpoints=8,16")
    assert refused.status == 2 and "checkpoints" in refused.err


def test_ids_do_not_depend_on_where_built_in_code_lies(tmp_path):
    """Stored cells are found by id, so the id below may change only with REVISION."""
    (tmp_path / "learner").mkdir()
    (tmp_path / "learner/mine.yaml").write_text(f"_target_: {class_of('exp3').__module__}.Exp3")
    ids = {plan(request_of([f"learner={name}"], [tmp_path]))[0].cell.id for name in ("exp3", "mine")}
    assert ids == {"5102c7428bc291d2"}
    assert "lagbandit." not in request_of([]).builder.options("learner", {})[0].identity


@pytest.mark.parametrize(
    ("typed", "folder"),
    [
        ("${oc.env:SCRATCH}/x", "far/x"),
        ("${oc.env:UNSET,near}/x", "near/x"),
        ("res/${now:%Y}", f"res/{date.today().year}"),
        ("res/${learner}_${delays.d}_${horizon}", "res/uniform_100_200"),
    ],
)
def test_interpolations_in_out(command, tmp_path, monkeypatch, typed, folder):
    monkeypatch.setenv("SCRATCH", str(tmp_path / "far"))
    assert command(f"run {SMALL} horizon=2e2 out={typed}").status == 0
    assert json.loads((tmp_path / folder / "format.json").read_text())


@pytest.mark.parametrize("typed", ["${oc.env:UNSET}", "${nowhere}", "${horizon} horizon=5,6", "${open"])
def test_an_out_that_cannot_be_resolved_is_refused(command, tmp_path, typed):
    assert command(f"run {SMALL} out=res/{typed}").status == 2
    assert not list(tmp_path.iterdir())


def test_a_config_yaml_is_not_ignored(command, write):
    write("conf/config.yaml", "horizon: 5")
    refused = command(f"run {SMALL} --config-dir conf")
    assert refused.status == 2
    assert "conf/config.yaml" in refused.err


def test_a_path_with_a_comma_is_not_a_sweep(command, write):
    write("a, b.csv", "delay\n1\n2\n")
    assert from_overrides(["delays.path=a, b.csv"], Sources()) == {"delays.path": ["a, b.csv"]}


VALUES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("a1.,'\\\" ()=é[")


@given(VALUES | st.lists(VALUES, max_size=3))
def test_a_printed_override_reads_back(value):
    (parsed,) = OverridesParser.create().parse_overrides([override("key", [value])])
    assert repr(parsed.value()) == repr(value)
