"""`lagbandit bundle`, through the real command. A referee follows the README in another folder."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import lagbandit
from support.internals import Folder
from support.sweep_tools import ROOT, assert_identical, moto
from support.unreported_runs import run_keys

SIZES = "horizon=64 checkpoints=2 seeds=4 cluster=inline out=out"
SMALL = f"run learner=exp3 arms=2 {SIZES}"
LOSSES = "a,b\n" + "0.1,0.9\n0.7,0.2\n" * 32
SECRET = "correct-horse-battery"
DELAYS = """
import os
from pathlib import Path

import polars as pl
from helper import repeated


def named(horizon, file="d.txt"):
    return repeated(Path(file).expanduser().read_text(), horizon)


def in_folder(horizon, folder):
    return repeated(Path(folder, "d.txt").read_text(), horizon)


def beside(horizon):
    return repeated(Path(__file__).with_name("beside.txt").read_text(), horizon)


def by_variable(horizon):
    assert os.environ["MY_TOKEN"]
    return repeated(Path(os.environ["MY_DATA"], "d.txt").read_text(), horizon)


def at_home(horizon):
    return repeated(Path("~/at_home.txt").expanduser().read_text(), horizon)


def by_number(horizon, user=1):
    return repeated(pl.read_csv(f"u{user}.csv").item(), horizon)


def by_horizon(horizon):
    return repeated(pl.read_csv(f"u{horizon}.csv").item(), horizon)


def unseen_at(horizon, file=""):
    return repeated(pl.read_csv(file or "../other/d.csv").item(), horizon)


def unseen_at_home(horizon):
    return repeated(pl.read_csv("~/other/d.csv").item(), horizon)


def unseen(horizon):
    return repeated(pl.read_csv("d.csv").item(), horizon)
"""


@pytest.fixture
def home(command, tmp_path, write, monkeypatch):
    """The author's home folder. They work in project/, which has a plug-in, and keep data in private/."""
    write("home/project/mine.py", DELAYS)
    write("home/project/helper.py", "def repeated(d, horizon):\n    return [int(d)] * horizon\n")
    for name, text in {"project/d.txt": "3", "private/d.txt": "5", "private/losses.csv": LOSSES}.items():
        write(f"home/{name}", text)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "home/project")
    return tmp_path / "home"


@pytest.fixture
def referee(command, unreported, home, tmp_path, monkeypatch):
    """Bundles out/, deletes all that the author has, and follows the README. Returns the bundle's files."""

    def reproduce(*flags):
        made, theirs = command("bundle out --out sent.zip", *flags), traces("out")
        assert made.status == 0, made.err
        with ZipFile("sent.zip") as archive:
            archive.extractall(tmp_path / "referee")
            files = {
                name: archive.read(name) for name in archive.namelist() if not name.endswith((".whl", "/"))
            }
        assert not any(str(tmp_path).encode() in data or b"private" in data for data in files.values())
        assert not any("private" in name for name in files)
        monkeypatch.chdir(tmp_path / "referee")
        shutil.rmtree(home)
        run, check = re.findall(r"^(?:\w+=\S+ )*lagbandit (.*)", files["README.md"].decode(), re.MULTILINE)
        for name, place in re.findall(r'(\w+)="\$PWD"/(\S+)', files["README.md"].decode()):
            monkeypatch.setenv(name, os.path.abspath(place))
        assert unreported(*shlex.split(run)).status in (0, 1)
        checked = command(check)
        assert checked.status == 0, checked.out + checked.err
        assert_identical(traces("results/reproduced"), theirs)
        return files

    return reproduce


def traces(out):
    """The traces of the latest sweep, with each cell named by its place in the plan."""
    stored = lagbandit.load(out).analysis.stored
    places = {cell: str(place) for place, cell in enumerate(stored.cells["cell"])}
    collected = stored.traces.collect()
    return collected.with_columns(collected["cell"].replace(places))


def refusal(command, *flags):
    refused = command("bundle out", *flags)
    assert refused.status == 2 and not os.path.exists("bundle.zip")
    return refused.err


@pytest.mark.slow
def test_a_study_with_its_yaml_plug_ins_and_files_from_anywhere(home, write, unreported, referee):
    write("home/private/conf/delays/late.yaml", "defaults: [base]\nfile: ~/private/d.txt\n")
    write("home/private/conf/delays/base.yaml", "_target_: mine.named\n")
    write("home/private/conf/delays/unused.yaml", "_target_: not.sent\n")
    write(
        "home/private/conf/study/mine.yaml",
        f"""
        learner: exp3
        claims: {{linear: T}}  # a comment
        grids:
          - {{losses: file, losses.path: {home}/private/losses.csv, delays: late}}
          - {{arms: 2, delays: mine.named}}
          - {{arms: 2, delays: mine.in_folder, delays.folder: ../private}}
        """,
    )
    line = f"run study=mine {SIZES} --bound 2*T --config-dir {home}/private/conf"
    assert unreported(line).status == 0
    files = referee()
    names = {Path(name).name for name in files}
    assert {"mine.py", "helper.py", "base.yaml", "losses.csv"} <= names and "unused.yaml" not in names
    assert b"2*T" in files["README.md"] and any(b"# a comment" in data for data in files.values())
    assert f"numpy=={np.__version__}".encode() in files["requirements.txt"].split()


