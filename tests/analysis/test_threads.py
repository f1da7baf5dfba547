"""Polars loads NumPy on first use, which is not safe on the threads that run our callbacks."""

import shutil
import subprocess
import sys

import pytest

from support.sweep_tools import ROOT

WATCHED = """
import sys, threading
from polars._dependencies import _LazyModule

def load(module, load=_LazyModule._import):
    print("Loaded on the main thread:", threading.current_thread() is threading.main_thread())
    return load(module)

_LazyModule._import = load
from lagbandit.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.slow
def test_polars_loads_no_library_on_another_thread(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format-2-own-delays", tmp_path / "out")
    line = [sys.executable, "-c", WATCHED, "report", "out", "--bound", "T + sum(quantile(0.5)*Delta) + S(3)"]
    printed = subprocess.check_output(line, cwd=tmp_path, text=True)
    assert "main thread: True" in printed and "main thread: False" not in printed
