"""The flags that several commands take."""

from argparse import Action, ArgumentParser, Namespace


class Once(Action):
    """Stores a flag's value, and refuses a second one, which argparse would put in place of the first."""

    def __call__(self, parser: ArgumentParser, args: Namespace, value: object, flag: object = None) -> None:
        given = vars(args).setdefault("flags_given", set())
        if self.dest in given:
            parser.error(f"{flag} takes one value here, and was given twice.")
        given.add(self.dest)
        setattr(args, self.dest, value)


def add_force(parser: ArgumentParser) -> None:
    purpose = "replace the file of --out even if lagbandit did not write it, or it has been edited"
    parser.add_argument("--force", action="store_true", default=False, help=purpose)


def add_config_dir(parser: ArgumentParser) -> None:
    purpose = "a folder with your own study/, learner/, losses/ or delays/ YAML"
    parser.add_argument("--config-dir", "-cd", action="append", default=[], metavar="DIR", help=purpose)


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="in Hydra's grammar, sweeps included"
    )
    add_config_dir(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed")


def add_claim(parser: ArgumentParser) -> None:
    purpose = 'a lemma, such as "record.drift <= 2*eta*t" on every run or "mean(record.drift) <= t"'
    parser.add_argument("--claim", action="append", default=[], metavar="[NAME=]INEQUALITY", help=purpose)


def add_bound(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("--bound", action="append", default=[], metavar="[NAME=]FORMULA", help=purpose)
    parser.add_argument(
        "--probability",
        action=Once,
        type=float,
        metavar="P",
        help="each --bound holds for one run with this probability",
    )
    parser.add_argument(
        "--average", action="store_true", help="each --bound is on the average over instances"
    )
    add_claim(parser)
