"""Print a file that runs lagbandit on a cluster, for you to save and edit.

lagbandit template slurm > job.sbatch      then: sbatch job.sbatch run study=paper out=/shared/paper
lagbandit template rayjob > rayjob.yaml    then: kubectl apply -f rayjob.yaml
"""

from argparse import ArgumentParser, Namespace
from importlib.metadata import version
from importlib.resources import files

from rich.console import Console

from lagbandit.commands.exit_status import Exit

TEMPLATES = {"slurm": "slurm.sbatch", "rayjob": "rayjob.yaml"}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=TEMPLATES, help="a SLURM batch script, or a RayJob for KubeRay")


def main(args: Namespace, console: Console) -> int:
    text = files("lagbandit.commands").joinpath("templates", TEMPLATES[args.kind]).read_text()
    console.out(text.replace("{ray_version}", version("ray")), end="")
    return Exit.DONE
