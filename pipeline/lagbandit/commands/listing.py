"""List the studies, learners, losses and delays, with their parameters and defaults."""

import json
from argparse import ArgumentParser, Namespace

import yaml
from rich.console import Console
from rich.padding import Padding

from lagbandit.cell import WorkerPayload
from lagbandit.commands import flags
from lagbandit.commands.exit_status import Exit
from lagbandit.config.options import load_option
from lagbandit.config.sources import BUILT_IN, PARTS, Sources, is_built_in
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


def _study_lines(name: str, sources: Sources) -> list[str]:
    """A user's study is composed and checked. Of our own long ones, only the headings are looked up."""
    if is_built_in("study", name):
        written = yaml.load((BUILT_IN / "study" / f"{name}.yaml").read_bytes(), yaml.CBaseLoader)
        question, grids = written["question"], [grid["name"] for grid in written["grids"]]
    else:
        study = read_study(name, sources)
        question, grids = study.question or study.title, [grid.name for grid in study.grids]
    return [question, f"grids: {', '.join(grids)}"]


def _lines(group: str, name: str, sources: Sources) -> list[str]:
    if group == "study":
        return _study_lines(name, sources)
    option = load_option(group, name, sources, WorkerPayload())
    lines = [option.description]
    if group == "learner":
        check_learner(name, option.callee)
        knows = ", ".join(knowledge_of(option.callee))
        lines.append(f"feedback: {feedback_of(option.callee)}; knows in advance: {knows or 'nothing'}")
    shown = {
        key: v if isinstance(v, str) else json.dumps(v, default=repr) for key, v in option.defaults.items()
    }
    return [*lines, "  ".join(f"{group}.{key}={value}" for key, value in shown.items())]
