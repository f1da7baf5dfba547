"""A stored result of a plug-in is reused only if today's inputs still give it."""

import os
import site
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagbandit
from support.unreported_runs import run_keys

SMALL = "arms=2 horizon=40 seeds=2 delays=none out=out cluster=inline"
HEADER = "import functools, glob, os, pathlib\nimport numpy as np\nimport polars as pl\n"

# Each way to get a number, and where that number is kept.
SOURCES = {
    "a file": ("float(open('level.txt').read())", "level.txt"),
    "a file in the home folder": (
        "float(pathlib.Path('~/level.txt').expanduser().read_text())",
        "home/level.txt",
    ),
    "a glob": ("float(np.loadtxt(glob.glob('levels/*.txt')[0]))", "levels/a.txt"),
    "the names in a folder": ("float(os.listdir('named')[0])", "named/"),
    "a file that a library reads in C": ("pl.read_csv('level.csv', has_header=False).item()", "level.csv"),
    "a variable": ("float(os.environ['LEVEL'])", "$LEVEL"),
    "a module": ("__import__('level_module').LEVEL", "level_module.py"),
    "a file of code": ("eval(pathlib.Path('level.code').read_text())", "level.code"),
}
MOMENTS = {
    "at import": "LEVEL = {}\ndef level(): return LEVEL\n",
    "once": "@functools.cache\ndef level(): return {}\n",
    "at every use": "def level(): return {}\n",
}
# Each plug-in, the overrides that play it, and the column that then holds 20 times the level.
USES = {
    "learner": (
        "class Mine:\n"
        "    def act(self, t): return [1 - level(), level()] if t > 20 else [1, 0]\n"
        "    def learn(self, t, feedback): pass\n",
        {"learner": "uses.Mine", "losses": "uses.table"},
        "regret_mean",
    ),
    "theorem": (
        "class Mine:\n"
        "    def act(self, t): return 0\n"
        "    def learn(self, t, feedback): pass\n"
        "    def theorem(self, game): return 20 * level()\n",
        {"learner": "uses.Mine"},
        "theorem",
    ),
    "tuning": (
        "class Mine:\n"
        "    def act(self, t): return 0\n"
        "    def learn(self, t, feedback): pass\n"
        "    def tuning(self): return {'eta': 20 * level()}\n",
        {"learner": "uses.Mine"},
        "tuned.eta",
    ),
    "compiled": (
        "from lagbandit.compiled import Learner, Table\n"
        "FROZEN = level()\n"
        "class Mine(Learner):\n"
        "    def __init__(self): self.weights = Table(2, 0.0)\n"
        "    def act(self, t):\n"
        "        self.weights[0] = 1 - FROZEN / 2\n"
        "        self.weights[1] = FROZEN / 2\n"
        "        return self.weights\n"
        "    def learn(self, t, feedback): pass\n",
        {"learner": "uses.Mine", "losses": "uses.table"},
        "regret_mean",
    ),
    "losses": (
        "def mine(horizon): return np.tile([0, level()], (horizon, 1))\n",
        {"learner": "uniform", "losses": "uses.mine"},
        "regret_mean",
    ),
    "world": (
        "import lagbandit\n"
        "class Mine(lagbandit.World):\n"
        "    def rounds(self, t, played): return lagbandit.Rounds(np.array([[0, level()]] * 10))\n",
        {"learner": "uniform", "losses": "uses.Mine"},
        "regret_mean",
    ),
}
TABLE = "def table(horizon): return np.tile([0, 1], (horizon, 1))\n"


def put(place, level, folder, patch):
    if place.startswith("$"):
        patch.setenv(place[1:], str(level))
        return
    path = folder / place
    if place.endswith("/"):
        for old in path.glob("*"):
            old.unlink()
        path /= str(level)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"LEVEL = {level}" if place.endswith(".py") else str(level))


def changing_an_input(examples, uses):
    @settings(max_examples=examples)
    @given(
        source=st.sampled_from(list(SOURCES)),
        moment=st.sampled_from(list(MOMENTS)),
        use=st.sampled_from(uses),
        levels=st.permutations([0.25, 0.5, 0.75]),
    )
    def test(tmp_path_factory, source, moment, use, levels):
        folder, (expression, place), (code, keys, column) = (
            tmp_path_factory.mktemp("p"),
            SOURCES[source],
            USES[use],
        )
        (folder / "uses.py").write_text(HEADER + MOMENTS[moment].format(expression) + code + TABLE)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("HOME", str(folder / "home"))
            for level in levels[:2]:
                put(place, level, folder, patch)
                results = run_keys(**keys, delays="none", arms=2, horizon=40, seeds=2, cluster="inline")
                assert results.summary[column].to_list() == [20 * level]
        assert lagbandit.load(folder / "results/run", everything=True).summary["cell"].n_unique() == 2

    return test


test_a_changed_input_never_gives_the_old_number = changing_an_input(
    3, [use for use in USES if use != "compiled"]
)
test_nor_for_a_compiled_learner = pytest.mark.slow(changing_an_input(2, ["compiled"]))
test_nor_in_many_more_ways = pytest.mark.exhaustive(changing_an_input(60, list(USES)))


def regrets():
    return lagbandit.load("out").summary["regret_mean"].to_list()


def simulated(result):
    assert result.status == 0, result.err
    return int(result.err.split("Cells: ")[1].split()[0])


