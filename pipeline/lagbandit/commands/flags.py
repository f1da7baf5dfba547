"""The flags that several commands take."""

from argparse import ArgumentParser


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
    parser.add_argument(
        "--probability", type=float, metavar="P", help="each --bound holds for one run with this probability"
    )
    parser.add_argument(
        "--average", action="store_true", help="each --bound is on the average over instances"
    )
