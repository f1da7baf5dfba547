"""Recognises and reads a long table of losses, which has a row for each round and arm."""

import re
from itertools import combinations

import polars as pl

from lagbandit import limits
from lagbandit.errors import unknown
from lagbandit.readers.data_columns import has_index_name
from lagbandit.readers.fields import is_label, is_missing, to_arms
from lagbandit.readers.raw_table import ROW, RawTable, listed, normalised
from lagbandit.readers.times import to_times

CHOOSE_ARMS = "Choose the arms with losses.columns=[A,B]"
_A_LOG = "One played arm in a row is a log, not a loss table: it lacks what the other arms would have lost."
_ARM_NAME = re.compile(r"(arm|item|action|variant|treatment|symbol|ticker)(id|index|name)?")
_OUTCOME_NAME = re.compile(r"reward|loss|click(ed)?|outcome|conver(ted|sion)|payoff")


def read_long(
    table: RawTable, names: list[str], chosen: list[str], incomplete: str
) -> tuple[pl.DataFrame, str, list[str]]:
    """Returns the rows sorted by round and then by arm, the key of the values' column, and the arms' names.

    `names` are the columns of the round, the arm and the value. `chosen` are the user's arms, if any.
    """
    round_key, arm_key, value_key = table.find_each(names)
    frame = table.read([round_key, arm_key, value_key])
    rounds = _order_of_rounds(table, frame, round_key)
    arms = to_arms(table, frame, arm_key)
    chosen = _checked_arms(table, arm_key, arms.unique().sort().to_list(), chosen)
    frame = frame.with_columns(round=rounds, arm=arms.cast(pl.String).cast(pl.Enum(chosen), strict=False))
    frame = frame.drop_nulls("arm").sort("round", "arm", ROW)
    frame = _complete_rounds(table, frame, arm_key, chosen, incomplete)
    table.file.tell(f"the arms are {listed(chosen)}.")
    return frame, value_key, chosen


def _order_of_rounds(table: RawTable, frame: pl.DataFrame, key: str) -> pl.Series | pl.Expr:
    """Returns what to sort the rounds by: their times or, if they have names, their first rows."""
    table.refuse_where(frame, key, is_missing(frame[key]), "names no round. Correct or delete the row.")
    if is_label(str(frame[key][0])) and table.file.time_format is None:
        return pl.col(ROW).first().over(key)
    times, _ = to_times(table, [key])
    return times[key]


def _checked_arms(table: RawTable, key: str, known: list[str], chosen: list[str]) -> list[str]:
    """Returns the arms that the user chose, or else all that are `known`."""
    for name in chosen:
        if name not in known:
            raise table.file.error(str(unknown("arm", name, known)))
    arms = list(dict.fromkeys(chosen)) or known
    if len(arms) < 2:
        raise table.file.error(f"a game needs at least 2 arms, and column '{table.label(key)}' gives 1.")
    limits.refuse_above(limits.ARMS, len(arms), f"The number of arms in {table.file.name}")
    return arms


def _complete_rounds(
    table: RawTable, frame: pl.DataFrame, arm_key: str, arms: list[str], incomplete: str
) -> pl.DataFrame:
    """Returns the rows of the rounds that have one row for each arm."""
    file = table.file
    complete = frame.filter(pl.col("arm").n_unique().over("round") == len(arms))
    if complete.is_empty():
        raise file.error(f"no round has a row for each arm ({listed(arms)}). {_A_LOG}")
    is_repeat = ~frame.select(pl.struct("round", "arm").is_first_distinct()).to_series()
    table.refuse_where(frame, arm_key, is_repeat, "has a second row in this round. Keep one of them.")
    if complete.height < frame.height:
        rarest, count = frame["arm"].value_counts().sort("count", "arm").row(0)
        problem = f"arm '{rarest}' has a row in only {count:,} of {frame['round'].n_unique():,} rounds."
        if incomplete == "refuse":
            advice = f"{CHOOSE_ARMS}, or omit the other rounds with losses.incomplete=drop."
            raise file.error(f"{problem} {advice}")
        file.tell(f"{problem} The {complete.height // len(arms):,} that have every arm are kept.")
    return complete


def refuse_if_long(table: RawTable, frame: pl.DataFrame, data: list[str]) -> None:
    """Refuses to read a table as wide if each of its rows seems to be about one arm.

    `frame` holds all the columns, and `data` are the keys of those that would be read as arms.
    """
    outcomes = [key for key in data if _OUTCOME_NAME.fullmatch(normalised(table.names[key]))]
    arm_columns = _named_as_arms(table, frame, data, bool(outcomes)) + _crossed_with_rounds(
        table, frame, data
    )
    if not arm_columns and not _has_outcomes_of_plays(table, frame, data, outcomes):
        return
    round_columns = [key for key, name in table.names.items() if has_index_name(name)]
    value_columns = outcomes or [key for key in reversed(data) if key not in arm_columns]
    when, arm, value = (
        table.label(keys[0]) if keys else "COLUMN" for keys in (round_columns, arm_columns, value_columns)
    )
    raise table.file.error(
        f"each row seems to be about one arm. If each round has a row for each arm, set "
        f"losses.round={when} losses.arm={arm} losses.value={value}. {_A_LOG} {CHOOSE_ARMS} otherwise."
    )


def _named_as_arms(table: RawTable, frame: pl.DataFrame, data: list[str], has_outcomes: bool) -> list[str]:
    """Returns the columns with a name like `arm` or `item_id` whose fields repeat."""
    keys = []
    for key, name in table.names.items():
        name = normalised(name)
        # Unless another column holds the outcomes, numbers under "treatment" may be that arm's losses.
        could_be_losses = key in data and not has_outcomes and not name.startswith("arm")
        if _ARM_NAME.fullmatch(name) and not could_be_losses and _repeats(frame[key]):
            keys.append(key)
    return keys


def _crossed_with_rounds(table: RawTable, frame: pl.DataFrame, data: list[str]) -> list[str]:
    """Returns the columns that could name the arm, whatever they are called, in a table of a few columns.

    Such a table has two columns with one row for each pair of their values, and one other column of data.
    """
    if len(table.names) > 5 or frame.height <= 4:
        return []
    keys = []
    for pair in combinations(table.names, 2):
        if len(set(data) - set(pair)) == 1 and _has_each_pair_once(frame.select(pair)):
            keys += [key for key in reversed(pair) if not has_index_name(table.names[key])]
    return keys


def _has_outcomes_of_plays(
    table: RawTable, frame: pl.DataFrame, data: list[str], outcomes: list[str]
) -> bool:
    """Returns whether columns like `reward` are the only data, or stand beside one that could name arms."""
    if not outcomes:
        return False
    return outcomes == data or any(_repeats(frame[key]) for key in table.names if key not in outcomes)


def _repeats(fields: pl.Series) -> bool:
    """Returns whether the fields are neither all equal nor all different."""
    return 1 < fields.n_unique() < len(fields)


def _has_each_pair_once(two_columns: pl.DataFrame) -> bool:
    first, second = (column.n_unique() for column in two_columns)
    return min(first, second) > 1 and first * second == two_columns.height == two_columns.n_unique()
