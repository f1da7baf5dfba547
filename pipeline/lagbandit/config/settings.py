"""The config keys that apply to a whole command, and are never swept. conf/config.yaml has their defaults."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from math import inf
from typing import Any, NamedTuple, Self

from lagbandit import limits, validate
from lagbandit.errors import InputError

MOST_CONFIDENCE = 0.999999


@dataclass(frozen=True)
class Settings:
    confidence: float
    budget: float | None  # processor seconds for seeds on demand; None is the default rule
    precision: float | None
    max_seeds: int | None
    trials: int | None  # the most games that a search tries

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        def optional(key: str, check: Callable[..., Any], *allowed: float) -> Any:
            return None if values[key] is None else check(key, values[key], *allowed)

        return cls(
            confidence=validate.number("confidence", values["confidence"], 0.5, MOST_CONFIDENCE),
            budget=inf if values["budget"] in (inf, "inf") else optional("budget", validate.number),
            precision=optional("precision", validate.positive),
            max_seeds=optional("max_seeds", validate.count, 1, limits.SEEDS),
            trials=optional("trials", validate.count, 1, limits.TRIALS),
        )


class ArrayPart(NamedTuple):
    """The value of `part`: which task of a job array this is, counted from 1, and of how many."""

    number: int
    of: int

    @classmethod
    def checked(cls, value: object) -> Self:
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(value))
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(f"part must be I/N, with I from 1 to N, such as 3/16. It is '{value}'.")
        return cls(int(found[1]), int(found[2]))


SETTINGS = tuple(field.name for field in fields(Settings))
