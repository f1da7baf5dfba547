"""Reads the pages of the manual, and follows one as its reader would."""

import os
import re
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from support.internals import main

ROOT = Path(__file__).parents[2]
PAGES = {
    str(file.relative_to(ROOT)): file.read_text()
    for file in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
CLUSTER_PAGE = "docs/how-to/run-on-a-cluster.md"
EXEMPT = ("scripts/test", "source .venv/bin/activate")  # the tests are running, in that environment
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SIMULATING = ("run", "profile", "worst-case")


class Command(NamedTuple):
    line: str
    status: int

    @property
    def needs_slurm(self):
        return self.line.startswith("sbatch ")


class Block(NamedTuple):
    language: str
    text: str
    saved_as: str | None  # the path in "Save this as `path`:"
    is_output: bool  # whether it is text that follows an `sh` block, in the same section

    @property
    def commands(self):
        if self.language != "sh" or self.saved_as:
            return []
        lines = filter(None, map(str.strip, self.text.replace("\\\n", "").splitlines()))
        return [command_of(line) for line in lines]


def command_of(line):
    typed, comment = re.fullmatch(r"""((?:'[^']*'|"[^"]*"|[^'"])*?)(?:\s+#(.*))?""", line).groups("")
    status = re.search(r"exit status (\d+)$", comment)
    return Command(typed, int(status[1]) if status else 0)


def blocks_of(page):
    blocks, end = [], 0
    for found in FENCED.finditer(page):
        (language, text), prose, end = found.groups(), page[end : found.start()], found.end()
        saved = re.search(r"Save\s+this\s+as\s+`([^`]+)`:\s*\Z", prose)
        after_commands = bool(blocks and blocks[-1].commands) and "\n#" not in prose
        blocks.append(Block(language, text, saved and saved[1], language == "text" and after_commands))
    return blocks


def commands_of(page):
    return [command for block in blocks_of(page) for command in block.commands]


def prose_of(page):
    return FENCED.sub("", page)


def first_missing(shown, printed):
    """The first piece of `shown` that is not printed in its turn. `...` and line breaks end pieces."""
    position = 0
    for piece in filter(None, map(str.strip, re.split(r"\.\.\.(?!\.)|\n", shown))):
        pattern = r"\s*".join(re.escape(character) for character in "".join(piece.split()))
        pattern = r"(?<!\w)" * piece[0].isalnum() + pattern + r"(?!\w|[.,]\d)" * piece[-1].isalnum()
        if not (found := re.compile(pattern).search(printed, position)):
            return piece
        position = found.end()
    return None


def follow(page, smaller=None):
    """Does all that the page says, in the working folder, and returns the names that its Python defines.

    `smaller` maps the start of a heavy command to the words that are added to it. Its numbers then differ
    from the page's, so only the words up to the first `...` are compared. A command may change `os.environ`.
    """
    scope, printed, shrunk = {"__name__": "__main__"}, "", False
    for block in blocks_of(page):
        if block.saved_as:
            Path(block.saved_as).parent.mkdir(parents=True, exist_ok=True)
            Path(block.saved_as).write_text(block.text)
        elif block.language == "python":
            exec(block.text, scope)
        elif block.is_output:
            missing = first_missing(block.text.partition("...")[0] if shrunk else block.text, printed)
            assert missing is None, f"The page shows\n{missing}\nbut the output is\n{printed}"
        elif block.commands:
            printed, shrunk = "", False
            for command in block.commands:
                if command.line not in EXEMPT and not command.needs_slurm:
                    more = [
                        words for start, words in (smaller or {}).items() if command.line.startswith(start)
                    ]
                    printed += run(" ".join([command.line, *more]), command.status)
                    shrunk |= bool(more)
    return scope


def run(line, expected):
    """Returns what the line prints. A plain `lagbandit` command runs in this process, to save its imports."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", line)
    is_plain = line.startswith("lagbandit ") and not set(unquoted) & set("<>|&;")
    status, out, err = in_this_process(line) if is_plain else in_bash(line)
    assert status == expected, f"{line}\nexits with {status}, and the page says {expected}:\n{out}{err}"
    return out


def in_this_process(line):
    split = subprocess.run(["bash", "-c", rf"printf '%s\0' {line}"], capture_output=True, text=True)
    assert split.returncode == 0, split.stderr
    _, *words, _ = split.stdout.split("\0")
    if words[0] in SIMULATING and not any(word.startswith("cluster=") for word in words):
        words.append("cluster=inline")  # the results are the same, and Ray takes long to start
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        status = main(words)
    return status, out.getvalue(), err.getvalue()


def in_bash(line):
    """The variables that the line exports are kept for the next one, as in a terminal."""
    with NamedTemporaryFile("r") as variables:
        script = f"{line}\nstatus=$?\nenv -0 -u _ -u SHLVL >{variables.name}\nexit $status"
        done = subprocess.run(
            ["bash", "-c", script], capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        if exported := dict(entry.split("=", 1) for entry in variables.read().split("\0") if entry):
            os.environ.clear()
            os.environ.update(exported)
    return done.returncode, done.stdout, done.stderr
