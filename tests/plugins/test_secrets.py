"""A value from the environment is never stored or shown."""

import polars as pl
import pytest

import lagbandit

SMALL = "arms=2 horizon=40 seeds=2 out=out cluster=inline"
SECRET = "hunter2-9f8e7d+="
START = SECRET[:10]  # which is the same however it is escaped
LEARNER = """
import os
from urllib.parse import quote
from lagbandit.plain import NotApplicable
KEY = os.environ['THIRD']
class Mine:
    def __init__(self, token, fails=False, other=os.environ["OTHER_TOKEN"], keys={"a": [KEY]}):
        assert token == os.environ["MY_TOKEN"] and other == token[::-1]
        self.token = token
        open(os.environ["DATA"] + "/level.txt").close()
        if fails:
            raise PermissionError(f"The server refused {token}, {quote(token)} and {os.getenv('THIRD')}")
    def act(self, t): return len(self.token) % 2
    def learn(self, t, feedback): pass
    def theorem(self, game): raise NotApplicable(f"No bound for {self.token}")
"""


def everything_in(folder):
    """The text of every file, with Parquet decoded."""
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        yield str(pl.read_parquet(file).rows()).encode() if file.suffix == ".parquet" else file.read_bytes()


@pytest.fixture
def secret(monkeypatch, write, tmp_path):
    def set_to(value):
        variables = {"MY_TOKEN": value, "OTHER_TOKEN": value[::-1], "THIRD": value.upper()}
        for name, each in (variables | {"DATA": str(write(f"{value}/level.txt", "1").parent)}).items():
            monkeypatch.setenv(name, each)

    write("secretive.py", LEARNER)
    write("conf/learner/mine.yaml", "_target_: secretive.Mine\ntoken: ${oc.env:MY_TOKEN}")
    set_to(SECRET)
    return set_to


def assert_hidden(results, folder):
    for text in (*(f"{each.out} {each.err}".encode() for each in results), *everything_in(folder)):
        assert not any(secret.encode() in text for secret in (START, START[::-1], START.upper()))


def test_a_token_reaches_the_plug_in_and_nothing_else(command, secret, tmp_path):
    line = f"run --config-dir conf learner=mine,skipper learner.base=mine learner.beta=5 {SMALL}"
    results = [
        command(line, "learner.fails=false,true"),
        command(line, "--cfg", "job"),
        command("status out"),
    ]
    assert results[0].status == 3
    summary = lagbandit.load("out").summary
    assert summary["status"].to_list().count("failed") == 1
    assert set(summary["learner.token"].drop_nulls()) == set(summary["learner.base.token"].drop_nulls())
    assert set(summary["learner.token"].drop_nulls()) == {"${oc.env:MY_TOKEN}"}
    assert_hidden(results, tmp_path / "out")


def test_another_value_is_another_cell(unreported, secret):
    for value in (SECRET, SECRET + "x"):
        secret(value)
        unreported(f"run --config-dir conf learner=mine {SMALL}")
    summary = lagbandit.load("out", everything=True).summary
    assert summary["series"].n_unique() == summary["regret_mean"].n_unique() == 2


def test_a_path_and_a_number_for_built_in_options(command, write, monkeypatch, tmp_path):
    monkeypatch.setenv("DATA", SECRET)
    monkeypatch.setenv("DELAY", "3")
    line = "run losses=file losses.path=${oc.env:DATA}/l.csv delays.d='${oc.decode:${oc.env:DELAY}}'"
    missing = command(line, "cluster=inline")
    write(f"{SECRET}/l.csv", "a,b\n" + "0,1\n" * 10)
    done = command(line, "cluster=inline", "out=out", "seeds=2")
    assert (missing.status, done.status) == (2, 0)
    assert lagbandit.load("out").summary["max_delay"].to_list() == [3]
    assert_hidden([missing, done], tmp_path / "out")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["worst-case trials=30 arms=2", "check", "profile delays.d=3 arms=2"])
@pytest.mark.parametrize("fails", [False, True])
def test_other_commands(command, secret, tmp_path, name, fails):
    where = "" if name == "check" else "horizon=40 out=out cluster=inline"
    bound = "--bound 5" if name.startswith("worst") else ""
    result = command(f"{name} --config-dir conf learner=mine learner.fails={fails} {where} {bound}")
    assert result.status != 70
    assert_hidden([result], tmp_path / "out")
