"""A command line as data. This is the only code that spells a command for a user to run."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

RESERVED = ("true", "false", "null", "inf", "nan")  # words that Hydra does not read as text
# Older releases stored commands as they were typed, where these flags have their value in the next word.
_SEPARATE_VALUE = ("--bound", "--probability", "--config-dir", "-cd", "--where", "--trials", "--silence")


@dataclass(frozen=True)
class Invocation:
    """A command's name, its Hydra overrides and its flags. `str` gives the line to type in a shell.

    >>> print(Invocation("run", ("seeds=8",)).with_overrides(seeds=16).with_flags(bound="2*sqrt(T)"))
    lagbandit run seeds=16 --bound '2*sqrt(T)'
    """

    name: str
    overrides: tuple[str, ...] = ()  # each is KEY=VALUE
    flags: tuple[tuple[str, str | None], ...] = ()  # each with its value, or None if it takes none

    @classmethod
    def parse(cls, argv: Sequence[str]) -> Self | None:
        """Reads a stored command. Returns None for a sweep that no command can repeat."""
        if not argv:
            return None
        overrides, flags, words = [], list[tuple[str, str | None]](), iter(argv[1:])
        for word in words:
            flag, equals, value = word.partition("=")
            if not word.startswith("-"):
                overrides.append(word)
            elif equals:
                flags.append((flag, value))
            else:  # argparse accepts any prefix of a flag
                takes_value = any(each.startswith(flag) for each in _SEPARATE_VALUE)
                flags.append((flag, next(words, None) if takes_value else None))
        return cls(argv[0], tuple(overrides), tuple(flags))

    def value_of(self, key: str) -> str | None:
        """Returns the value that the last override of this key gives, as it is spelled."""
        values = (each.partition("=")[2] for each in reversed(self.overrides) if _key(each) == key)
        return next(values, None)

    @property
    def keys(self) -> list[str]:
        """The key of each override."""
        return list(map(_key, self.overrides))

    def without(self, *keys: str) -> Self:
        return replace(self, overrides=tuple(each for each in self.overrides if _key(each) not in keys))

    def with_overrides(self, **values: object) -> Self:
        """Sets these keys, in place of any earlier overrides of them. Spell text with `spelled` first."""
        added = (f"{key}={value}" for key, value in values.items())
        return replace(self, overrides=(*self.without(*values).overrides, *added))

    def without_flags(self, *names: str) -> Self:
        """Leaves out these flags, which may have been typed as any prefix of their names."""
        kept = (each for each in self.flags if not any(name.startswith(each[0]) for name in names))
        return replace(self, flags=tuple(kept))

    def with_flags(self, **values: object) -> Self:
        """Adds flags by their Python names. A list repeats its flag, and None, False or "" leaves it out."""
        flags = list(self.flags)
        for name, given in values.items():
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False and value != "":
                    flags.append((f"--{name.replace('_', '-')}", None if value is True else str(value)))
        return replace(self, flags=tuple(flags))

    def argv(self) -> list[str]:
        """Returns the arguments that follow `lagbandit`, which is how a command is stored."""
        flags = (flag if value is None else f"{flag}={value}" for flag, value in self.flags)
        return [self.name, *self.overrides, *flags]

    def on_folder(self, out: str) -> str:
        """Returns the line for a command that takes a results folder. `out` is as in `shell_path`."""
        start = f"lagbandit {self.name}"
        return str(self).replace(start, f"{start} {shell_path(out)}", 1)

    def __str__(self) -> str:
        words = ["lagbandit", self.name, *self.overrides]
        for flag, value in self.flags:
            if value is None:
                words.append(flag)
            else:  # argparse would take a separate value that starts with a dash for a flag
                words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return shell_words(words)


def command_line(argv: Sequence[str]) -> str:
    """Returns a stored command as a line for a shell, or "" if there is none."""
    return str(Invocation.parse(argv) or "")


def shell_words(words: Iterable[str]) -> str:
    """Like `shlex.join`, but it puts double quotes round Hydra's single ones where that is safe."""
    return " ".join(
        f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else shlex.quote(word)
        for word in words
    )


def variables_in(config: object) -> list[str]:
    """Returns the names of the environment variables that some text or config reads with `oc.env`."""
    return re.findall(r"oc\.env\s*:\W*(\w+)", str(config))


def with_variables(path: str, config: object) -> str:
    """Returns a path as a value of `out`, without the values of the variables that `config` reads.

    Each is written as `${oc.env:NAME}` again, so that the path can be stored and shown.
    """
    spellings = {os.environ.get(name, ""): f"${{oc.env:{name}}}" for name in variables_in(config)}
    spellings["${"] = r"\${"
    longest_first = sorted(filter(None, spellings), key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    # A variable that names the whole folder may end in a slash.
    return re.sub(pattern, lambda found: spellings[found[0]], f"{path}/").removesuffix("/")


def shell_path(out: str) -> str:
    """Returns a value of `out` as a word for a shell, where a command takes a folder and no overrides.

    >>> print(shell_path("${oc.env:SCRATCH}/my runs"))
    "$SCRATCH"'/my runs'
    """
    pieces = re.split(r"\$\{oc\.env:(\w+)\}", f"./{out}" if out.startswith("-") else out)
    return "".join(
        f'"${piece}"' if place % 2 else shlex.quote(piece.replace(r"\${", "${"))
        for place, piece in enumerate(pieces)
        if piece
    )


def _key(override: str) -> str:
    return override.partition("=")[0].strip().lstrip("+")


def override(key: str, values: Iterable[object]) -> str:
    """Returns the override that gives `key` exactly these values.

    >>> override("grids", ["light", "Pareto (0.8)"])
    "grids=light,'Pareto (0.8)'"
    """
    return f"{key}={','.join(map(spelled, values))}"


def spelled(value: object) -> str:
    """Returns one value in Hydra's override grammar."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str() if re.fullmatch(r"[A-Za-z/][\w./-]*", value, re.ASCII) and value.lower() not in RESERVED:
            return value
        case str():  # in Hydra's grammar a backslash is special only before a quote
            return "'" + re.sub(r"(\\*)('|\Z)", lambda m: 2 * m[1] + m[2].replace("'", "\\'"), value) + "'"
        case list() | tuple():
            return f"[{','.join(map(spelled, value))}]"
        case Mapping():
            return "{" + ",".join(f"{key}:{spelled(item)}" for key, item in value.items()) + "}"
    return str(value)
