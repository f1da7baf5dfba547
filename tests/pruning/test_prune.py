"""`lagbandit prune`, through the real command: what goes, and what survives kills and other commands."""

import io
import os
import pty
import shutil
import subprocess
import sys
import time
from itertools import count

import polars as pl
import pytest

import lagbandit
from support.internals import (
    PLAN,
    About,
    Folder,
    Inventory,
    Span,
    Sweep,
    compaction,
    read,
    shard_files,
    shards,
)
from support.made_up_shards import filled, keys, made_up
from support.sweep_tools import ROOT, assert_identical, moto, plain_scan

SMALL = "run arms=2 horizon=64 checkpoints=2 seeds=4 cluster=inline out=out"


class Killed(BaseException):
    pass


def publish(folder, cells, seeds=4):
    """Publishes a sweep of made-up cells. Each has a learner of its own, with the cell's name in capitals."""
    rows = [
        {"cell": name, "learner": name.upper(), "seeds_wanted": seeds, "grids": [], "claims": []}
        for name in cells
    ]
    folder.publish(Sweep(About(command=["run", f"cells={cells}"]), pl.DataFrame(rows, schema=PLAN)))


def two_sweeps(out):
    """An earlier sweep of a, b and c, and the latest of b and d. No sweep has e, and two shards have b."""
    holdings = [
        {"a": range(2), "b": range(4)},
        {"a": range(2, 4), "b": range(2), "d": range(4)},
        {"c": range(4), "e": range(4)},
    ]
    folder, _ = filled(out, list(zip(holdings, count(1))))
    publish(folder, "abc")
    publish(folder, "bd")
    return folder


def stored(folder):
    inventory = Inventory(folder)
    inventory.refresh()
    return "".join(sorted(inventory.done()))


def planned(folder, everything=False):
    cells = read(folder.url, everything=everything).cells
    return "".join(sorted(cells.filter(pl.col("pruned").is_null())["cell"]))


def contents(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_it_shows_what_would_go_and_changes_nothing_without_yes(command, tmp_path):
    two_sweeps("out")
    before = contents(tmp_path)
    shown = command("prune out")
    rows = {line.split("  ")[0]: line.split()[-4:-2] for line in shown.out.splitlines()}
    assert (rows["A"], rows["(in no sweep)"], rows["In all"]) == (["1", "4"], ["1", "4"], ["3", "12"])
    assert shown.status == 0 and "B" not in rows and "cells=abc" in shown.out and "--yes" in shown.out
    for names in ("A,X", ","):
        refused = command("prune out --yes --learners", names)
        assert refused.status == 2 and "A, B, C, D" in refused.err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "left", "latest", "in_all"),
    [
        ("", "bd", "bd", "bd"),
        ("--learners B", "acde", "d", "acd"),
        ("--learners B --learners D", "ace", "", "ac"),
    ],
)
def test_what_is_left_is_stored_and_planned(command, flags, left, latest, in_all):
    folder = two_sweeps("out")
    assert command(f"prune out --yes {flags}").status == 0
    assert (stored(folder), planned(folder), planned(folder, True)) == (left, latest, in_all)
    assert len(folder.names("facts")) == len(folder.names("traces"))


def test_a_kill_after_the_last_learner_has_left_the_plans_does_not_stop_the_same_command(
    command, monkeypatch
):
    def die():
        raise Killed

    folder, line = two_sweeps("out"), "prune out --yes --learners A,B,C,D"
    before_first(monkeypatch, "delete", "traces/", die)
    assert command(line).status != 0
    assert command(line).status == 0 and stored(folder) == "e"
    assert "0 of 2 done, 0 unfinished, 0 failed, 2 pruned" in command("status out").out
    assert "nothing to remove" in command(line).out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "left"), [("--learners A,D", "bce"), pytest.param("", "bd", marks=pytest.mark.exhaustive)]
)
def test_a_kill_at_any_step_loses_nothing_else_and_the_command_goes_on(command, monkeypatch, flags, left):
    def kept_rows(folder):
        everything = Sweep(About(), pl.DataFrame([{"cell": each, "seeds_wanted": 4} for each in left], PLAN))
        return read(folder.url, everything).traces

    def dying(step):
        def counted(*arguments):
            if next(steps) == last_step:
                raise Killed
            step(*arguments)

        return counted

    before = kept_rows(two_sweeps("whole"))
    for last_step in count():
        folder, steps = Folder(shutil.copytree("whole", f"out{last_step}")), count()
        with monkeypatch.context() as patch:
            patch.setattr(Folder, "write", dying(Folder.write))
            patch.setattr(Folder, "delete", dying(Folder.delete))
            if command(f"prune {folder.url} --yes {flags}").status == 0:
                break
        assert_identical(kept_rows(folder), before)
        assert set(planned(folder, True)) >= set(left) - {"e"}
        again = command(f"prune {folder.url} --yes {flags}")
        assert (again.status, stored(folder)) == (0, left)
        assert set(planned(folder, True)) == set(left) - {"e"}
        assert_identical(kept_rows(folder), before)
    assert last_step > 10


