"""From overrides and studies to cells."""

import re

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from lagbandit import InputError
from support.internals import Sources, cells, plan_table
from support.requests import request_of


def plan(line, *more, **options):
    return plan_table(cells.plan(request_of([*line.split(), *more], default_study="paper", **options)))


def ids(line, *more, **options):
    return set(plan(line, *more, **options)["cell"])


def test_the_defaults():
    row = plan("learner=skipper").row(0, named=True)
    assert [row[key] for key in ("losses", "delays", "delays_params", "arms", "horizon", "seeds_wanted")] == [
        *("gap", "fixed", '{"d": 100}', 10, 100_000, 64)
    ]


def test_with_no_axis_the_study_is_paper():
    assert ids("out=x cluster=inline") == ids("study=paper")


@pytest.mark.parametrize("study", Sources().names("study"))
def test_every_study_plans(study):
    assert len(ids(f"study={study}")) >= 5


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("learner=skipper,skipper_doubling delays.d=0,10,100 horizon=1e4,1e5", 12),
        ("learner=exp3,skipper learner.beta=10,20", 3),
        ("learner=glob(zimmert*) delays.d=range(0,10,2)", 10),
        ("learner.beta=range(0.1,0.4,0.1)", 3),
        ("learner.beta=20,20.0,2e1 horizon=1000,1e3", 1),
        ("losses=gap,bernoulli instances=3 seed=0,1", 8),
        ("horizon=[100,200] +learner.beta=3", 2),
    ],
)
def test_sweeps(line, cells):
    assert len(ids(line)) == cells


def test_an_id_is_content_alone():
    assert ids("learner.beta=range(0.1,0.4,0.1)") == ids("learner.beta=0.3,0.2,0.1 seeds=5 out=x")
    assert ids("learner=skipper") == ids("delays.d=1e2 losses.gap=0.5 learner.scale=1")
    changes = ["horizon=5", "arms=3", "seed=1", "audit=true", "checkpoints=9", "losses.gap=0.4", "delays.d=1"]
    assert (
        len(set().union(*(ids("learner=skipper", change) for change in changes), ids("learner=skipper"))) == 8
    )


@given(st.lists(st.integers(0, 5), min_size=1, max_size=4))
def test_equal_cells_are_merged(delays):
    assert len(ids("delays.d=" + ",".join(map(str, delays)))) == len(set(delays))


def test_interpolations_are_resolved_for_each_cell():
    assert ids("learner.beta=${delays.d} delays.d=${arms} arms=3,4") == ids(
        "learner.beta=3 delays.d=3 arms=3"
    ) | ids("learner.beta=4 delays.d=4 arms=4")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learner=skiper", "'skipper'"),
        ("horizn=5", "'horizon'"),
        ("learner.betta=5", "'learner.beta'"),
        ("learner=exp3 learner.beta=5", "learner=exp3 .*learner.beta"),
        ("study=papr", "'paper'"),
        ("study=paper grids=nothing", "grid 'nothing'"),
        ("arms=1", "arms .*2"),
        ("horizon=10.5", "horizon .*10.5"),
        ("horizon=1e15", "horizon .*limit"),
        ("arms=2 seeds=1e9", "seeds .*limit"),
        ("delays.d=range(0,1000000000)", "delays.d .*limit"),
        ("delays.d=range(0,10000) learner.beta=range(1,10000)", "cells .*limit"),
        ("horizon=1e9 delays.d=4e8 learner=exp3", "GB .*pending"),
        ("delays.d=range(5,0)", r"delays.d=range\(5,0\)"),
        ("delays.d=interval(0,5)", "worst-case.*delays.d"),
        ("delays.d=-1", "delays.d .*-1"),
        ("delays.d=1.5", "delays.d .*1.5"),
        ("losses.gap=2", "losses.gap .*2"),
        ("losses=switching losses.phase=0", "losses.phase .*0"),
        ("learner.eta=nan", "learner.eta .*nan"),
        ("learner=delayed_exp3 learner.cap=spam", "'span'"),
        ("learner.beta=${nowhere}", "nowhere"),
        ("losses=file", "losses.path"),
        ("losses=file losses.path=missing.csv", "missing.csv"),
        ("arms=2 out=a,b", r"\bout\b"),
        ("arms=2 cluster.cpu=2", "'cpus'"),
        ("arms=2 precision=0", "precision .*0"),
        ("arms=2 --bound sqrt(KT)", r"K\*T"),
        ("arms=2 --bound theorem=T", "'theorem'"),
        ("arms=2 --config-dir nowhere", "--config-dir .*nowhere"),
        ("arms=(", r"arms=\("),
        ("paper", "key=value"),
    ],
)
def test_bad_input_is_refused_before_any_work(command, tmp_path, line, message):
    result = command(f"run {line}")
    assert result.status == 2
    assert re.search(message, result.err)
    assert not list(tmp_path.iterdir())