@pytest.mark.slow
def test_variables_are_named_and_their_values_stay_out(home, unreported, referee, monkeypatch):
    for name, value in {"MY_TOKEN": SECRET, "MY_DATA": f"{home}/private", "MY_OUT": "out"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MY_LOSSES", f"{home}/private/losses.csv")
    keys = "losses=file losses.path=${oc.env:MY_LOSSES} delays=mine.by_variable out=${oc.env:MY_OUT}"
    assert unreported(f"{SMALL} {keys}").status == 0
    files = referee()
    assert json.loads(files["bundle.json"])["variables"] == ["MY_TOKEN"] and b"MY_TOKEN" in files["README.md"]
    assert SECRET not in str(files) and "losses.csv" not in str(files)


@pytest.mark.slow
def test_a_file_that_holds_a_variables_value_is_refused(home, command, unreported, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    monkeypatch.setenv("MY_DATA", ".")
    Path(".env").write_text(f"MY_TOKEN={SECRET}")
    unreported(f"{SMALL} delays=mine.by_variable")
    error = refusal(command, "--include", ".env")
    assert ".env" in error and "MY_TOKEN" in error and SECRET not in error


@pytest.mark.slow
def test_code_on_the_python_path_and_a_study_by_its_path(home, write, unreported, referee, monkeypatch):
    for name in ("mine.py", "helper.py"):
        shutil.move(name, home / "private")
    monkeypatch.syspath_prepend(home / "private")
    write("home/private/beside.txt", "7")
    write("home/at_home.txt", "8")
    write(
        "home/private/my study.yaml", "grids: [{learner: exp3, arms: 2, delays: [mine.beside, mine.at_home]}]"
    )
    assert unreported(f"run {SIZES}", f"study={home}/private/my study.yaml").status == 0
    assert {"mine.py", "helper.py", "beside.txt"} <= referee().keys()


@pytest.mark.slow
def test_a_later_version_of_a_plug_in_with_a_settled_check(home, unreported, referee):
    line = f"{SMALL} delays=mine.named --bound tight=T/12"
    unreported(line)
    Path("d.txt").write_text("4")
    unreported(line)
    (cell,) = lagbandit.load("out").summary["cell"]
    unreported(f"{line} settle={cell}/tight")
    (digest,) = json.loads(referee()["bundle.json"])["cells"].values()
    assert digest["seeds"] > 4 and cell not in lagbandit.load("results/reproduced").summary["cell"]


@pytest.mark.slow
def test_a_file_that_was_read_unseen_must_be_included(home, command, unreported, referee):
    Path("d.csv").write_text("d\n6\n")
    unreported(f"{SMALL} delays=mine.unseen")
    assert re.search("d.csv.*--include", refusal(command), re.DOTALL)
    Path("d.csv").write_text("d\n7\n")
    assert "another trace" in refusal(command, "--include", "d.csv")
    Path("d.csv").write_text("d\n6\n")
    assert "d.csv" in referee("--include", "d.csv")


@pytest.mark.slow
@pytest.mark.parametrize("default", [False, True])
def test_a_path_that_is_written_in_the_source_is_refused(home, command, unreported, default):
    path = f"{home}/private/d.txt" if default else f"{home}/project/d.txt"
    start = f"def late(horizon, file={path!r}):" if default else f"def late(horizon):\n    file = {path!r}"
    Path("fixed.py").write_text(f"{start}\n    return [int(open(file).read())] * horizon\n")
    unreported(f"{SMALL} delays=fixed.late")
    assert re.search("d.txt.*another machine", refusal(command))


@pytest.mark.parametrize(
    "line",
    [
        "import polars; polars.read_csv('{}/private/losses.csv')",
        "import sys; sys.path.append('{}/private')",
        "# from {}/private/gone.csv",
    ],
)
def test_a_path_of_this_machine_that_python_never_opens_is_refused(
    home, command, unreported, monkeypatch, line
):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    harmless = "#!/usr/bin/env python\n# https://example.org/tmp/a, /dev/null, /tmp, 1 /2\n"
    Path("fixed.py").write_text(f"{harmless}{line.format(home)}\ndef late(horizon): return [1] * horizon")
    unreported(f"{SMALL} delays=fixed.late")
    assert f"fixed.py, line 3, names {home}/private" in refusal(command)


def test_a_path_of_this_machine_in_a_grid_that_is_left_out_is_refused(home, command, unreported):
    other = f"{{name: b, losses: file, losses.path: {home}/private/losses.csv}}"
    Path("s.yaml").write_text(f"grids: [{{name: a, arms: 2}}, {other}]")
    unreported(f"run study=s.yaml grids=a learner=exp3 {SIZES}")
    assert f"s.yaml, line 1, names {home}/private/losses.csv" in refusal(command)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys", ["delays=mine.by_number delays.user=32,64", "delays=mine.by_horizon horizon=32,64"]
)
def test_a_file_for_each_number_must_be_included(home, command, unreported, keys):
    for number in (32, 64):
        Path(f"u{number}.csv").write_text("d\n6\n")
    unreported(f"{SMALL} {keys}")
    assert "u32.csv" in refusal(command, "--include", "u64.csv")
    assert "u64.csv" in refusal(command, "--include", "u32.csv")
    assert "2 of 2 cells" in command("bundle out --include u32.csv --include u64.csv").out


@pytest.mark.slow
def test_the_advice_on_an_unseen_file_elsewhere_works(home, command, unreported, referee):
    (home / "private/d.csv").write_text("d\n6\n")
    shutil.copytree(home / "private", home / "other")
    for name in ("unseen_at_home", "unseen_at"):
        unreported(f"{SMALL} delays=mine.{name}")
        assert "parameter of the plug-in in an override" in refusal(command)
    unreported(f"{SMALL} delays=mine.unseen_at delays.file=../private/d.csv")
    assert "external/1/d.csv" in referee()


@pytest.mark.slow
def test_hidden_files_are_added_only_by_name(home, write, command, unreported):
    for name in (
        "project/.env",
        "project/data/.env",
        "project/data/.git/config",
        "project/data/a",
        ".keys/d",
    ):
        write(f"home/{name}", "3")
    Path("data/link").symlink_to("../.env")
    for name, place in {".env": ".env", f"{home}/.keys/d": "external/1/d"}.items():
        unreported(f"{SMALL} delays=mine.named delays.file={name}")
        assert f"--include {name}" in refusal(command, "--include", ".")
        made = command(f"bundle out --out sent.zip --include data --include {name}")
        assert set(re.findall(r"Added: (\S+)", made.out)) == {"mine.py", "helper.py", "data/a", place}


@pytest.mark.slow
def test_the_wheel_has_all_our_files_and_only_those_of_the_users_that_are_needed(tmp_path):
    """If one of ours is missing, add it to bundling/package_files.txt."""
    listed = subprocess.check_output(["git", "ls-files", "analysis", "conf", "pipeline"], cwd=ROOT, text=True)
    ours = {name.removeprefix("pipeline/lagbandit/") for name in listed.split()} - {"analysis", "conf"}
    package = shutil.copytree(ROOT / "pipeline/lagbandit", tmp_path / "checkout/lagbandit")
    needed = {
        "conf/delays/mine.yaml": "_target_: lagbandit.worlds.mine.late",
        "worlds/mine.py": "from .my_delay import D\ndef late(horizon): return [D] * horizon",
        "worlds/my_delay.py": "D = 1",
    }
    others = ["conf/study/next.yaml", "conf/cluster/lab.yaml", "analysis/notes.txt", "learners/next.py"]
    for name, text in (needed | dict.fromkeys(others, "kind: attach")).items():
        (package / name).write_text(text)
    lines = [f"{SMALL} delays=mine".split(), ["bundle", "out"]]
    code = "from support import internals, unreported_runs\n"
    code += f"unreported_runs.run_line(*{lines[0]})\ninternals.cli.main({lines[1]})"
    env = os.environ | {"PYTHONPATH": f"{package.parent}{os.pathsep}{ROOT / 'tests'}"}
    out = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True)
    assert set(re.findall(r"Added: \S+whl/lagbandit/(\S+)", out)) == needed.keys()
    with ZipFile(tmp_path / "bundle.zip") as bundle:
        (wheel,) = (ZipFile(io.BytesIO(bundle.read(name))) for name in bundle.namelist() if ".whl" in name)
    sent = {name.removeprefix("lagbandit/") for name in wheel.namelist() if ".dist-info" not in name}
    assert sent == ours | needed.keys()


