"""Nothing that we did not write is replaced, and nothing of ours is taken for the user's."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.internals import Folder, generated_files, main
from support.sweep_tools import ROOT

SMALL = "arms=2 horizon=100 delays.d=2 seeds=4 learner=exp3 cluster=inline"
NAMES = st.sampled_from(["a.pdf", "b.pdf", "a.lagbandit.pdf"])


def put(out, files):
    for name, text in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text)


class Killed(Exception):
    pass


class Mortal(Folder):
    def __init__(self, out, writes):
        super().__init__(out)
        self.writes = writes

    def write(self, name, data):
        if self.writes == 0:
            raise Killed
        self.writes -= 1
        super().write(name, data)


@given(
    st.lists(NAMES | st.tuples(st.sets(st.sampled_from(["a.pdf", "b.pdf"])), st.integers(0, 4)), max_size=8)
)
def test_through_any_edits_and_kills_the_users_files_stay_and_ours_are_replaced(tmp_path_factory, events):
    out, theirs = tmp_path_factory.mktemp("out"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generated_files, "older_than", lambda age, name: True)  # keeps only the newest receipt
        for number, event in enumerate([*events, ({"a.pdf"}, 9)]):
            if isinstance(event, str):
                theirs[event] = f"theirs {number}"
                put(out, {event: theirs[event]})
                continue
            names, writes = event
            files = [(name, b"ours %d" % number) for name in sorted(names)]
            with suppress(Killed):
                places = generated_files.write(Mortal(out, writes), "report", files)
    found = {path.name: path.read_text() for path in out.glob("*.pdf")}
    assert found == theirs | {places["a.pdf"]: f"ours {number}"} and places["a.pdf"] not in theirs
    assert (places["a.pdf"] == "a.pdf") == ("a.pdf" not in theirs)


@pytest.mark.slow
def test_a_papers_folder_keeps_its_own_figures_tables_and_pages(tmp_path, capsys):
    theirs = dict.fromkeys(["tables/cells.csv", "figures/profile_delays.pdf", "profile.html"], "mine")
    put(tmp_path, theirs)
    assert main(["run", *SMALL.split(), f"out={tmp_path}"]) == 0
    assert "tables/cells.lagbandit.csv" in capsys.readouterr().err
    assert "exp3" in (tmp_path / "tables" / "cells.lagbandit.csv").read_text()
    put(tmp_path, edited := {"report.html": "annotated"})
    assert main(["report", str(tmp_path)]) == 0
    assert "report.lagbandit.html" in capsys.readouterr().out
    assert main(["profile", *SMALL.split(), f"out={tmp_path}"]) == 0
    assert "profile.lagbandit.html" in capsys.readouterr().out
    assert all((tmp_path / name).read_text() == text for name, text in (theirs | edited).items())
    assert not list(tmp_path.rglob("*.lagbandit.lagbandit.*"))


@pytest.mark.slow
def test_the_first_releases_report_is_redrawn_and_the_users_files_beside_it_stay(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "out")
    drawn = ["report.html", "tables/cells.csv", "figures/gone.png"]
    put(out, dict.fromkeys(drawn, "old") | {"report.json": json.dumps(drawn), "tables/cells.md": "mine"})
    assert main(["report", str(out)]) == 0
    assert "<html" in (out / "report.html").read_text() and "skipper" in (out / drawn[1]).read_text()
    assert not (out / "figures" / "gone.png").exists() and (out / "tables" / "cells.md").read_text() == "mine"
    assert [path.name for path in out.rglob("*.lagbandit.*")] == ["cells.lagbandit.md"]
    assert json.loads((out / "format.json").read_text()) == {"format": 1}


@pytest.mark.slow
def test_verdicts_come_from_a_read_only_folder(tmp_path):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "out")
    out.chmod(0o555)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    command = [*bound_by_modes, sys.executable, "-m", "lagbandit", "report", out, "--bound", "tiny=-T"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "tiny" in done.stdout and "Permission denied" in done.stderr


def test_a_folder_that_ray_would_delete_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    job = {"runtime_env": {"working_dir": "gcs://_ray_pkg_0123.zip"}, "metadata": {}}
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", json.dumps(job))
    for out in [], ["out=results"], [f"out={tmp_path}/runtime_resources/working_dir_files/_ray_pkg_0123/x"]:
        assert main(["run", *SMALL.split(), *out]) == 2
        assert "which Ray deletes" in capsys.readouterr().err and not os.listdir(tmp_path)


def test_links_folders_and_the_files_of_a_damaged_receipt_are_the_users(tmp_path):
    folder, names = Folder(tmp_path), ["link.pdf", "dangling.pdf", "folder.pdf"]
    generated_files.write(folder, "report", [("link.pdf", b"old")])
    (tmp_path / "link.pdf").rename(tmp_path / "moved")
    (tmp_path / "link.pdf").symlink_to("moved")
    (tmp_path / "dangling.pdf").symlink_to("nowhere")
    (tmp_path / "folder.pdf").mkdir()
    places = generated_files.write(folder, "report", [(name, b"new") for name in [*names, "a.pdf"]])
    assert all(places[name] != name for name in names) and (tmp_path / "link.pdf").read_bytes() == b"old"
    for receipt in tmp_path.glob("receipts/*"):
        receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"files": {"a.pdf": 5}}))
    assert generated_files.write(folder, "report", [("a.pdf", b"newer")]) == {"a.pdf": "a.lagbandit.pdf"}


def test_the_first_releases_profile_is_ours_beside_a_later_receipt_and_a_copy_of_todays_is_not(tmp_path):
    old, line = tmp_path / "old", ["profile", *SMALL.split(), "--no-simulation"]
    generated_files.write(Folder(old), "report", [("report.html", b"later")])
    put(old, {"profile.html": "<h1>Profile of the delays</h1>"})
    assert main([*line, f"out={old}"]) == 0
    assert not list(old.rglob("*.lagbandit.*"))
    put(tmp_path / "new", {"profile.html": (old / "profile.html").read_text() + "my notes"})
    places = generated_files.write(Folder(tmp_path / "new"), "profile", [("profile.html", b"ours")])
    assert places == {"profile.html": "profile.lagbandit.html"}
