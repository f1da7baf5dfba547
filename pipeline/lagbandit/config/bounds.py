"""Bounds as they are typed: `FORMULA`, or `NAME=FORMULA`."""

import re
from collections.abc import Sequence

from lagbandit.errors import InputError


def named_bounds(given: Sequence[str]) -> dict[str, str]:
    bounds: dict[str, str] = {}
    for number, text in enumerate(given, 1):
        named = re.fullmatch(r"\s*([\w -]+?)\s*=(.*)", text, re.DOTALL)
        unnamed = "conjecture" if number == 1 else f"conjecture_{number}"
        name, formula = named.groups() if named else (unnamed, text)
        if name in bounds:
            raise InputError(f"Two bounds are called '{name}'. Rename one.")
        bounds[name] = formula.strip()
    return bounds
