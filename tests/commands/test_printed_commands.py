"""Each kind of command that lagbandit prints or stores goes through a shell, and gives its numbers again."""

import html
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lagbandit

pytestmark = pytest.mark.slow

SIZES = {"arms": 2, "horizon": 200, "cluster": "inline"}
SMALL = " ".join(f"{key}={value}" for key, value in SIZES.items())
SECRET = "hunter2xyz"
STUDY = """
title: At ${oc.env:PLACE}
seeds: 2
grids:
  - {name: waits, learner: skipper, claims: {near: 0.3*T}}
  - {name: plain, learner: exp3}
ledger:
  - {name: plain, claim: "Of ${oc.env:PLACE}", grids: plain, checks: {check: bound, of: sharp}}
"""


@pytest.fixture
def pasted(command):
    """Runs a line as a user would paste it. A real shell splits it into the arguments."""

    def run(line, *more):
        script = f"lagbandit() {{ printf '%s\\0' \"$@\"; }}; {line}"
        words = subprocess.check_output(["sh", "-c", script], text=True).split("\0")[:-1]
        done = command("", *words, *more)
        assert done.status in (0, 1), done.err
        return done

    return run


def own_command(page):
    """Returns the command that makes a page again, or None."""
    found = re.search(r'<footer.*?<code class="command">(.*?)</code>', Path(page).read_text(), re.DOTALL)
    return found and html.unescape(found[1])


def settling(out):
    return pl.read_csv(f"{out}/tables/inconclusive.csv").drop_nulls("settling_command").to_dicts()


def judged(out):
    return pl.read_parquet(f"{out}/verdicts.parquet").select("cell", "bound", "probability", "value", "upper")


def test_the_command_of_a_python_call(command, pasted):
    params = {"learner.base": "exp3", "delays.d": [7, 9], "learner.beta": 1e1}
    bounds = {"a=b": "T", "Thm. 2 (it's $x$)": "K*T", "-η>": "2*T"}
    lagbandit.run(learner="skipper", params=params, bound=bounds, seeds=2, out="my results, 1", **SIZES)
    line = own_command("my results, 1/report.html")
    assert f"Sweep: {line}\n" in command("status", "my results, 1").out
    pasted(line, "out=again")
    assert judged("again").equals(judged("my results, 1")) and {*bounds} <= {*judged("again")["bound"]}


def test_the_commands_of_a_report_on_a_folder_that_has_moved(command, unreported, pasted):
    unreported(f"run learner=exp3 delays=none seeds=2 {SMALL} out=first --bound own=T/3 --probability 0.9")
    os.rename("first", out := "it's moved")
    printed = command("report", out, "--bound", "η mean=T/4").out
    before, checks, page = judged(out), settling(out), Path(out, "report.html").read_text()
    assert checks[0]["settling_command"] in printed
    pasted(own_command(f"{out}/report.html"))
    assert judged(out).equals(before)
    plots = dict(json.loads(re.search(r'id="plot-commands">(.*?)</script>', page)[1]))
    pasted(f"{plots['η mean']} --where cell={checks[0]['cell']} --out curve.pdf")
    assert {"own", "η mean"} <= {check["bound"] for check in checks}
    for check in (check for check in checks if check["bound"] in ("own", "η mean")):
        pasted(check["settling_command"])
        (row,) = lagbandit.load(out).verdicts.filter(bound=check["bound"]).to_dicts()
        assert (row["verdict"], row["probability"]) == ("holds", 0.9 if check["bound"] == "own" else None)
    assert not Path("first").exists()