# Its first run is so slow that few cells are played again, and only one depends on the inputs.
SLOW = """
import os, time
import numpy as np
class Mine:
    def __init__(self, total_delay):
        self.level = np.mean([{}]) if total_delay == 39 else 1
    def act(self, t):
        if t == 1 and not os.path.exists("quick"):
            time.sleep(0.04)
        return [1 - self.level, self.level]
    def learn(self, t, feedback): pass
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["a file", "a variable", "the names in a folder"])
def test_a_change_to_one_cell_of_many_is_found(unreported, write, tmp_path, monkeypatch, source):
    expression, place = SOURCES[source]
    write("slow.py", SLOW.format(expression) + TABLE)
    line = "run learner=slow.Mine losses=slow.table delays.d=range(20) arms=2 horizon=40 seeds=1"
    for level in (0.5, 0.25):
        put(place, level, tmp_path, monkeypatch)
        unreported(line, "out=out", "cluster=inline")
        write("quick", "")
        assert sorted(regrets())[:2] == [40 * level, 40]


READER = """
import os
import numpy as np
def losses(horizon, path):
    os.environ.get("VERBOSE")
    with open("log.txt", "a") as log:
        log.write("drawn")
    return np.tile([0, np.loadtxt(path)], (horizon, 1))
"""


def test_only_the_cells_of_a_changed_file_are_played_again(command, unreported, write, monkeypatch):
    write("reading.py", READER)
    line = f"run learner=uniform losses=reading.losses losses.path=a.txt,b.txt {SMALL}"
    write("a.txt", "0.25")
    write("b.txt", "0.5")
    assert simulated(unreported(line)) == 2
    write("a.txt", "0.25")
    monkeypatch.setenv("VERBOSE", "1")
    assert simulated(unreported(line)) == 0
    write("b.txt", "0.75")
    assert "1 already" in command(line, "--dry-run").out
    assert (simulated(unreported(line)), regrets()) == (1, [5, 15])
    assert simulated(unreported(line)) == 0
    rows = command("table out --all --format csv").out
    assert "version=1" in rows and "version=2" in rows


@pytest.mark.slow
def test_newer_cells_do_not_vouch_for_older_ones(unreported, write):
    source = "import time\ndef mine(horizon):\n    time.sleep(0.2)\n"
    write("uses.py", f"{HEADER}{source}    return np.tile([0, pl.read_csv('l.csv').item()], (horizon, 1))")
    for level, horizons in ((0.25, "40"), (0.5, "80"), (0.5, "40,80")):
        write("l.csv", f"level\n{level}")
        unreported(f"run learner=uniform losses=uses.mine {SMALL} horizon={horizons}")
    assert regrets() == [10, 20]


def test_a_missing_file_fails_the_cell_and_loses_nothing(command, unreported, write, tmp_path):
    write("reading.py", READER)
    line = f"run learner=uniform losses=reading.losses losses.path=a.txt {SMALL}"
    write("a.txt", "0.25")
    unreported(line)
    (tmp_path / "a.txt").rename("away.txt")
    assert (command(line).status, regrets()) == (3, [None])
    (tmp_path / "away.txt").rename("a.txt")
    assert (simulated(unreported(line)), regrets()) == (0, [5])


def test_a_file_that_changes_during_a_run_fails_its_cell(command, write):
    source = "import os\nimport numpy as np\nLEVEL = np.loadtxt('level.txt')\ndef losses(horizon):\n"
    source += "    os.system('echo 0.75 > level.txt')\n    return np.tile([0, LEVEL], (horizon, 1))\n"
    write("edited.py", source)
    write("level.txt", "0.5")
    assert command(f"run learner=uniform losses=edited.losses {SMALL}").status == 3
    assert "level.txt" in lagbandit.load("out").summary["error"][0]


@pytest.mark.slow
def test_an_installed_plug_in_and_the_package_that_it_imports(write, tmp_path):
    base = tmp_path / "user"
    packages = site._get_path(str(base))
    variables = os.environ | {"PYTHONUSERBASE": str(base), "PYTHONDONTWRITEBYTECODE": "1"}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
    source = "import numpy as np\nfrom other import LEVEL\n"
    write(
        f"{packages}/mine/__init__.py",
        source + "def losses(horizon): return np.tile([0, LEVEL], (horizon, 1))",
    )
    for level in (0.25, 0.5):
        write(f"{packages}/other.py", f"LEVEL = {level}")
        line = f"-m lagbandit run learner=uniform losses=mine.losses {SMALL}"
        done = subprocess.run(
            [sys.executable, *line.split()], cwd=tmp_path, env=variables, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        assert lagbandit.load(tmp_path / "out").summary["regret_mean"].to_list() == [20 * level]
    assert b"another result" in done.stderr


def test_a_plug_in_that_registers_a_resolver_runs_twice(unreported, write):
    source = "from omegaconf import OmegaConf\nOmegaConf.register_new_resolver('half', lambda x: x / 2)\n"
    write(
        "halves.py", HEADER + source + "def losses(horizon, level): return np.tile([0, level], (horizon, 1))"
    )
    for number in (1, 0.5):
        unreported(f"run learner=uniform losses=halves.losses losses.level=${{half:{number}}} {SMALL}")
        assert regrets() == [10 * number]