def test_an_earlier_sweep_that_may_be_running_stays(command, monkeypatch):
    folder = two_sweeps("out")
    publish(folder, "cf")
    publish(folder, "bd")
    assert "--unfinished" in command("prune out --yes").out and stored(folder) == "bcd"
    assert command("prune out --yes --unfinished").status == 0 and stored(folder) == "bd"


@pytest.mark.parametrize(("age", "left"), [(3600, "ab"), (2 * 86400, "b")])
def test_an_unfinished_sweep_is_current_for_a_day_after_its_last_seed(command, tmp_path, age, left):
    folder, _ = filled("out", [({"a": range(2), "b": range(4)}, int((time.time() - age) * 1e9))])
    publish(folder, "a")
    (record,) = tmp_path.glob("out/sweeps/*")
    record.rename(record.with_name(f"1999{record.name[4:]}"))
    publish(folder, "b")
    assert command("prune out --yes").status == 0 and stored(folder) == left


def before_first(monkeypatch, method, prefix, action):
    """Has another command act just before prune first writes or deletes a file with this prefix."""
    real, pending = getattr(Folder, method), [action]

    def overtaken(folder, name, *data):
        if pending and name.startswith(prefix):
            pending.pop()()
        real(folder, name, *data)

    monkeypatch.setattr(Folder, method, overtaken)


@pytest.mark.parametrize(
    ("method", "prefix"), [("write", "facts/"), ("write", "traces/"), ("delete", "traces/")]
)
def test_a_compaction_beside_it_loses_nothing_and_brings_nothing_back(command, monkeypatch, method, prefix):
    folder = two_sweeps("out")
    before = read("out").traces.collect()
    listed = shard_files.listing
    before_first(monkeypatch, method, prefix, lambda: compaction.merge(folder, list(listed(folder).values())))
    assert command("prune out --yes").status == 0 and stored(folder) == "bd"
    assert_identical(read("out").traces, before)


def test_a_sweep_that_begins_meanwhile_keeps_its_cells_and_is_the_latest(command, monkeypatch):
    folder = two_sweeps("out")
    before_first(monkeypatch, "write", "plans/", lambda: publish(folder, "c"))
    assert "Kept 1 cell" in command("prune out --yes").out
    assert (stored(folder), planned(folder)) == ("bcd", "c")

    folder = two_sweeps("other")
    before_first(monkeypatch, "write", "latest.json", lambda: publish(folder, "c"))
    assert command("prune other --yes --learners D").status == 0 and planned(folder) == "c"


def test_damaged_shards_and_the_users_files_stay(command, tmp_path):
    folder = two_sweeps("out")
    mixed, data = made_up({"a": range(4, 6), "b": range(4, 6)}, 5)
    shards.save(folder, mixed, data[:-1] + b"?")
    folder.write(no_facts := made_up({"a": range(6, 8)}, 6)[0].name, b"torn")
    theirs = [
        mixed.name,
        mixed.facts_name,
        no_facts,
        "traces/mine.parquet",
        "sweeps/notes.json",
        "report.html",
    ]
    for name in theirs[3:]:
        folder.write(name, b"mine")
    before = list(map(folder.read, theirs))
    pruned = command("prune out --yes")
    assert pruned.status == 0 and mixed.name in pruned.out and no_facts in pruned.out
    assert list(map(folder.read, theirs)) == before

    (tmp_path / "out/latest.json").unlink()
    assert command("prune out --yes").status == 2 and "b" in stored(folder)


def test_a_rewritten_shard_keeps_every_column(command):
    folder, _ = filled("out", [])
    traces = pl.read_parquet(made_up({"a": range(4), "b": range(4)}, 1)[1]).with_columns(later=1.5)
    facts = pl.DataFrame({"cell": ["a", "b"], "later": [6, 7]})
    shards.save(folder, *shards.encode(traces, [Span("a", 0, 4, 1), Span("b", 0, 4, 1)], facts))
    publish(folder, "b")
    assert command("prune out --yes").status == 0
    assert_identical(plain_scan("out"), traces.filter(cell="b"))
    assert pl.read_parquet(io.BytesIO(folder.read(folder.names("facts")[0])))["later"].to_list() == [7]


