"""A table of losses or rewards: wide, with a column for each arm, or long, with a row for each."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit import checks, limits
from lagbandit.errors import InputError, unknown
from lagbandit.problems.files.cells import is_among, is_label, is_missing, plain
from lagbandit.problems.files.columns import INDEX_NAME, measurements
from lagbandit.problems.files.formats import open_table
from lagbandit.problems.files.source import Source, as_list, reader
from lagbandit.problems.files.table import ROW, Column, Table, column_name, column_names, listed
from lagbandit.problems.files.times import to_times
from lagbandit.problems.files.values import to_arms, to_numbers

_ARM_NAME = re.compile(r"(arm|item|action|variant|treatment|symbol|ticker)(id|index|name)?")
_VALUE_NAME = re.compile(r"reward|loss|click(ed)?|outcome|conver(ted|sion)|payoff|value")
_CHOOSE = "Choose the arms with losses.columns=[A,B]"
_A_LOG = "One played arm in a row is a log, not a loss table: it lacks what the other arms would have lost."


@reader("losses")
def read_losses(
    source: Source,
    columns: Sequence[Column] | Column | None = (),
    kind: str = "loss",
    rescale: bool = False,
    *,
    round: Column | None = None,
    arm: Column | None = None,
    value: Column | None = None,
    incomplete: str = "refuse",
) -> NDArray[np.float64]:
    """Losses or rewards from a table with a column for each arm or, given `round`, `arm` and `value`, a row.

    Returns T x K losses in [0, 1]. `rescale` maps the extremes of the chosen arms to 0 and 1.
    """
    source.check_choice("kind", kind, ["loss", "reward"])
    source.check_choice("incomplete", incomplete, ["refuse", "drop"])
    checks.flag("losses.rescale", rescale)
    chosen = [column_name("losses.columns", column) for column in as_list(columns)]
    long = column_names(source, round=round, arm=arm, value=value)
    if 0 < len(long) < 3:
        raise InputError("A long table needs all three of losses.round, losses.arm and losses.value.")

    with open_table(source, list(long.values()) or chosen) as table:
        frame, keys, shape = _long(table, long, chosen, incomplete) if long else _wide(table, chosen, rescale)
        advice = "" if chosen or long else f"{_CHOOSE}, if this is not one."
        values = np.empty((frame.height, len(keys)))
        for place, column in enumerate(to_numbers(table, frame, keys, advice)):
            values[:, place] = column.to_numpy()
    rounds, arms = shape
    values = values.reshape(-1, arms)
    if source.header == "auto" and not any(table.names.values()) and _may_be_names(table, frame, values):
        raise source.error(source.header_question(frame[ROW][0]), frame[ROW][0])
    if incomplete == "drop":
        whole = ~np.isnan(values).any(axis=1)
        values, frame = values[whole], frame.filter(whole.repeat(arms // len(keys)))
        source.tell(f"{rounds - len(values):,} of {rounds:,} rounds lack a {kind}, and are left out.")
        if not len(values):
            raise source.error("every round was dropped.")

    def refuse(bad: NDArray[np.bool_], problem: str) -> None:
        if bad.any():
            index, place = divmod(int(bad.argmax()), len(keys))
            raise table.cell_error(frame, keys[place], index, problem)

    count = f"{np.isnan(values).any(axis=1).sum():,} of {rounds:,} rounds lack one"
    needed = f"Each arm needs a {kind} in each round, and {count}. To leave them out, set"
    refuse(
        np.isnan(values), f"stands for a missing {kind}. {needed} losses.incomplete=drop. {advice}".strip()
    )
    refuse(np.isinf(values), "is not a finite number. Correct the cell.")
    low, high = (float(values.min()), float(values.max())) if rescale else (0.0, 1.0)
    refuse((values < low) | (values > high), "is outside [0, 1]. Correct it, or set losses.rescale=true.")
    if not 0 < high - low < np.inf:
        raise source.error(f"values from {low:g} to {high:g} cannot be rescaled. Set losses.rescale=false.")
    if rescale:
        source.tell(f"rescaled from the range {low:g} to {high:g}. If an end means none, set losses.missing.")
    return (high - values if kind == "reward" else values - low) / (high - low)


def _wide(table: Table, names: list[str], rescale: bool) -> tuple[pl.DataFrame, list[str], tuple[int, int]]:
    """The cells, the keys of the columns that are arms, and the numbers of rounds and arms."""
    source = table.source
    keys = [table.find(name) for name in names] or list(table.names)
    limits.refuse_above(limits.ARMS, len(keys), f"The number of columns to read from {source.path}")
    if len(set(keys)) < len(keys):
        raise InputError(f"losses.columns names a column twice: {table.labels(keys)}.")
    frame = table.read(keys)
    if not names:
        # Without rescaling, what looks like an index is outside [0, 1], and so can be no arm.
        keys = measurements(table, frame, f"{_CHOOSE}." if rescale else "")
        if len(keys) < 2:
            keys = [key for key in table.names if key in keys or _is_truth(frame[key])]
        _refuse_long(table, frame, keys)
        others = sorted(table.names.keys() - keys, key=int)
        source.tell(f"the arms are {table.labels(keys)}. Left out: {table.labels(others)}.")
    if len(keys) < 2:
        known = table.labels(table.names)
        raise source.error(
            f"a game needs at least 2 arms, and this has {len(keys)}. {_CHOOSE} from: {known}."
        )
    return frame, keys, (frame.height, len(keys))


def _is_truth(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and is_among(cells, ["true", "false"]).any()


def _may_be_names(table: Table, frame: pl.DataFrame, values: NDArray[np.float64]) -> bool:
    """Whether the first row stands apart: by being whole numbers, or by more than doubling the range."""
    first, rest = values[0], values[1:]
    if frame[frame.columns[-1]].dtype != pl.String or len(rest) < 2 or len(set(first)) < len(first):
        return False
    alone_whole = (first % 1 == 0).all() and not (rest % 1 == 0).all(axis=1).any()
    return bool(np.abs(first).max() > 1 and (alone_whole or np.ptp(values) > 2 * np.ptp(rest)))


def _refuse_long(table: Table, frame: pl.DataFrame, arms: list[str]) -> None:
    """Refuse a table in which a column says which arm each row is about."""
    names = {key: plain(name) for key, name in table.names.items()}
    value = next((key for key in arms if _VALUE_NAME.fullmatch(names[key])), None)
    few = list(names) if len(names) <= 5 else []
    counts = {key: frame[key].n_unique() for key in names if few or value or _ARM_NAME.fullmatch(names[key])}
    repeating = [key for key, count in counts.items() if 1 < count < frame.height and key != value]
    arm = next((key for key in repeating if _ARM_NAME.fullmatch(names[key])), None)
    if arm in arms and not value and not names[arm].startswith("arm"):  # such as the genre "action"
        arm = None
    for when, key in permutations(repeating if few and frame.height > 4 else [], 2):
        every_pair = counts[when] * counts[key] == frame.height == frame.select(when, key).n_unique()
        if every_pair and not INDEX_NAME.fullmatch(names[key]) and len(set(arms) - {when, key}) == 1:
            arm = arm or key
    if not arm and not (value and repeating):
        return
    arm = arm or repeating[-1]
    when = next((key for key in names if key != arm and INDEX_NAME.fullmatch(names[key])), "1")
    value = value or next((key for key in reversed(arms) if key != arm), arm)
    raise table.source.error(
        f"column '{table.label(arm)}' seems to say which arm each row is about. If each round has a row for "
        f"each arm, this is a long table: name its columns, such as losses.round={table.label(when)} "
        f"losses.arm={table.label(arm)} losses.value={table.label(value)}. {_A_LOG} {_CHOOSE} otherwise."
    )


def _long(
    table: Table, names: dict[str, str], chosen: list[str], incomplete: str
) -> tuple[pl.DataFrame, list[str], tuple[int, int]]:
    """As `_wide`, with the rows sorted by round and then by arm, and one key: that of the values."""
    source, (when, arm, value) = table.source, table.find_each(names).values()
    frame = table.read([when, arm, value])
    table.refuse(frame, when, is_missing(frame[when]), "names no round. Correct or delete the row.")
    if is_label(str(frame[when][0])) and source.time_format is None:  # rounds with names keep their order
        times = frame.select(pl.col(ROW).first().over(when)).to_series()
    else:
        times = to_times(table, [when])[0][when]
    arms = to_arms(table, frame, arm)
    known = arms.unique().sort().to_list()
    for name in set(chosen).difference(known):
        raise source.error(str(unknown("arm", name, known)))
    chosen = list(dict.fromkeys(chosen)) or known
    limits.refuse_above(limits.ARMS, len(chosen), f"The number of arms in {source.path}")
    frame = frame.with_columns(round=times, arm=arms.cast(pl.String).cast(pl.Enum(chosen), strict=False))
    frame = frame.drop_nulls("arm").sort("round", "arm", ROW)

    rounds = frame["round"].n_unique()
    if len(chosen) < 2:
        raise source.error(f"a game needs at least 2 arms, and column '{table.label(arm)}' gives 1.")
    complete = frame.filter(pl.col("arm").n_unique().over("round") == len(chosen))
    if complete.is_empty():
        raise source.error(f"no round has a row for each arm ({listed(chosen)}). {_A_LOG}")
    again = ~frame.select(pl.struct("round", "arm").is_first_distinct()).to_series()
    table.refuse(frame, arm, again, "has a second row in this round. Keep one of them.")
    if complete.height < frame.height and incomplete == "refuse":
        short, count = frame["arm"].value_counts().sort("count", "arm").row(0)
        raise source.error(
            f"arm '{short}' has a row in only {count:,} of {rounds:,} rounds. {_CHOOSE}, or leave out "
            "the rounds that lack an arm with losses.incomplete=drop."
        )
    source.tell(f"the arms are {listed(chosen)}.")
    return complete.select(ROW, value), [value], (rounds, len(chosen))
