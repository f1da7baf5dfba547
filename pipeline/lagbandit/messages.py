"""Prints lagbandit's log messages, where the user has not set up logging."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lagbandit import env_vars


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


def hide_variables(record: logging.LogRecord) -> bool:
    """A filter for the log, which takes out any value that the config has read from the environment."""
    if env_vars.in_config:
        record.msg, record.args = env_vars.hidden(record.getMessage()), ()
    return True


logging.getLogger("lagbandit").addFilter(hide_variables)


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class _Printer(logging.Handler):
    """Prints to the current sys.stderr, which a progress bar takes over. A notebook shows that in red."""

    def emit(self, record: logging.LogRecord) -> None:
        calm = in_notebook() and record.levelno < logging.WARNING
        with suppress(OSError):  # nobody is reading
            print(self.format(record), file=sys.stdout if calm else sys.stderr)
