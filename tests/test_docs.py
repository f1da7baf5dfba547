"""Every command and Python block in the manual runs, with the exit status and the output that its page gives.

The `sbatch` lines are run by tests/sweep/test_slurm.py.
"""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

import lagbandit
from support import manual
from support.manual import CLUSTER_PAGE, EXEMPT, PAGES, ROOT, blocks_of, commands_of, follow, prose_of

# The only commands that do not run as they are typed: how each starts, and the words that are added to it.
SMALLER = {
    "README.md": {
        "scripts/run": "grids=uniform,control budget=0 cluster=inline",
        "lagbandit worst-case": "horizon=1024 --trials 50",
    },
    "docs/methods/findings.md": {"lagbandit run --config-dir docs/examples/worlds": "horizon=2000 seeds=2"},
}
SHARING_PAGE = "docs/how-to/share-results.md"
WITH_THEIR_OWN_TEST = (CLUSTER_PAGE, SHARING_PAGE)
BLOCKS = [(name, block) for name, page in PAGES.items() for block in blocks_of(page)]
RUNNABLE = list(dict.fromkeys(name for name, block in BLOCKS if block.language in ("sh", "python")))


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """An empty folder, with lagbandit's environment active. Python's calls run inline, as the commands do."""
    monkeypatch.chdir(tmp_path)
    for name in ("run", "profile"):
        monkeypatch.setattr(lagbandit, name, partial(getattr(lagbandit, name), cluster="inline"))
    with mock.patch.dict(
        os.environ, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}", COLUMNS="120"
    ):
        yield


def copy_from_the_clone(page):
    """Copies only what the page's blocks name, so that any other page starts with nothing."""
    code = "".join(block.text for block in blocks_of(page))
    for folder in ("docs/examples", "scripts"):
        if f"{folder}/" in code:
            shutil.copytree(ROOT / folder, folder)
    if "scripts/run" in code:  # as scripts/install leaves the clone, so that nothing is installed again
        for file in ("pyproject.toml", "requirements.txt"):
            shutil.copy(ROOT / file, file)
        Path(".venv/bin").mkdir(parents=True)
        shutil.copy(shutil.which("lagbandit"), ".venv/bin")
        manual.run("cat requirements.txt pyproject.toml <(pwd) | cksum >.venv/requirements.txt.installed", 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in RUNNABLE if name not in WITH_THEIR_OWN_TEST])
def test_a_page(name, terminal):
    copy_from_the_clone(PAGES[name])
    follow(PAGES[name], SMALLER.get(name))


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SMALLER)
def test_a_heavy_page_at_its_full_size(name, terminal):
    copy_from_the_clone(PAGES[name])
    follow(PAGES[name])


@pytest.mark.slow
def test_the_page_on_clusters(terminal):
    copy_from_the_clone(PAGES[CLUSTER_PAGE])
    with TemporaryDirectory(dir="/tmp") as short:  # Ray's sockets need a short path
        os.environ.update(LAGBANDIT_CLUSTER=f"{short}/c", PYTHON=sys.executable)
        try:
            follow(PAGES[CLUSTER_PAGE])
            assert not Path(short, "c").exists()
        finally:
            if Path(short, "c").exists():
                manual.run("scripts/cluster stop", 0)


def stored_means(folder):
    summary = lagbandit.load(folder, everything=True).summary
    return summary.select("cell", "learner", runs="seeds", regret="regret_mean").sort("cell")


def assert_the_recipe_gives(means):
    (recipe,) = [block.text for block in blocks_of(PAGES[SHARING_PAGE]) if block.language == "python"]
    exec(recipe, scope := {})
    assert_frame_equal(scope["regrets"].select(means.columns).sort("cell"), means, check_dtypes=False)


RECORDING = """
class Recording:
    def act(self, t):
        return t % 2

    def learn(self, t, feedback):
        pass

    def record(self):
        return {"one": 1.0}
"""


@pytest.mark.slow
def test_the_page_on_sharing_and_its_recipe_for_reading_without_lagbandit(terminal, unreported):
    follow(PAGES[SHARING_PAGE])
    sent = Path("results/sent")
    means = stored_means(sent)
    assert len(means) == 5
    assert_the_recipe_gives(means)

    # Some of the same runs in another shard, and a shard with more columns.
    Path("recording.py").write_text(RECORDING)
    unreported("run learner=exp3,recording.Recording delays.d=0 horizon=1e4 seeds=3 cluster=inline out=more")
    for part in ("facts", "traces", "plans", "sweeps"):
        shutil.copytree(f"more/{part}", sent / part, dirs_exist_ok=True)
    shards = {file: pl.read_parquet(file) for file in sent.glob("traces/*")}
    assert pl.concat(shard.select("cell", "seed", "t") for shard in shards.values()).is_duplicated().any()
    means = stored_means(sent)
    assert len(means) == 6
    assert_the_recipe_gives(means)

    # Polars takes its columns from the first file, so the wider shard is put first, and then last.
    wider = next(file for file, shard in shards.items() if "record.one" in shard.columns)
    for digit in "0f":
        wider = wider.rename(wider.with_stem(digit * len(wider.stem)))
        assert_the_recipe_gives(means)


