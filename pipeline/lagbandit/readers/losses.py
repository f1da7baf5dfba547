"""A table of losses or rewards: wide, with a column for each arm, or long, with a row for each."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lagbandit import limits, validate
from lagbandit.errors import InputError, unknown
from lagbandit.readers.columns import INDEX_NAME, measurements
from lagbandit.readers.formats import open_table
from lagbandit.readers.layout import header_question
from lagbandit.readers.records import ROW, Column, Records, column_name, listed, plain
from lagbandit.readers.source import Source, as_list, reader
from lagbandit.readers.times import to_times
from lagbandit.readers.values import is_label, is_missing, to_arms, to_numbers
from lagbandit.worlds.from_files import LossTable

_ARM_NAME = re.compile(r"(arm|item|action|variant|treatment|symbol|ticker)(id|index|name)?")
_OUTCOME_NAME = re.compile(r"reward|loss|click(ed)?|outcome|conver(ted|sion)|payoff")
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
) -> LossTable:
    """Losses or rewards from a table with a column for each arm or, given `round`, `arm` and `value`, a row.

    Returns T x K losses in [0, 1]. `rescale` maps the extremes of the chosen arms to 0 and 1.
    """
    source.check_choice("kind", kind, ["loss", "reward"])
    source.check_choice("incomplete", incomplete, ["refuse", "drop"])
    validate.flag("losses.rescale", rescale)
    chosen = [column_name("losses.columns", column) for column in as_list(columns)]
    long = [column_name("A long table", name) for name in (round, arm, value) if name is not None]
    if 0 < len(long) < 3:
        raise InputError("A long table needs all three of losses.round, losses.arm and losses.value.")

    with open_table(source, long or chosen) as records:
        if long:
            frame, keys, arms = _long(records, long, chosen, incomplete)
        else:
            frame, keys = _wide(records, chosen, rescale)
            arms = keys
        tip = "" if chosen or long else f"{_CHOOSE}, if this is not one."
        numbers = to_numbers(records, frame, keys, tip)
    values = np.column_stack([column.cast(pl.Float64) for column in numbers]).reshape(-1, len(arms))
    if source.header == "auto" and not any(records.names.values()) and _may_be_names(frame[keys[0]], values):
        raise header_question(source, frame[ROW][0])
    whole = ~np.isnan(values).any(axis=1)
    lacking = f"{np.sum(~whole):,} of {len(whole):,} rounds lack a {kind}"
    for key, column in zip(keys, numbers, strict=True):
        if incomplete == "refuse" or not whole.any():
            problem = f"stands for a missing {kind}: {lacking}. To omit those, set losses.incomplete=drop."
            records.refuse(frame, key, column.is_null(), f"{problem} {tip}")
        records.refuse(frame, key, column.is_infinite(), "is not a finite number. Correct it.")
        if not rescale:
            problem = "is outside [0, 1]. Correct it, or set losses.rescale=true."
            records.refuse(frame, key, ~column.is_between(0, 1), problem)
    if not whole.all():
        source.tell(f"{lacking}, and are left out.")
        values = values[whole]
    low, high = (float(values.min()), float(values.max())) if rescale else (0.0, 1.0)
    if not 0 < high - low < np.inf:
        raise source.error(f"values from {low:g} to {high:g} cannot be rescaled. Set losses.rescale=false.")
    if rescale:
        source.tell(f"rescaled from the range {low:g} to {high:g}. If an end means none, set losses.missing.")
    return LossTable((high - values if kind == "reward" else values - low) / (high - low))


def _wide(records: Records, names: list[str], rescale: bool) -> tuple[pl.DataFrame, list[str]]:
    """The fields, and the keys of the columns that are arms."""
    keys = records.find_each(names) or list(records.names)
    limits.refuse_above(limits.ARMS, len(keys), f"The number of columns to read from {records.source.path}")
    frame = records.read(keys)
    if not names:
        # Without rescaling, what looks like an index is outside [0, 1], and so can be no arm.
        keys = measurements(records, frame, f"{_CHOOSE}." if rescale else "")
        if len(keys) < 2:  # TRUE and FALSE beside two arms are more likely a flag
            truths = [key for key in records.names if str(frame[key][0]).lower() in ("true", "false")]
            keys = sorted({*keys, *truths}, key=int)
        _refuse_long(records, frame, keys)
        records.tell_kept("the arms are", keys)
    if len(keys) < 2:
        problem = f"a game needs at least 2 arms, and this has {len(keys)}."
        raise records.source.error(f"{problem} {_CHOOSE} from: {records.labels(records.names)}.")
    return frame, keys


def _may_be_names(column: pl.Series, values: NDArray[np.float64]) -> bool:
    """Whether the first row stands apart: by being whole numbers, or by more than doubling the range."""
    first, rest = values[0], values[1:]
    if column.dtype != pl.String or len(rest) < 2 or len(set(first)) < len(first):
        return False
    alone_whole = (first % 1 == 0).all() and not (rest % 1 == 0).all(axis=1).any()
    return bool(np.abs(first).max() > 1 and (alone_whole or np.ptp(values) > 2 * np.ptp(rest)))


def _refuse_long(records: Records, frame: pl.DataFrame, arms: list[str]) -> None:
    """Refuse a table in which a column says which arm each row is about."""
    names = {key: plain(name) for key, name in records.names.items()}
    outcomes = [key for key in arms if _OUTCOME_NAME.fullmatch(names[key])]
    others = [key for key in arms if key not in outcomes]

    def repeats(key: str) -> bool:
        return 1 < frame[key].n_unique() < frame.height

    named = [key for key in names if _ARM_NAME.fullmatch(names[key]) and repeats(key)]
    if not outcomes:  # then numbers under "treatment" or "action" may be an arm's own
        named = [key for key in named if key not in arms or names[key].startswith("arm")]
    for pair in combinations(names if len(names) <= 5 and frame.height > 4 else [], 2):
        if len(set(arms) - set(pair)) == 1 and _has_every_pair(frame.select(pair)):
            named += [key for key in reversed(pair) if not INDEX_NAME.fullmatch(names[key])]
    if named or (outcomes and (not others or any(map(repeats, names.keys() - set(outcomes))))):
        rounds = [key for key in names if INDEX_NAME.fullmatch(names[key])]
        found = rounds, named, outcomes or [key for key in reversed(others) if key not in named]
        when, arm, value = (records.label(keys[0]) if keys else "COLUMN" for keys in found)
        raise records.source.error(
            f"each row seems to be about one arm. If each round has a row for each arm, set "
            f"losses.round={when} losses.arm={arm} losses.value={value}. {_A_LOG} {_CHOOSE} otherwise."
        )


def _has_every_pair(columns: pl.DataFrame) -> bool:
    first, second = (column.n_unique() for column in columns)
    return min(first, second) > 1 and first * second == columns.height == columns.n_unique()


def _long(records: Records, names: list[str], chosen: list[str], incomplete: str) -> tuple:
    """The rows sorted by round and then by arm, the key of their values, and the names of the arms."""
    source, (when, arm, value) = records.source, records.find_each(names)
    frame = records.read([when, arm, value])
    records.refuse(frame, when, is_missing(frame[when]), "names no round. Correct or delete the row.")
    keep_order = is_label(str(frame[when][0])) and source.time_format is None  # rounds with names
    times = pl.col(ROW).first().over(when) if keep_order else to_times(records, [when])[0][when]
    arms = to_arms(records, frame, arm)
    known = arms.unique().sort().to_list()
    for name in set(chosen).difference(known):
        raise source.error(str(unknown("arm", name, known)))
    if len(chosen := list(dict.fromkeys(chosen)) or known) < 2:
        raise source.error(f"a game needs at least 2 arms, and column '{records.label(arm)}' gives 1.")
    limits.refuse_above(limits.ARMS, len(chosen), f"The number of arms in {source.path}")
    frame = frame.with_columns(round=times, arm=arms.cast(pl.String).cast(pl.Enum(chosen), strict=False))
    frame = frame.drop_nulls("arm").sort("round", "arm", ROW)

    complete = frame.filter(pl.col("arm").n_unique().over("round") == len(chosen))
    if complete.is_empty():
        raise source.error(f"no round has a row for each arm ({listed(chosen)}). {_A_LOG}")
    again = ~frame.select(pl.struct("round", "arm").is_first_distinct()).to_series()
    records.refuse(frame, arm, again, "has a second row in this round. Keep one of them.")
    if complete.height < frame.height:
        short, count = frame["arm"].value_counts().sort("count", "arm").row(0)
        problem = f"arm '{short}' has a row in only {count:,} of {frame['round'].n_unique():,} rounds."
        if incomplete == "refuse":
            raise source.error(f"{problem} {_CHOOSE}, or omit the other rounds with losses.incomplete=drop.")
        source.tell(f"{problem} The {complete.height // len(chosen):,} that have every arm are kept.")
    source.tell(f"the arms are {listed(chosen)}.")
    return complete, [value], chosen
