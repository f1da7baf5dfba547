"""What a call from Python needs round it, where a command has its process."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lagbandit import messages
from lagbandit.config.keywords import Keywords
from lagbandit.errors import InputError
from lagbandit.plugins import loader


@contextmanager
def keywords(given: Mapping[str, Any], params: Mapping[str, Any] | None) -> Iterator[Keywords]:
    """Messages are shown unless the program has set up logging, and it gets its own modules back after."""
    values = {key: value for key, value in given.items() if value is not None}
    if not isinstance(params, Mapping | None):
        raise InputError(f'params is a mapping such as {{"delays.d": [10, 100]}}, not {params!r:.80}.')
    if twice := values.keys() & (params or {}).keys():
        raise InputError(f"{min(twice)} is given both as a keyword and in params.")
    with ExitStack() as stack:
        if not logging.getLogger("lagbandit").hasHandlers():
            stack.enter_context(messages.shown())
        stack.enter_context(loader.borrowed())
        scratch = stack.enter_context(TemporaryDirectory(prefix="lagbandit-"))
        yield Keywords({**values, **(params or {})}, Path(scratch))