STUDY = """\
title: Mine
horizon: 1000
grids:
  - name: open
    learner: [exp3, skipper]
    learner.beta: [2, 3]
    delays.d: range(0,2)
  - name: control
    learner: exp3
    claims: {small: sqrt(T)}
    expect: violated
"""


def test_an_override_replaces_an_axis_and_spares_negative_controls(write):
    folder = [str(write("conf/study/mine.yaml", STUDY).parents[1])]
    assert plan("study=mine", config_dirs=folder).height == 7
    cells = plan("study=mine delays=none horizon=50 seeds=3", config_dirs=folder)
    assert cells.select("delays", "horizon", "seeds_wanted").rows() == [("none", 50, 3)] * 3 + [
        ("fixed", 1000, 64)
    ]
    assert plan("study=mine grids=control", config_dirs=folder)["claims"][0][0]["expect"] == "violated"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + STUDY,
        STUDY.replace("\n", "\r\n"),
        "# A comment\n---\n" + STUDY.replace("\n", "  \n\n"),
        STUDY.replace("learner", "Learner").replace("exp3", "Exp3").replace("horizon:", "HORIZON :"),
        STUDY.replace("[exp3, skipper]", "exp3, skipper").replace("1000", "1e3").replace("beta", "Beta"),
    ],
)
def test_a_study_as_people_save_it(write, saved):
    clean = plan(f"study={write('clean.yaml', STUDY)}")
    path = write("conf/study/saved.yaml", saved)
    assert plan(f"study={write('SAVED.YML', saved)}").equals(clean)
    assert plan("study=saved", config_dirs=[str(path.parents[1])]).equals(clean)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (STUDY.replace("  - name: open", "\t- name: open"), "line 4"),
        (STUDY.replace("[2, 3]", "2,5"), "learner.beta .*2,5.*0.5"),
        (STUDY.replace("learner.beta", "learner.gamma"), "learner.gamma"),
        (STUDY.replace("title", "titel"), "'title'"),
        (STUDY.replace("control", "open"), "'open'"),
        (STUDY.replace("    claims: {small: sqrt(T)}\n", ""), "`claims`"),
        (STUDY.replace("sqrt(T)", "sqrt(X)"), "'X'"),
        (STUDY.replace("title: Mine", "learner.gamma: 1"), "learner.gamma"),
        ("", "`grids`"),
        (STUDY.encode("utf-16"), "mine.yaml.*utf-8"),
    ],
)
def test_a_study_that_cannot_be_read_says_why(write, saved, message):
    with pytest.raises(InputError, match=message):
        plan(f"study={write('mine.yaml', saved)}")


def test_a_users_file_cannot_silently_lose_to_a_built_in_one(write):
    with pytest.raises(InputError, match=r"study/quick\.yaml"):
        plan("study=quick", config_dirs=[str(write("conf/study/quick.yaml", STUDY).parents[1])])


def test_files_set_the_sizes_and_are_known_by_their_numbers(write, tmp_path):
    losses, delays = (
        write("a.csv", "x,y,z\n" + "0,1,0.5\n" * 7),
        write("délais (1).csv", "delay\n" + "2\n" * 9),
    )
    both = f"losses=file losses.path={losses} delays=file"
    assert plan(both, f"delays.path={delays}").select("arms", "horizon").row(0) == (3, 7)
    assert plan("delays=file", f"delays.path={delays}").select("arms", "horizon").row(0) == (10, 9)
    assert plan(f"study=threshold losses=file losses.path={losses} losses.columns=[x,z]")["arms"][0] == 2

    np.save(tmp_path / "same.npy", np.tile([0, 1, 0.5], (7, 1)))
    before = ids(f"losses=file losses.path={losses}")
    assert ids(f"losses=file losses.path={tmp_path / 'same.npy'}") == before
    write("a.csv", "x,y,z\n" + "0,1,0.4\n" * 7)
    assert ids(f"losses=file losses.path={losses}") != before
    for more, message in {
        "horizon=8": "extend=cycle",
        "arms=2": "losses.path .*3",
        "losses.extend=loop": "cycle",
    }.items():
        with pytest.raises(InputError, match=message):
            plan(f"losses=file losses.path={losses} {more}")


def test_cfg_job_prints_the_configuration(command):
    config = yaml.safe_load(command("run learner=exp3 delays.d=1,2 -m --cfg job").out)
    assert (config["learner"]["eta"], config["delays"]["d"], config["seeds"]) == (None, [1, 2], 64)


def test_list_shows_every_option_and_its_parameters(command):
    listed = command("list")
    assert listed.status == 0
    for text in (
        "study=paper",
        "learner=skipper",
        "learner.beta=null",
        "losses.phase=512",
        "delays.path=???",
    ):
        assert text in listed.out
