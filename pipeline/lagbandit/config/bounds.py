"""Bounds as they are typed: `FORMULA`, or `NAME=FORMULA`."""

import re
from collections.abc import Sequence

from lagbandit.errors import InputError


def named_bounds(given: Sequence[str]) -> dict[str, str]:
    bounds: dict[str, str] = {}
    for number, text in enumerate(given, 1):
        named = re.fullmatch(r"\s*([\w -]+?)\s*=(.*)", text, re.DOTALL)
        name, formula = named.groups() if named else ("conjecture" + f"_{number}" * (number > 1), text)
        if name in bounds:
            raise InputError(f"Two bounds are called '{name}'. Rename one.")
        bounds[name] = formula.strip()
    return bounds
