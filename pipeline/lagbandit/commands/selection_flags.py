"""The arguments with which `plot` and `table` choose their cells and name them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TypedDict

from lagbandit.analysis import results
from lagbandit.errors import InputError


class Chosen(TypedDict):
    learners: list[str] | None
    where: dict[str, list[str]]
    labels: dict[str, str]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("results", metavar="DIR", help="a results folder, or s3://bucket/prefix")
    parser.add_argument("--all", action="store_true", default=False, help="cover every sweep in the folder")
    parser.add_argument(
        "--learners", type=names, default=None, metavar="NAME,...", help="these, in this order"
    )
    parser.add_argument(
        "--where", action="append", default=[], metavar="COLUMN=VALUE,...", help="such as delays.d=10,100"
    )
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        nargs=2,
        metavar=("NAME", "TEXT"),
        help="your own words for it",
    )


def load(args: Namespace) -> tuple[results.Results, Chosen]:
    where = {}
    for condition in args.where:
        column, equals, values = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE, such as delays.d=10, not '{condition}'.")
        if column.strip() in where:
            raise InputError(f"--where names {column} twice. List its values once, as in delays.d=10,100.")
        where[column.strip()] = [values] if values.startswith("[") else names(values)
    chosen = Chosen(learners=args.learners, where=where, labels=dict(args.label))
    return results.load(args.results, args.all), chosen


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def suffix(path: str) -> str:
    return Path(path).suffix.lower()
