from pathlib import Path
from types import SimpleNamespace

import pytest

from support.internals import main
from support.requests import request_of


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
        overrides = ["learner=uniform", "cluster=inline", target]
        overrides += [f"{group}.{option}" for option in (f"path={name}", *options)]
        status = main(["run", "--dry-run", *overrides])
        said, array = " ".join("".join(capsys.readouterr()).split()), None
        if status == 0:
            request = request_of(overrides)
            next(request.builder.cells(request.grids[0]))
            (data,) = request.payload.files.values()
            array = data.rows.tolist()
        return SimpleNamespace(status=status, said=said, array=array)

    return plan