@pytest.mark.parametrize("fixture", ["format-1", "format-2"])
def test_folders_of_earlier_releases(command, fixture):
    shutil.copytree(ROOT / "tests" / "fixtures" / fixture, "out")
    before = read("out")
    kept = before.cells.filter(learner="skipper")["cell"].to_list()
    assert [command(f"prune out --yes {flags}").status for flags in ("", "--learners skipper_doubling")] == [
        0,
        0,
    ]
    assert_identical(plain_scan("out"), before.traces.filter(pl.col("cell").is_in(kept)))
    assert read("out", everything=True).cells.filter(pl.col("pruned").is_null())["cell"].to_list() == kept
    assert not os.path.exists("out/summary.parquet")


@pytest.mark.slow
def test_on_s3(command, monkeypatch):
    with moto(monkeypatch) as (_, out):
        folder = two_sweeps(out)
        before = keys(read(out).traces)
        assert command("prune --yes", out).status == 0
        assert stored(folder) == planned(folder, True) == "bd" and keys(read(out).traces) == before


@pytest.mark.slow
def test_every_command_works_afterwards_and_no_report_shows_what_is_gone(command, unreported, tmp_path):
    assert unreported(f"{SMALL} learner=exp3 delays.d=5").status == 0
    assert command(f"{SMALL} learner=exp3,uniform").status == 0
    before, page = lagbandit.load("out").traces.collect(), tmp_path / "out/report.html"
    assert command("prune out --yes").status == 0 and page.exists()
    assert_identical(plain_scan("out"), before)

    assert "lagbandit report out" in command("prune out --learners uniform --yes").out
    assert not page.exists() and not list(tmp_path.glob("out/figures/*"))
    assert "1 of 2 done" in command("status out").out
    assert command("report out --all").status == 0
    assert pl.read_parquet("out/summary.parquet").drop_nulls("regret_mean")["learner"].to_list() == ["exp3"]
    assert "1 simulated, 1 reused" in unreported(f"{SMALL} learner=exp3,uniform").err
    assert_identical(lagbandit.load("out").traces, before)


@pytest.mark.slow
def test_pruning_the_learner_that_violates_a_claim_does_not_clear_it(command, unreported, write, tmp_path):
    write(
        "s.yaml",
        """
        grids: [{learner: [exp3, uniform], delays: none, claims: {b: T/10000, loose: T}}]
        ledger:
          - {name: lost, claim: Lost, where: {learner: uniform}, checks: [{check: bound, of: b}]}
          - {name: part, claim: Part, checks: [{check: bound, of: loose}]}
          - {name: still, claim: Still, checks: [{check: bound, of: b}]}
          - {name: kept, claim: Kept, where: {learner: exp3}, checks: [{check: bound, of: loose}]}
        """,
    )
    unreported(f"{SMALL} study=s.yaml seeds=256")
    before = lagbandit.load("out").ledger["verdict"].to_list()
    assert command("prune out --yes --learners uniform").status == 0
    assert before[::2] == ["violated"] * 2
    assert lagbandit.load("out").ledger["verdict"].to_list() == ["incomplete"] * 2 + before[2:]
    for text in (command("report out").out, (tmp_path / "out/report.html").read_text()):
        assert "1 of 2 cells pruned, of uniform" in text
    refused = command("bundle out")
    assert refused.status == 2 and "uniform were pruned" in refused.err


@pytest.mark.slow
def test_a_stale_version_of_a_plug_in_does_not_become_current_again(command, unreported, write):
    write("mine.py", "def late(horizon):\n    return [int(open('d.txt').read())] * horizon\n")
    for delay, learner in (("1", "exp3"), ("2", "uniform")):
        write("d.txt", delay)
        unreported(f"{SMALL} delays=mine.late learner={learner}")
    assert command("prune out --yes --learners uniform").status == 0
    write("d.txt", "1")  # so that only the version's number says that the first cell was found stale
    assert "1 simulated" in unreported(f"{SMALL} delays=mine.late learner=exp3").err


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "left"), [("", "abcde"), ("y", "bd")])
def test_on_a_terminal_it_asks(tmp_path, answer, left):
    folder, (ours, theirs) = two_sweeps(tmp_path), pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    line = [sys.executable, "-m", "lagbandit", "prune", tmp_path]
    subprocess.run(line, stdin=theirs, stdout=theirs, check=True, timeout=120)
    assert b"[y/N]" in os.read(ours, 1 << 16) and stored(folder) == left
    os.close(ours)
    os.close(theirs)
