"""Every command in the README and the docs gives the right status, and every Python example runs.

A command is a line of a code block that starts with `lagbandit` or `scripts/run`. Only its sizes change, and
where it runs: `cluster=attach` gets a cluster on loopback, `s3://` a server there, and the rest run inline.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import lagbandit
from support.internals import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SIMULATING = ("run", "profile", "worst-case")
# The starts of the commands that the docs say end in a finding. They keep longer games, and give status 1.
FINDINGS = (
    "run --config-dir conf study=mine",
    "worst-case learner=delayed_ucb ",
    "worst-case learner=exp3 ",
    "worst-case learner=proof.",
)
PAPER = ("run",)  # its claim `fixed_delay` needs long games, so it is violated in the short ones played here
# The block in compiler.md is a line of our own source, and no example.
PYTHON_PAGES = [page for page in PAGES if "```python" in page.read_text() and page.name != "compiler.md"]


def commands_in(text):
    fenced = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    indented = re.findall(r"\n\n((?: {4}.*\n)+)", text)
    for line in "".join([*fenced, *indented]).replace("\\\n", " ").splitlines():
        if found := re.match(r"\s*(?:\$ )?(?:(?:\S*/)?lagbandit (.*)|scripts/(run\b.*))", line):
            yield tuple(shlex.split((found[1] or found[2]).partition(" > ")[0], comments=True))


COMMANDS = {words: page.name for page in PAGES for words in commands_in(page.read_text())}


def keys_of(words):
    return dict(word.split("=", 1) for word in words if re.match(r"[\w.]+=", word))


def is_finding(words):
    return " ".join(words).startswith(FINDINGS)


def small(words):
    """The command with overrides added, which replace those before them."""
    keys, name = keys_of(words), words[0]
    if name == "check":
        return [*words, "horizon=256"]
    if name not in SIMULATING:
        return list(words)
    if is_finding(words):
        sizes = ["horizon=1e4"] if name == "run" else ["horizon=1024", "trials=64"]
        return [*words, "cluster=inline", *sizes]
    more = {"seeds": 4, "max_seeds": 8, "trials": 8, "cluster": "inline"}
    if keys.get("cluster") == "attach":
        more |= {"cluster": "attach", "cluster.address": "auto", "learner": "exp3"}
    if "horizon" in keys or not any(key.endswith(".path") for key in keys):
        horizons = min(keys.get("horizon", "").count(",") + 1, 3)
        more["horizon"] = ",".join(str(256 * 2**step) for step in range(horizons))
    if name == "run" and ("instances" in keys or "study" in keys or len(words) == 1):
        more["instances"] = 2
    if words == PAPER:
        more["study"] = "paper"  # a horizon would ask for a grid of one's own
    kept = [word for word in words if not word.startswith("cluster.")]
    trials = ["--trials=8"] if any(word.startswith("--trials") for word in words) else []
    return [*kept, *(f"{key}={value}" for key, value in more.items()), *trials]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The examples, as from the repository's root, with the tutorial's files where its reader saves them."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    shutil.copytree(ROOT / "docs/examples/tutorial", folder, dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="class")
def cluster():
    script = ROOT / "scripts/cluster"
    with ExitStack() as stack:
        state = stack.enter_context(TemporaryDirectory(dir="/tmp"))  # Ray's sockets need a short path
        env = os.environ | {"LAGBANDIT_CLUSTER": f"{state}/c", "PYTHON": sys.executable}
        exports = subprocess.check_output([script, "start", "1"], env=env, text=True)
        stack.callback(subprocess.check_call, [script, "stop"], env=env)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.delenv("RAY_AUTH_TOKEN", raising=False)
        for name, value in re.findall(r"(RAY_\w+)=(\S+)", exports):
            patch.setenv(name, value)
        yield


def play(words, monkeypatch):
    produce(words, monkeypatch)
    with ExitStack() as stack:
        if any("s3://" in word for word in words):
            from support.sweep_tools import moto

            _, out = stack.enter_context(moto(monkeypatch))
            words = [re.sub(r"s3://[^/]+", out, word) for word in words]
        return main(small(words))


def produce(texts, monkeypatch):
    """Run whichever commands in the docs write the folders that these texts need."""
    for other in COMMANDS:
        keys = keys_of(other)
        out = keys.get("out") or f"results/{keys.get('study', 'paper' if other == PAPER else other[0])}"
        needed = other != texts and any(out in text and text != f"out={out}" for text in texts)
        if other[0] in SIMULATING and needed and not Path(out).exists():
            play(other, monkeypatch)


def test_the_commands_are_found():
    text = "Prose.\nlagbandit reads files.\n\n    lagbandit list\n\n"
    text += '```sh\nscripts/run a=1 \\\n  --bound "x y"  # a comment\n```\n'
    assert list(commands_in(text)) == [("run", "a=1", "--bound", "x y"), ("list",)]
    assert {"run", "report", "profile", "worst-case", "check", "list"} <= {words[0] for words in COMMANDS}
    assert all(any(" ".join(words).startswith(start) for words in COMMANDS) for start in FINDINGS)


def each_command(attaching):
    chosen = [words for words in COMMANDS if ("cluster=attach" in words) == attaching]
    return pytest.mark.parametrize(
        "words", chosen, ids=lambda each: f"{COMMANDS[each]}: {' '.join(each)[:70]}"
    )


@pytest.mark.slow
class TestOnOneCluster:
    @each_command(attaching=True)
    def test_a_command(self, words, checkout, cluster, monkeypatch):
        with chdir(checkout):
            assert play(words, monkeypatch) == 0


@pytest.mark.slow
@each_command(attaching=False)
def test_a_command(words, checkout, short_search, monkeypatch):
    with chdir(checkout):
        assert play(words, monkeypatch) == (1 if is_finding(words) or words == PAPER else 0)
        if words == PAPER:
            ledger = lagbandit.load("results/paper").ledger
            assert ledger.filter(verdict="violated")["name"].to_list() == ["fixed_delay"]
        if "study=mine" in words:
            verdicts = lagbandit.load("results/mine").verdicts.filter(bound="my_bound", learner="fast")
            assert set(verdicts["verdict"]) == {"holds"}


@pytest.mark.slow
@pytest.mark.parametrize("page", PYTHON_PAGES, ids=lambda page: page.name)
def test_the_python_on_a_page(page, checkout, monkeypatch):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    if page.name == "figures.md":  # its block draws the results of a sweep that the reader has run
        blocks.insert(0, 'results = lagbandit.load("results/pair")')
    monkeypatch.setattr(lagbandit, "profile", partial(lagbandit.profile, seeds=4, cluster="inline"))
    monkeypatch.setattr(lagbandit, "run", partial(lagbandit.run, cluster="inline"))
    given = {"__name__": "__main__", "lagbandit": lagbandit}
    scope = dict(given)
    with chdir(checkout):
        produce(re.findall(r'load\("(.*?)"', "".join(blocks)), monkeypatch)
        for block in blocks:
            exec(block, scope)
    assert scope.keys() - given.keys() - {"__builtins__"}
