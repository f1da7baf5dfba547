from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import pytest

from lagbandit.cli import main
from lagbandit.problems import files

READERS = {"losses=file": "read_losses", "delays=file": "read_delays", "delays=log": "read_log"}


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text, exactly as given, and return its path. Session-wide, so that Hypothesis can use it."""
    folder = tmp_path_factory.mktemp("files")

    def write(text="", name="data.csv", encoding="utf-8"):
        path = folder / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def read(tmp_path, monkeypatch, capsys):
    """Plans a run through the command line. Returns its status, its messages and the array that it read."""
    monkeypatch.chdir(tmp_path)

    def plan(target, content, *options, name="data.csv"):
        """`content` has " / " between lines; None leaves the file as it is."""
        if content is not None:
            Path(name).write_text(content.replace(" / ", "\n") + "\n")
        group = target.partition("=")[0]
        arrays, function = [], getattr(files, READERS[target])

        @wraps(function)
        def watched(*arguments, **given):
            arrays.append(function(*arguments, **given))
            return arrays[-1]

        with monkeypatch.context() as patch:
            patch.setattr(files, READERS[target], watched)
            options = [f"{group}.{option}" for option in (f"path={name}", *options)]
            status = main(["run", "--dry-run", "learner=uniform", "cluster=inline", target, *options])
        said = " ".join("".join(capsys.readouterr()).split())
        return SimpleNamespace(status=status, said=said, array=arrays[-1].tolist() if arrays else None)

    return plan
