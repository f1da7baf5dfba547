import gc
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, Phase, settings

from support.internals import bound_search, main, one_command
from support.unreported_runs import run_line

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.update(RAY_worker_niceness="0")  # or the other tests starve Ray's workers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("hasty", settings.get_profile("seeded"), phases=[Phase.explicit, Phase.generate])
settings.load_profile("seeded")

gc.set_threshold(100_000)  # as the command does when the process is its own


def pytest_collection_finish():
    """The modules and the tests last until the end, so no collection of garbage need search them."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    with one_command():
        yield run


@pytest.fixture
def unreported(command):
    """Runs a `run` line in the same folder as `command`, and draws no report."""
    return run_line


@pytest.fixture
def short_search(monkeypatch):
    """Gives the search of `check` a tenth of its games, for tests that do not rest on what it finds."""
    monkeypatch.setattr(bound_search, "SHORT_SEARCH_SECONDS", bound_search.SHORT_SEARCH_SECONDS / 10)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
