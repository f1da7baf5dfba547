"""JSON that a user has edited or damaged gives a clear error, or is left out where it can be."""

import json
import shutil
from pathlib import Path

import pytest

from support.sweep_tools import ROOT


@pytest.fixture
def out(command):
    return Path(shutil.copytree(ROOT / "tests/fixtures/format-2", "out"))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("confidence", value) for value in ("x", "0.9", None, True, 95, -1, float("nan"))),
        *(("command", value) for value in ("run", ["run", 5], None)),
        *[("config", []), ("versions", {"ray": {}}), ("ledger", 5), ("title", []), ("study", 1)],
        *(("plan", value) for value in (5, "", "plans/\0")),
    ],
)
def test_a_wrong_entry_in_a_sweeps_record_is_named(command, out, key, value):
    record = json.loads((out / "latest.json").read_text())
    (record if key == "plan" else record["about"])[key] = value
    for file, line in [(min(out.glob("sweeps/*")), "table out --all"), (out / "latest.json", "status out")]:
        file.write_text(json.dumps(record))
        refused = command(line)
        assert refused.status == 2 and file.name in refused.err and key in refused.err


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000, '{"format": true}', '[{"cell": [], "error": 5}]'])
def test_damage_to_a_file_that_is_not_needed_stops_nothing(command, out, write, text):
    write("out/format.json", text)
    write("out/failures/20260101T000000.000000-00000000.json", text)
    assert command("status out").status == 0
    write("out/latest.json", text)
    assert command("status out").status == 2


@pytest.mark.parametrize("marker", ['{"format": 1, "paper": "a4"}', '{"format": true}', '{"format": 0}'])
def test_another_programs_format_json_is_not_replaced(command, write, marker):
    theirs = write("theirs/format.json", marker)
    assert command("run learner=uniform horizon=10 cluster=inline out=theirs").status == 2
    assert theirs.read_text() == marker
