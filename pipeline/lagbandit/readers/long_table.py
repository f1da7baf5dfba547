"""Reads a long table of losses, which has a row for each round and arm."""

import polars as pl

from lagbandit.errors import unknown
from lagbandit.readers.fields import check_arm_count, is_label, is_missing, to_arms
from lagbandit.readers.raw_table import ROW, RawTable, listed
from lagbandit.readers.times import to_times

CHOOSE_ARMS = "Choose the arms with losses.columns=[A,B]"
_A_LOG = "One played arm in a row is a log, not a loss table: it lacks what the other arms would have lost."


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
    check_arm_count(table, key, len(arms))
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
