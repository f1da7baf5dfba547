"""Arguments that several commands take."""

import re
from argparse import ArgumentParser
from collections.abc import Sequence

from lagbandit.errors import InputError


def add_config_dir(parser: ArgumentParser) -> None:
    purpose = "a folder with your own study/, learner/, losses/ or delays/ YAML"
    parser.add_argument("--config-dir", "-cd", action="append", default=[], metavar="DIR", help=purpose)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="in Hydra's grammar, sweeps included"
    )
    add_config_dir(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed")


def add_bound(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("--bound", action="append", default=[], metavar="[NAME=]FORMULA", help=purpose)


def named_bounds(given: Sequence[str]) -> dict[str, str]:
    bounds: dict[str, str] = {}
    for number, text in enumerate(given, 1):
        named = re.fullmatch(r"\s*([\w -]+?)\s*=(.*)", text, re.DOTALL)
        name, formula = named.groups() if named else ("conjecture" + f"_{number}" * (number > 1), text)
        if name in bounds:
            raise InputError(f"Two bounds are called '{name}'. Rename one.")
        bounds[name] = formula.strip()
    return bounds
