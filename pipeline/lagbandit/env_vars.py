"""Environment variables. Their values may be secrets, so they are never stored or shown."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import quote, quote_plus

SHORTEST_SECRET = 4  # characters. A shorter value, such as 1, is in many messages by chance.

in_config: dict[str, str] = {}  # the variables that this command's config has read, by name


def note_in_config(name: str, value: str | None) -> None:
    if value is not None:
        in_config[name] = value


@contextmanager
def watched(on_read: Callable[[str, str | None], object]) -> Iterator[None]:
    """Inside, `on_read(name, value)` is called whenever Python code looks a variable up, set or not."""
    before = type(os.environ)

    class Watched(before):  # type: ignore[misc, valid-type]
        def __getitem__(self, name: str) -> str:
            value = None
            try:
                value = super().__getitem__(name)
                return value
            finally:
                on_read(name, value)

    os.environ.__class__ = Watched
    try:
        yield
    finally:
        os.environ.__class__ = before


@lru_cache(1024)
def digest(value: str | None) -> str:
    """Returns what stands for a value in stored files. It is slow to compute, which hinders guessing."""
    if value is None:
        return "unset"
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), b"lagbandit", 20_000)[:8].hex()


def hidden(text: str, variables: Mapping[str, str | None] = in_config) -> str:
    """Returns the text with `${NAME}` in place of each variable's value, as it is or escaped."""
    secrets = {name: value for name, value in variables.items() if value and len(value) >= SHORTEST_SECRET}
    names = {spelling: name for name, value in secrets.items() for spelling in _spellings(value)}
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: f"${{{names[found[0]]}}}", text)


def _spellings(value: str) -> set[str]:
    """Returns the value as it may stand in an error: in quotes, in JSON or in a URL."""
    data = os.fsencode(value)
    quoted = repr(value)[1:-1], repr(data)[2:-1], json.dumps(value)[1:-1]
    return {value, *quoted, quote(data), quote(data, safe=""), quote_plus(data)}
