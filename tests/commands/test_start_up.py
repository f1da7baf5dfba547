"""Work that a command leaves undone, so that it answers at once."""

import subprocess
import sys

import pytest

from support.internals import StoreError, executor

SMALL = "run learner=exp3 arms=2 horizon=100 delays.d=2 seeds=4 out=out"
WITH_MODULES = "import sys; from lagbandit.cli import main; main(sys.argv[1:]); print('\\n', *sys.modules)"


def imported_by(line, folder):
    ran = subprocess.run(
        [sys.executable, "-c", WITH_MODULES, *line.split()], cwd=folder, capture_output=True, text=True
    )
    return set(ran.stdout.splitlines()[-1].split())


@pytest.fixture
def no_ray(monkeypatch):
    def refuse(*_):
        raise StoreError("Ray was asked for.")

    monkeypatch.setattr(executor, "ray_pool", refuse)


@pytest.mark.parametrize(
    ("more", "on_ray"),
    [
        ("", False),
        ("cluster=local", True),
        ("cluster.cpus=2", True),
        ("horizon=1e7 seeds=256", True),
        ("delays=mine.late", True),
    ],
)
def test_ray_starts_only_if_asked_for_or_worth_it_or_for_a_plug_in(command, write, no_ray, more, on_ray):
    write("mine.py", "def late(horizon, d=0):\n    return [d] * horizon\n")
    ran = command(f"{SMALL} {more}")
    assert (ran.status, "Ray was asked for" in ran.err) == (2 if on_ray else 0, on_ray)


@pytest.mark.slow
def test_a_report_is_drawn_again_only_if_it_would_differ(command, tmp_path):
    def written():
        return [file.stat().st_mtime_ns for file in tmp_path.glob("out/report.html")]

    def draws(line):
        before = written()
        assert command(line).status == 0
        return written() != before

    assert [draws(line) for line in (SMALL, SMALL, "report out")] == [True, False, False]
    assert [draws(line) for line in ("report out --bound T", "report out --bound 2*T", SMALL)] == [True] * 3
    assert [draws(f"{SMALL} seeds=6") for _ in range(2)] == [True, False]
    next(tmp_path.glob("out/figures/*.pdf")).unlink()
    assert [draws("report out") for _ in range(2)] == [True, False]
    (tmp_path / "out/report.html").write_text("mine")
    assert "report.lagbandit.html" in command("report out").out


@pytest.mark.parametrize("line", ["list", "run horizn=3"])
def test_what_plays_nothing_imports_nothing_slow(line, tmp_path):
    imported = imported_by(line, tmp_path)
    assert "lagbandit.config.options" in imported
    assert not imported & {"scipy.special", "scipy.linalg", "matplotlib", "ray"}


@pytest.mark.slow
def test_cached_code_loads_without_the_compiler_and_a_current_report_without_matplotlib(unreported, tmp_path):
    unreported(f"{SMALL} out=first")  # fills the cache
    cached, again = (imported_by(SMALL, tmp_path) for _ in range(2))
    assert not cached & {"numba.np.arraymath", "ray"}
    assert {"matplotlib", "seaborn", "scipy.linalg"} <= cached - again
