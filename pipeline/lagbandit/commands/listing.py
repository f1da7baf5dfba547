"""List the studies, learners, losses and delays, with their parameters and defaults."""

import json
from argparse import ArgumentParser, Namespace
from inspect import getdoc

from rich.console import Console
from rich.padding import Padding

from lagbandit.cell import WorkerPayload
from lagbandit.commands import flags
from lagbandit.commands.exit_status import Exit
from lagbandit.config.options import load_option
from lagbandit.config.sources import PARTS, Sources
from lagbandit.config.study import read_study
from lagbandit.engine.compatibility import check_learner, feedback_of, knowledge_of
from lagbandit.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    flags.add_config_dir(parser)


def main(args: Namespace, console: Console) -> int:
    sources, status = Sources(args.config_dir), Exit.DONE
    for group in ("study", *PARTS):
        for name in sources.names(group):
            try:
                lines = _lines(group, name, sources)
            except InputError as error:
                lines, status = [f"Cannot be used. {error}"], Exit.REFUSED
            console.print(f"{group}={name}", style="bold")
            console.print(Padding("\n".join(filter(None, lines)), (0, 0, 0, 4), expand=False))
        console.print()
    console.print(
        "A default of null is tuned by theory, or found from the file or the delays. ??? must be given."
    )
    return status


def _lines(group: str, name: str, sources: Sources) -> list[str]:
    if group == "study":
        study = read_study(name, sources)
        return [study.question or study.title, "grids: " + ", ".join(grid.name for grid in study.grids)]
    option = load_option(group, name, sources, WorkerPayload())
    lines = [(getdoc(option.callee) or "").partition("\n")[0] if option.callee.__doc__ else ""]
    if group == "learner":
        check_learner(name, option.callee)
        knows = ", ".join(knowledge_of(option.callee))
        lines.append(f"feedback: {feedback_of(option.callee)}; knows in advance: {knows or 'nothing'}")
    shown = {
        key: v if isinstance(v, str) else json.dumps(v, default=repr) for key, v in option.defaults.items()
    }
    return [*lines, "  ".join(f"{group}.{key}={value}" for key, value in shown.items())]