@pytest.mark.slow
def test_what_has_changed_or_gone_is_named(home, command, unreported):
    Path("losses.csv").write_text(LOSSES)
    Path("s.yaml").write_text("grids: [{losses: file, losses.path: losses.csv, claims: {linear: 2*T}}]")
    unreported(f"run study=s.yaml learner=exp3 delays=mine.named {SIZES}")
    for name, old, new, named in [
        ("helper.py", "int(d)", "int(d) + 0", "helper.py"),
        ("mine.py", '"d.txt"', '"e.txt"', "mine.py"),
        ("d.txt", "3", "4", "d.txt"),
        ("losses.csv", "0.7", "0.6", "losses.csv"),
        ("s.yaml", "2*T", "3*T", "claims"),
    ]:
        text = Path(name).read_text()
        Path(name).write_text(text.replace(old, new))
        assert named in refusal(command)
        Path(name).unlink()
        assert Path(name).stem in refusal(command)
        Path(name).write_text(text)
    assert command("bundle out").status == 0


@pytest.mark.slow
def test_the_check_plays_seeds_that_are_lacking_and_finds_other_traces(command, unreported):
    unreported(f"{SMALL} delays.d=1,2 seeds=8")
    assert command("bundle out").status == 0
    ZipFile("bundle.zip").extract("bundle.json")
    for seeds in (2, 12):
        unreported(f"{SMALL} delays.d=2,1 seeds={seeds} out={seeds}")
        assert command(f"bundle {seeds} --check bundle.json").status == 0
    unreported(f"{SMALL} delays.d=1,2 checkpoints=3 out=other")
    different = command("bundle other --check bundle.json")
    assert different.status == 1 and different.out.count("Different") == 2
    unreported(f"{SMALL} delays.d=1 out=fewer")
    assert command("bundle fewer --check bundle.json").status == 2
    assert command("bundle out --check bundle.zip").status == 2


