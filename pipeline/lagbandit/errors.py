"""The errors that a user can put right, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, an option or an argument is wrong. The command line exits with status 2."""


class LimitError(InputError):
    """The input is valid, but past one of the limits in `limits`."""


class IrreproducibleError(InputError):
    """A plug-in's result does not follow from its seed. It is not tried again, since it may pass by luck."""


class RunError(RuntimeError):
    """A learner failed where no cell can show it. The command line exits with status 3."""


class StoreError(RuntimeError):
    """The disk, the S3 server or the cluster failed. The command line exits with status 2."""


class ReadOnlyError(StoreError):
    """The results folder may not be written to."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match if it looks like a typo."""
    names = sorted(set(known))
    if close := get_close_matches(str(name), names, n=1):
        return InputError(f"Unknown {what} '{name}'. Did you mean '{close[0]}'?")
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(f"Unknown {what} '{name}'. Choose from: {listed or 'nothing'}.")
