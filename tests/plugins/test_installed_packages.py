"""Packages that reach Python through PYTHONPATH or a .pth file, as an HPC module's do."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.sweep_tools import ROOT

PLUGIN = """
import numpy as np
import helper

def losses(arms, horizon, rng):
    yield np.full((horizon, arms), helper.LOSS)
"""
# Plans a sweep, and prints the modules that would travel to the workers as the plug-in's own.
PLANNING = """
import json
from lagbandit.config.request import Arguments
from lagbandit.planning.cells import plan
from lagbandit.running.driver import read
request = read(Arguments(["learner=exp3", "losses=mine.losses", "horizon=10"]))
plan(request, request.grids)
print(json.dumps(sorted(request.payload.modules)))
"""


@pytest.mark.slow
@pytest.mark.parametrize("way", ["PYTHONPATH", pytest.param("pth", marks=pytest.mark.exhaustive)])
def test_numpy_from_a_module_is_no_part_of_a_plug_in_but_the_users_code_beside_it_is(tmp_path, way):
    (module := tmp_path / "module").mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        (module / entry.name).symlink_to(entry)
    (module / "helper.py").write_text("LOSS = 0.5\n")
    (tmp_path / "mine.py").write_text(PLUGIN)
    venv.create(tmp_path / "bare")
    paths, variables = [str(module), str(ROOT / "pipeline")], dict(os.environ)
    if way == "pth":
        next(tmp_path.glob("bare/lib/*/site-packages")).joinpath("module.pth").write_text("\n".join(paths))
    else:
        variables["PYTHONPATH"] = os.pathsep.join(paths)

    def output(*arguments):
        python = tmp_path / "bare" / "bin" / Path(sys.executable).name
        done = subprocess.run(
            [python, *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert json.loads(output("-c", PLANNING)) == ["helper.py", "mine.py"]
    output("-m", "lagbandit", "run", "learner=exp3", "losses=mine.losses", "horizon=10", "part=1/1")
