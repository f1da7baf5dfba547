"""Write the manual's tables that the code already knows. With --check, only name the stale pages."""

import json
import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from lagbandit import limits
from lagbandit.analysis import formatting
from lagbandit.analysis.report import glossary
from lagbandit.cell import WorkerPayload
from lagbandit.cli import COMMANDS
from lagbandit.config.options import REQUIRED, Option, load_option
from lagbandit.config.sources import Sources
from lagbandit.config.study import read_study
from lagbandit.engine.compatibility import feedback_of, knowledge_of

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
MAIN_VERDICTS = ["holds", "violated", "unrefuted", "inconclusive", "vacuous", "not applicable"]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(text.replace("|", r"\|") for text in row) + " |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:], ""])


def options(group: str) -> Iterator[Option]:
    sources = Sources([])
    return (load_option(group, name, sources, WorkerPayload()) for name in sources.names(group))


def parameters(option: Option) -> str:
    """Returns an option's parameters, each with its default if that is a plain value."""
    if option.reads_file:
        page = "logs" if option.name == "log" else "input-files"
        return f"`path`, and [its options]({page}.md)"

    def shown(name: str, value: object) -> str:
        if value in (None, [], (), REQUIRED):
            return f"`{name}`"
        text = (
            value if isinstance(value, str) else f"{value:g}" if type(value) is float else json.dumps(value)
        )
        return f"`{name}={text}`"

    return ", ".join(shown(*each) for each in option.defaults.items())


def described(option: Option) -> str:
    """Returns an option's description, with anything that Markdown would misread set as code."""
    return re.sub(r"\d*\*?\[[^\]]*\]", r"`\g<0>`", option.description)


def learners() -> str:
    def told(option: Option) -> str:
        return ", ".join(formatting.SYMBOLS.get(fact, f"`{fact}`") for fact in knowledge_of(option.callee))

    rows = (
        [f"`{each.name}`", described(each), told(each), feedback_of(each.callee), parameters(each)]
        for each in options("learner")
    )
    return table(["`learner=`", "What it is", "Is told", "Feedback", "Parameters"], rows)


def families(group: str) -> str:
    rows = ([f"`{each.name}`", described(each), parameters(each)] for each in options(group))
    return table([f"`{group}=`", "What they are", "Parameters"], rows)


def studies() -> str:
    sources = Sources([])
    rows = ([f"`{name}`", read_study(name, sources).question] for name in sources.names("study"))
    return table(["`study=`", "Asks"], rows)


def commands() -> str:
    rows = []
    for name, (module, purpose) in COMMANDS.items():
        import_module(f"lagbandit.commands.{module}").arguments(parser := ArgumentParser(add_help=False))
        flags = re.findall(r"^  (?:-\w+(?: \S+)?, )?(--[\w-]+)", parser.format_help(), re.MULTILINE)
        rows.append([f"`{name}`", purpose[0].upper() + purpose[1:], ", ".join(f"`{flag}`" for flag in flags)])
    return table(["Command", "Use it to", "Flags"], rows)


def largest_inputs() -> str:
    counts = {
        "Arms": limits.ARMS,
        "Rounds": limits.HORIZON,
        "Seeds of a cell": limits.SEEDS,
        "Cells": limits.CELLS,
        "Checkpoints": limits.CHECKPOINTS,
        "Trials of a search": limits.TRIALS,
        "With `switches=S`: K × S": limits.SWITCHING_ENTRIES,
        "With `switches=S`: T × K × S": limits.SWITCHING_STEPS,
    }
    sizes = {"An input file": limits.FILE_BYTES, "Pending feedback, for 64 seeds": limits.PENDING_BYTES}
    rows = [[name, f"{count:,}"] for name, count in counts.items()]
    return table(["What", "At most"], rows + [[name, f"{size >> 30} GiB"] for name, size in sizes.items()])


def main() -> int:
    terms = glossary.SYMBOLS | glossary.BOUNDS | glossary.WORDS
    tables = {
        "main verdicts": table(
            ["Verdict", "Meaning"], ([f"`{v}`", glossary.VERDICTS[v]] for v in MAIN_VERDICTS)
        ),
        "glossary": table(["Term", "Meaning"], terms.items()),
        "commands": commands(),
        "limits": largest_inputs(),
        "learners": learners(),
        "losses": families("losses"),
        "delays": families("delays"),
        "studies": studies(),
    }
    checking, stale = "--check" in sys.argv, 0
    for page in sorted(DOCS.rglob("*.md")):
        old = page.read_text()
        if (new := BLOCK.sub(lambda block: block[1] + tables[block[2]] + block[3], old)) != old:
            print(f"{'Out of date' if checking else 'Written'}: {page.relative_to(DOCS.parent)}")
            stale += checking
            if not checking:
                page.write_text(new)
    return int(stale > 0)


if __name__ == "__main__":
    sys.exit(main())
