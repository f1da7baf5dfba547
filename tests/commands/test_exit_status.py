"""Status 1 means a finding, whatever else goes wrong."""

import os
import signal
import subprocess
import sys

import pytest

from support.internals import run

SMALL = "arms=2 horizon=100 delays.d=2 cluster=inline out=out"
LAGBANDIT = [sys.executable, "-m", "lagbandit"]


@pytest.mark.slow
@pytest.mark.parametrize(("bound", "status"), [("T", 0), ("0.001", 1)])
def test_a_reader_that_has_left_changes_no_status(unreported, bound, status):
    unreported(f"run {SMALL}")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*LAGBANDIT, "report", "out", "--bound", bound], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == status


@pytest.mark.slow
def test_a_terminal_that_is_not_utf8_gets_the_verdicts(unreported):
    unreported(f"run {SMALL}")
    done = subprocess.run(
        [*LAGBANDIT, "report", "out", "--bound", "β = 2×T"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0
    assert b"skipper" in done.stdout


def test_nothing_slow_is_imported_before_signals_are_handled():
    slow = "{'numpy', 'polars', 'rich', 'hydra', 'importlib.metadata'}"
    code = f"import sys, lagbandit.cli; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("handling", ["raise", "raise ImportError('interrupted')"])
def test_a_signal_while_planning_is_130(command, write, number, handling):
    source = f"import signal\ntry: signal.raise_signal({int(number)})\nexcept KeyboardInterrupt: {handling}"
    write("signalling.py", source)
    stopped = command(f"run learner=signalling.Mine {SMALL}")
    assert stopped.status == 130 and "Traceback" not in stopped.err


@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize(
    ("source", "given"),
    [
        ("raise SystemExit({})", "learner=leaving.Mine"),
        ("def read(path): raise SystemExit({})", "delays=leaving.read delays.path=x"),
    ],
)
def test_a_plug_in_cannot_choose_the_status(command, write, source, given, code):
    write("leaving.py", source.format(code))
    assert command(f"run {given} cluster=inline").status == 2


@pytest.mark.parametrize(("error", "status"), [(BaseException, 70), (KeyError, 70), (MemoryError, 2)])
def test_no_error_escapes_as_status_1(command, monkeypatch, error, status):
    def main(args, console):
        raise error

    monkeypatch.setattr(run, "main", main)
    assert command("run").status == status


def test_help_and_usage(command):
    assert [command(line).status for line in ("--help", "run --help", "run --nonsense", "walk")] == [
        0,
        0,
        2,
        2,
    ]
