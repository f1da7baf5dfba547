"""Prints lagbandit's log messages, where the user has not set up logging."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def shown() -> Iterator[None]:
    """Prints the log's messages until the context ends."""
    log, handler = logging.getLogger("lagbandit"), _Printer()
    level = log.level
    log.setLevel(level or logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class _Printer(logging.Handler):
    """Prints to the current sys.stderr, which a progress bar takes over. A notebook shows that in red."""

    def emit(self, record: logging.LogRecord) -> None:
        calm = in_notebook() and record.levelno < logging.WARNING
        with suppress(OSError):  # nobody is reading
            print(self.format(record), file=sys.stdout if calm else sys.stderr)