def test_no_command_is_left_out():
    """`follow` passes over only the exempt lines, and those that test_slurm.py reads from its one page."""
    commands = [(name, command) for name, page in PAGES.items() for command in commands_of(page)]
    assert {name for name, _ in commands} <= set(RUNNABLE)
    assert {name for name, command in commands if command.needs_slurm} == {CLUSTER_PAGE}
    assert [(name, command.line) for name, command in commands if command.line in EXEMPT] == [
        ("README.md", "source .venv/bin/activate"),
        ("README.md", "scripts/test"),
    ]
    for name, starts in SMALLER.items():
        for start in starts:
            assert sum(command.line.startswith(start) for command in commands_of(PAGES[name])) == 1


def test_no_block_is_left_out():
    """A command could hide in a block of another language, or in one that is indented."""
    for name, page in PAGES.items():
        assert not re.search(r"```|~~~|\n\n(    |\t)", prose_of(page)), name
        saved = [block.saved_as for block in blocks_of(page) if block.saved_as]
        assert re.findall(r"Save\s+this\s+as\s+`([^`]+)`", page) == saved, name
    unread = [
        (name, block.language)
        for name, block in BLOCKS
        if not (block.commands or block.is_output or block.language in ("python", "yaml"))
    ]
    # A diagram, and what `check` prints about a learner with a bug.
    assert unread == [("docs/development/architecture.md", ""), ("docs/reference/check.md", "text")]


def test_the_yaml_parses():
    parsed = [yaml.safe_load(block.text) for _, block in BLOCKS if block.language == "yaml"]
    assert parsed and all(isinstance(each, dict) for each in parsed)


def test_a_saved_file_is_the_same_as_its_copy_in_the_examples():
    copies = [
        (file, block.text)
        for _, block in BLOCKS
        if block.saved_as
        for file in (ROOT / "docs/examples").rglob(block.saved_as)
    ]
    assert copies and [file for file, text in copies if file.read_text() != text] == []


def anchors_of(page):
    """As GitHub makes them. A repeated heading gets a number."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading).lower()
        anchors.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    repeats = [anchors[:place].count(anchor) for place, anchor in enumerate(anchors)]
    return [f"{anchor}-{count}" if count else anchor for anchor, count in zip(anchors, repeats, strict=True)]


def resolves(link, source):
    path, _, anchor = link.partition("#")
    target = source.parent / path if path else source
    return target.exists() and (not anchor or anchor in anchors_of(target.read_text()))


@pytest.mark.parametrize("name", PAGES)
def test_the_links_resolve(name):
    prose = re.sub(r"`[^`]*`", "", prose_of(PAGES[name]))
    links = re.findall(r'(?:\]\(|src="|href=")(?!\w+:)([^\s)"]+)', prose)
    assert [link for link in links if not resolves(link, ROOT / name)] == []


def test_the_pages_that_the_source_names_exist():
    folders = ("pipeline", "analysis", "conf", "scripts", "tests", ".ci")
    files = [ROOT / "pyproject.toml", *(file for each in folders for file in (ROOT / each).rglob("*"))]
    named = {
        (str(file.relative_to(ROOT)), link.decode())
        for file in files
        if file.is_file() and not {"__pycache__", "fixtures"} & set(file.relative_to(ROOT).parts)
        for link in re.findall(rb"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_bytes())
    }
    assert named and sorted(each for each in named if not resolves(each[1], ROOT / "README.md")) == []


def test_the_generated_tables_are_up_to_date():
    script = [sys.executable, ROOT / "scripts/make_reference.py", "--check"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def page_with(line, shown=""):
    return f"```sh\n{line}\n```\n\nIt prints:\n\n```text\n{shown}\n```\n"


def test_a_true_page_passes(terminal):
    saved = "Save this\nas `a/b.txt`:\n\n```text\none  two\nthree 4.5\n```\n\n"
    lines = "export FILE=a/b.txt\ncat \\\n  $FILE  # a comment\necho ' # exit status 3'\n"
    lines += "lagbandit status 'no such folder'    # exit status 2"
    python = "```python\nx = 1\n```\n\n```python\ny = x + 1\n```\n"
    assert follow(saved + page_with(lines, "one two three ...\n# exit ... 3") + python)["y"] == 2


@pytest.mark.parametrize(
    ("line", "shown", "complaint"),
    [
        ("lagbandit status nowhere", "", "exits with 2, and the page says 0"),
        ("lagbandit status nowhere  # exit status 1", "", "exits with 2, and the page says 1"),
        ("lagbandit --version  # exit status 1", "", "exits with 0, and the page says 1"),
        ("false\ntrue", "", "exits with 1, and the page says 0"),
        ("lagbandit --help", "usage: ... no such words", "shows\nno such words"),
        ("echo one two", "two ... one", "shows\none"),
        ("echo one two three", "one three", "shows\none three"),
        ("echo regret 134.9", "34.9", "shows\n34.9"),
        ("echo regret 134.9", "regret 134", "shows\nregret 134"),
        ("echo one >&2", "one", "shows\none"),
    ],
)
def test_a_false_page_fails(line, shown, complaint, terminal):
    with pytest.raises(AssertionError, match=complaint):
        follow(page_with(line, shown))


def test_a_broken_link_is_found():
    readme = ROOT / "README.md"
    assert resolves("#what-it-finds", readme)
    assert not resolves("#nowhere", readme) and not resolves("nowhere.md", readme)
