"""`--out` replaces only lagbandit's own unchanged output, and in one step."""

import os
import resource
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

import lagbandit
from support.sweep_tools import ROOT


@pytest.fixture
def results(command):
    shutil.copytree(ROOT / "tests/fixtures/format-2", "results")
    return "results"


@contextmanager
def room_for(size):
    """Writes beyond this many bytes of a file fail, as they do on a full disk."""
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["paper.tex", "link.tex", "empty.csv", "results/latest.json"])
def test_a_file_of_the_users_stays_unless_they_insist(command, results, write, name):
    write("paper.tex", "mine").chmod(0o640)
    write("empty.csv", "")
    os.symlink("paper.tex", "link.tex")
    before = files()
    refused = command(f"table {results} --format csv --out {name}")
    assert refused.status == 2 and "--force" in refused.err and files() == before
    assert command(f"table {results} --format csv --out {name} --force").status == 0
    assert "skipper" in Path(name).read_text()
    assert os.path.islink("link.tex") and os.stat("paper.tex").st_mode & 0o777 == 0o640


def test_our_own_table_is_replaced_until_it_is_edited(command, results):
    assert command(f"table {results} --out t.tex").status == 0
    assert command(f"table {results} --out t.tex --label skipper Ours").status == 0
    assert "Ours" in Path("t.tex").read_text()
    shutil.copy("t.tex", "kept.tex")
    Path("t.tex").write_text(Path("t.tex").read_text() + "% checked\n")
    before = files()
    assert [command(f"table {results} --out {name}").status for name in ("t.tex", "kept.tex")] == [2, 2]
    assert files() == before


@pytest.mark.parametrize("name", ["nowhere/t.tex", "folder.tex", "loop.tex", "t" * 300 + ".tex"])
def test_a_place_that_cannot_be_written_is_refused(command, results, name):
    os.mkdir("folder.tex")
    os.symlink("loop.tex", "loop.tex")
    before = files()
    refused = command(f"table {results} --out {name} --force")
    assert refused.status == 2 and name in refused.err and files() == before


def test_a_full_disk_leaves_the_earlier_figure_whole(command, results):
    line = f"plot {results} --where horizon=1024 --out f.pdf"
    assert command(line).status == 0
    before, figure = files(), lagbandit.load(results).plot(where={"horizon": 1024})
    with room_for(2000):
        failed = command(f"{line} --title Other")
        with pytest.raises(OSError, match="too large"):
            figure.savefig("f.pdf")
    assert failed.status == 2 and "f.pdf" in failed.err and files() == before
    assert command(f"{line} --title Other").status == 0 and files() != before