def test_a_studys_commands_work_and_hold_no_value_from_the_environment(command, pasted, write, monkeypatch):
    monkeypatch.setenv("PLACE", str(write(f"{SECRET}/mine.yaml", STUDY).parent))
    line = f"run study=${{oc.env:PLACE}}/mine.yaml learner.beta=5 delays.d=2 {SMALL} out=${{oc.env:PLACE}}/x"
    monkeypatch.setenv("HEAD", f"{SECRET}:1")
    shown = command(f"{line} cluster=attach cluster.address=${{oc.env:HEAD}} --cfg job")
    assert shown.status == 0 and SECRET not in shown.out and "${oc.env:PLACE}/x" in shown.out
    assert command(line).status == 0
    results = lagbandit.load(f"{SECRET}/x")
    pasted(results.ledger["command"][0])
    assert (
        lagbandit.load("results/claims/plain").summary["regret_mean"].equals(results.summary["regret_mean"])
    )
    os.rename(f"{SECRET}/x", out := os.path.abspath(f"{SECRET}/y"))
    assert command(f"report {out}").status == 0
    pasted((check := settling(out)[0])["settling_command"])
    assert lagbandit.load(out).summary.filter(cell=check["cell"])["seeds"][0] > 2
    assert not [file for file in Path(out).rglob("*.*") if SECRET.encode() in file.read_bytes()]


def test_the_commands_of_a_search(command, pasted, monkeypatch):
    monkeypatch.setenv("PLACE", os.path.abspath(SECRET))
    monkeypatch.setenv("WAIT", "3")
    recipe = " + ".join(f"{2 + phase % 3}*[{phase / 100},1]" for phase in range(60))
    line = f"worst-case learner=exp3 {SMALL} seeds=4 trials=8 out=${{oc.env:PLACE}}"
    line += " --where K*T==400 --bound a=b=T"
    long = ["losses=phases", f"losses.recipe='{recipe}'", "delays.d=${oc.decode:${oc.env:WAIT}}"]
    games = []
    for more in (long, ["delays=none"]):  # the second search replaces the files of the first
        assert command(line, *more).status == 0
        games.append(pl.read_parquet(f"{SECRET}/search.parquet").row(0, named=True))
    assert "study=" in games[0]["command"] and SECRET not in games[0]["command"]
    found = lagbandit.load(SECRET)
    assert found.analysis.about.config["losses"]["name"] == found.summary["losses"][0] != "gap"
    for game in games:
        pasted(game["command"], "cluster=inline", "out=again")
        row = lagbandit.load("again").verdicts.filter(bound="a=b").row(0, named=True)
        assert (row["estimate"], row["ratio_high"]) == (game["regret"], game["ratio_high"])
    for step in Path(SECRET).glob("search/*.json"):
        step.write_text(step.read_text().replace("[[[0, ", "[[[99, "))
    pasted(own_command(f"{SECRET}/search.html"))
    assert pl.read_parquet(f"{SECRET}/search.parquet").row(0, named=True) == games[1]
    assert not [file for file in Path(SECRET).rglob("*.*") if SECRET.encode() in file.read_bytes()]


def test_the_command_of_a_profile_and_its_recommended_settings(command, pasted):
    advice = lagbandit.profile(learner="exp3", params={"delays.d": 2}, seeds=8, **SIZES).recommendation
    pasted(own_command("results/profile/profile.html"), "out=again")
    finalists = [pl.read_csv(f"{out}/tables/profile_finalists.csv") for out in ("results/profile", "again")]
    assert finalists[0].equals(finalists[1])
    pasted(f"lagbandit run {advice.reasons['Settings'].partition('. ')[0]} {SMALL} seeds=2")
    assert lagbandit.load("results/run").summary["learner.scale"][0] == advice.settings["scale"]


def test_the_game_of_a_failed_check(command, pasted):
    checked = command("check learner=uniform horizon=64 --bound T/10")
    (overrides,) = re.findall(r"^The game's overrides: (.*)", checked.out, re.MULTILINE)
    assert pasted(f"lagbandit run learner=uniform {overrides} cluster=inline --bound T/10").status == 1


def test_no_command_is_given_for_an_array(command, write):
    write("mine.yaml", STUDY)
    losses = np.tile([0.2, 0.7], (50, 1))
    assert lagbandit.run(study="mine.yaml", losses=losses, cluster="inline").ledger["command"][0] == ""
    found = lagbandit.worst_case(
        learner="exp3", losses=losses, bound="T", trials=8, seeds=2, cluster="inline"
    )
    assert set(found.table["command"]) == {""} and own_command(found.page) is None
    assert not Path("results/worst-case/study").exists()
