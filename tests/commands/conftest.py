from types import SimpleNamespace

import pytest

from lagbandit import importing
from lagbandit.analysis.report import page
from lagbandit.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder, without drawing the report."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(page, "files", lambda view: [("report.html", b"")])

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    with importing.borrowed():
        yield run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