@pytest.mark.slow
def test_it_replaces_only_its_own_file_and_only_a_finished_sweep_will_do(command, unreported):
    unreported(SMALL)
    Path("mine.zip").write_text("mine")
    assert command("bundle out --out mine.zip").status == 2 and Path("mine.zip").read_text() == "mine"
    assert [command("bundle out --out new.zip").status for _ in range(2)] == [0, 0]
    assert ".zip" in refusal(command, "--out", "bundle.tar")
    Folder("out").delete(Folder("out").names("traces")[0])
    assert "unfinished" in refusal(command)


@pytest.mark.slow
def test_sweeps_from_python(command):
    keys = {"learner": "exp3", "arms": 2, "horizon": 64, "checkpoints": 2, "seeds": 4, "cluster": "inline"}
    run_keys(**keys, out="out", delays=lambda horizon: [1] * horizon)
    assert "function" in refusal(command)
    run_keys(**keys, out="out", delays=np.ones(64, int))
    assert "array" in refusal(command)
    run_keys(**keys, out="out", params={"delays.d": [1, 2]})
    assert command("bundle out").status == 0


def test_a_sweep_of_an_earlier_release_is_refused(command):
    shutil.copytree(ROOT / "tests/fixtures/format-1", "out")
    assert "lagbandit run learner=" in refusal(command)


@pytest.mark.exhaustive
def test_a_study_with_a_search(home, unreported, referee):
    Path("s.yaml").write_text("grids: [{search: theorem}, {delays: mine.named}]")
    assert unreported(f"run study=s.yaml learner=delayed_exp3 arms=2 trials=8 {SIZES}").status == 0
    assert len(json.loads(referee()["bundle.json"])["cells"]) == 2


@pytest.mark.exhaustive
def test_from_s3_and_a_cluster_that_the_referee_lacks(command, unreported, monkeypatch):
    with moto(monkeypatch) as (_, out):
        unreported(f"{SMALL} out={out}")
        latest = json.loads(Folder(out).read("latest.json"))
        latest["about"]["command"].append("cluster=slurm")
        Folder(out).write_json("latest.json", latest)
        assert command("bundle", out).status == 0
    assert not re.search(b"s3:|cluster=", ZipFile("bundle.zip").read("README.md"))


@pytest.mark.exhaustive
def test_the_readme_works_as_it_is_written_with_a_fresh_install(command, tmp_path):
    """It installs every dependency, so it needs a package index."""
    shutil.copytree(ROOT / "docs/examples/tutorial", "author")
    with chdir("author"):
        assert command("run --config-dir conf study=mine horizon=1e3 budget=1 cluster=inline").status in (
            0,
            1,
        )
        assert command("bundle results/mine --out ../sent.zip").status == 0
        theirs = traces("results/mine")
    shutil.rmtree("author")
    ZipFile("sent.zip").extractall("referee")
    (lines,) = re.findall(r"```sh\n(.*?)```", Path("referee/README.md").read_text(), re.DOTALL)
    path = os.pathsep.join([sys.base_prefix + "/bin", os.defpath])
    ran = subprocess.run(["bash", "-c", lines], cwd="referee", env=os.environ | {"PATH": path}, check=False)
    assert ran.returncode == 0 and list(tmp_path.glob("referee/.venv/lib/*/site-packages/lagbandit/conf"))
    assert_identical(traces("referee/results/reproduced"), theirs)
