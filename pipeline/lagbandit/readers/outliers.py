"""Asks about an extreme value, such as -999, that could stand for a missing one, before it sets a scale."""

import re

import numpy as np
from numpy.typing import NDArray

from lagbandit.readers.input_file import InputFile

_NINES = re.compile(r"-?99+(\.9+)?")


def possible_placeholder(values: NDArray[np.float64]) -> float | None:
    """Returns the least or the greatest of these finite values, if it could stand for a missing one."""
    if not values.size:
        return None
    distinct, counts = np.unique(values, return_counts=True)
    for inward, count in ((distinct, counts[0]), (distinct[::-1], counts[-1])):
        if len(inward) > 1 and _stands_apart(inward, count, values.size):
            return float(inward[0])
    return None


def placeholder_question(file: InputFile, value: float, also: str) -> str:
    """Returns what to say after the value. `also` is the option that a missing value then needs."""
    missing = f"{file.missing_option(f'{value:.15g}')} {also}"
    return (
        f"stands apart from the other values, and would set their scale. If it means that there is none, set "
        f"{missing}. If it is a real value, set {file.option('outliers', 'keep')}."
    )


def is_nines(value: float) -> bool:
    """Returns whether the value is like 99, -999 or 999.9."""
    return bool(_NINES.fullmatch(f"{value:.15g}") or _NINES.fullmatch(f"{value:.6g}"))


def _stands_apart(inward: NDArray[np.float64], count: int, total: int) -> bool:
    """Judges the first of the distinct values, which are sorted from it on. It is `count` of the `total`."""
    end, others = inward[0], inward[1:]
    if is_nines(end):  # its neighbours may be codes too, such as 97 and 98
        return bool(end < 0 or 4 * abs(end - others[:3][-1]) > abs(end - others[-1]))
    if len(others) < 2:
        return False
    gap, spread = abs(end - others[0]), abs(others[0] - others[-1])
    if end in (-1, -9) and others.min() >= 0:
        if len(others) == 2:  # -1, 0 and 1 are usual rewards
            return bool(20 * count < total or gap > 2 * spread)
        return bool(total >= 10 or gap > spread)
    # The far end of a heavy tail may stand apart too, but it is not a round number, and it does not repeat.
    is_rare = total >= 10 and 4 * count < total
    if is_rare and (end == 9 or (len(others) > 2 and (end % 100 == 0 or count > 1))):
        return bool(gap > 0.9 * spread)
    return bool(gap > spread * (20 if total < 10 and end % 1 == 0 else 100))
